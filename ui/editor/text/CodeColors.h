#pragma once

#include "ui/editor/text/Decoration.h"

#include <KSyntaxHighlighting/Theme>
#include <QPalette>

class QPainter;
class QRectF;

namespace kernelpad::ui {

// The colours of code on a palette's base colour, whether that is light or dark.
class CodeColors {
public:
    explicit CodeColors(const QPalette &palette);

    QColor token(KSyntaxHighlighting::Theme::TextStyle style) const;
    QColor mark(MarkKind kind) const;
    QColor heat(double fraction) const;

    QColor faintText() const;
    QColor guide() const { return pick(0x000000, 0xffffff, 28); }
    QColor currentLine() const { return pick(0x000000, 0xffffff, 11); }
    QColor linkedLine() const { return pick(0x1f7ae0, 0x58a6ff, 40); }
    QColor execution() const { return pick(0x13795b, 0x4fd1a5); }
    QColor executionLine() const { return pick(0x1fb585, 0x4fd1a5, 48); }
    QColor match() const { return pick(0xffc800, 0xd9a400, 85); }
    QColor bracket() const { return pick(0x1f7ae0, 0x58a6ff, 70); }

    // Each kind has a shape of its own as well as a colour.
    void paintMark(QPainter &painter, const QRectF &square, MarkKind kind) const;

private:
    QColor pick(QRgb light, QRgb dark, int alpha = 255) const;

    QPalette m_palette;
};

} // namespace kernelpad::ui
