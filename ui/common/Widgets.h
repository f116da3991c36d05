#pragma once

#include "ui/common/Theme.h"

#include <QLabel>

class QAbstractItemView;

namespace kernelpad::ui {

// Gives a control its object name, accessible name and tooltip.
void describeControl(QWidget *control, const QString &objectName, const QString &accessibleName,
                     const QString &toolTip);

// Lets the Undo and Redo keys through to the window, for a text widget whose edits are in the Document's history.
void leaveUndoToWindow(QWidget *editor);

// Shows a hint in the middle of a view while its model has no rows.
void showHintWhenEmpty(QAbstractItemView *view, const QString &hint);

// Plain, wrapped text in one of the theme's colours.
class ToneLabel : public QLabel {
public:
    explicit ToneLabel(const QString &text = {}, Tone tone = Tone::Muted, QWidget *parent = nullptr);

    Tone tone() const { return m_tone; }
    // Hides the label when the text is empty.
    void say(const QString &text, Tone tone);

protected:
    bool event(QEvent *event) override;

private:
    void recolor();

    Tone m_tone;
};

} // namespace kernelpad::ui
