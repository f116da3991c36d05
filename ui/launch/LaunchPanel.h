#pragma once

#include "ui/launch/FormPart.h"

class QListWidget;
class QToolButton;

namespace kernelpad::ui {

class ToneLabel;

// The sequence of launches, the form of the selected one, and what it comes to.
class LaunchPanel : public QWidget {
    Q_OBJECT
public:
    explicit LaunchPanel(Workspace &workspace);

private:
    QWidget *makeButtons();
    void refresh();
    void refreshSequence();
    void refreshVerdict();
    void add();
    void remove();
    void moveBy(int distance);

    Workspace &m_workspace;
    CurrentLaunch m_launch;
    QListWidget *m_sequence;
    std::vector<FormPart *> m_parts;
    QToolButton *m_add;
    QToolButton *m_remove;
    QToolButton *m_earlier;
    QToolButton *m_later;
    ToneLabel *m_verdict;
    ToneLabel *m_guessNote;
};

} // namespace kernelpad::ui
