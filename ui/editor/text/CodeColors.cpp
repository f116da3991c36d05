#include "ui/editor/text/CodeColors.h"

#include "ui/common/Theme.h"

#include <QPainter>
#include <algorithm>

namespace kernelpad::ui {

CodeColors::CodeColors(const QPalette &palette)
    : m_palette(palette)
{
}

QColor CodeColors::pick(QRgb light, QRgb dark, int alpha) const
{
    QColor color(m_palette.color(QPalette::Base).lightness() < 128 ? dark : light);
    color.setAlpha(alpha);
    return color;
}

QColor CodeColors::token(KSyntaxHighlighting::Theme::TextStyle style) const
{
    using enum KSyntaxHighlighting::Theme::TextStyle;
    switch (style) {
    case Keyword: return pick(0x0a50b8, 0x79b8ff);
    case ControlFlow:
    case Preprocessor: return pick(0x8a2bc2, 0xd2a8ff);
    case DataType: return pick(0x00707d, 0x5fd0d8);
    case Extension: return pick(0x3d7300, 0x9bd64a);
    case BuiltIn: return pick(0xb0430a, 0xffab70);
    case Function: return pick(0x6b5500, 0xe5d68a);
    case Constant:
    case DecVal:
    case SpecialChar: return pick(0xb01e66, 0xf79ac0);
    case String:
    case Char:
    case Import: return pick(0x17733a, 0x8ddb9c);
    case Comment: return faintText();
    default: return m_palette.color(QPalette::Text);
    }
}

QColor CodeColors::mark(MarkKind kind) const
{
    switch (kind) {
    case MarkKind::Error: return toneColor(Tone::Error, m_palette);
    case MarkKind::Finding: return pick(0xb0259c, 0xf58ae5);
    case MarkKind::Warning: return toneColor(Tone::Warning, m_palette);
    case MarkKind::Note: break;
    }
    return toneColor(Tone::Accent, m_palette);
}

QColor CodeColors::faintText() const
{
    return toneColor(Tone::Muted, m_palette);
}

QColor CodeColors::heat(double fraction) const
{
    const auto hot = static_cast<float>(std::clamp(fraction, 0.0, 1.0));
    return QColor::fromHsvF(0.13F * (1 - hot), 0.65F + 0.25F * hot, 0.92F);
}

void CodeColors::paintMark(QPainter &painter, const QRectF &square, MarkKind kind) const
{
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(square.center());
    painter.scale(square.width() / 2, square.height() / 2);
    painter.setPen(Qt::NoPen);
    painter.setBrush(mark(kind));
    if (kind == MarkKind::Warning)
        painter.drawPolygon(QPolygonF{{0, -1}, {1, 0.9}, {-1, 0.9}});
    else if (kind == MarkKind::Finding)
        painter.drawPolygon(QPolygonF{{0, -1}, {1, 0}, {0, 1}, {-1, 0}});
    else
        painter.drawEllipse(QPointF(), 0.92, 0.92);

    painter.setPen(QPen(m_palette.color(QPalette::Base), 0.24, Qt::SolidLine, Qt::RoundCap));
    if (kind == MarkKind::Error) {
        painter.drawLine(QLineF(-0.35, -0.35, 0.35, 0.35));
        painter.drawLine(QLineF(-0.35, 0.35, 0.35, -0.35));
    } else {
        painter.scale(1, kind == MarkKind::Note ? -1 : 1); // an "i" is a "!" upside down
        painter.drawLine(QLineF(0, -0.4, 0, 0.1));
        painter.drawPoint(QPointF(0, 0.5));
    }
    painter.restore();
}

} // namespace kernelpad::ui
