#pragma once

#include "ui/common/LatestJob.h"

#include <QDialog>

class QTextBrowser;

namespace kernelpad {
struct SetUpReport;
}

namespace kernelpad::ui {

class ToneLabel;

// What `kernelpad-cli doctor` says, in the window.
class SetUpPage : public QDialog {
    Q_OBJECT
public:
    explicit SetUpPage(QWidget *parent);

private:
    void present(const SetUpReport &report);

    ToneLabel *m_summary;
    QTextBrowser *m_details;
    LatestJob m_job;
};

} // namespace kernelpad::ui
