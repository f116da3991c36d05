#pragma once

#include "engine/base/Job.h"

#include <QStatusBar>
#include <QTimer>

class QProgressBar;

namespace kernelpad::ui {

struct Workspace;
class Analyser;
class Session;
class ToneLabel;

// What is going on, or how the last compile and run went.
class StatusLine : public QStatusBar {
    Q_OBJECT
public:
    explicit StatusLine(Workspace &workspace);

private:
    void refresh();
    void showProgress();

    const Session &m_session;
    const Analyser &m_analyser;
    ToneLabel *m_verdict;
    ToneLabel *m_details;
    QProgressBar *m_bar;
    Progress m_progress;
    bool m_stopped = false;
    bool m_slow = false; // busy for long enough to say so
    QTimer m_patience;
};

} // namespace kernelpad::ui
