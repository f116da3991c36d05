#pragma once

#include "ui/launch/FormPart.h"

class QCheckBox;
class QSpinBox;

namespace kernelpad::ui {

class TextField;

// A launch's passes and swaps, and the loop of launches that it belongs to.
class RepeatForm : public FormPart {
    Q_OBJECT
public:
    explicit RepeatForm(CurrentLaunch launch);
    void refresh() override;

private:
    void addLoopRows();
    void refreshLoop(const Scope &scope);
    void setLooping(bool looping);
    void editLoop(const QString &part, const std::function<void(LoopSpec &)> &change);

    TextField *m_repeat;
    TextField *m_swap;
    QCheckBox *m_looping;
    QSpinBox *m_first;
    QSpinBox *m_last;
    TextField *m_maxRounds;
    TextField *m_until;
    TextField *m_reset;
};

} // namespace kernelpad::ui
