#pragma once

#include "ui/analysis/CounterModel.h"

#include <QWidget>

class QComboBox;
class QProgressBar;
class QPushButton;
class QTableView;

namespace kernelpad::ui {

class ToneLabel;
struct Workspace;

// How the analysis stands, the selected launch's counters, and the choice of what the margin's heat bar shows.
class AnalysisPanel : public QWidget {
    Q_OBJECT
public:
    explicit AnalysisPanel(Workspace &workspace);

private:
    void arrange();
    void showState();
    void showLaunches();
    void showHeat();
    const LaunchCounters *counters() const;

    Workspace &m_workspace;
    CounterModel m_model;
    ToneLabel *m_status;
    QProgressBar *m_progress;
    QPushButton *m_button;
    QComboBox *m_launches;
    QComboBox *m_heat;
    QTableView *m_table;
};

} // namespace kernelpad::ui
