#pragma once

#include <QWidget>

class QLineEdit;
class QProgressBar;
class QPushButton;
class QSortFilterProxyModel;
class QTableView;

namespace kernelpad::ui {

struct Workspace;
class Plot;
class SweepModel;
class ToneLabel;

class SweepPanel : public QWidget {
    Q_OBJECT
public:
    explicit SweepPanel(Workspace &workspace);

private:
    void arrange();
    void startOrStop();
    void exportTable();
    void refresh();

    Workspace &m_workspace;
    SweepModel *m_model;
    QSortFilterProxyModel *m_sorted;
    QLineEdit *m_axes;
    QPushButton *m_start;
    QPushButton *m_adopt;
    QPushButton *m_export;
    QProgressBar *m_progress;
    ToneLabel *m_status;
    QTableView *m_table;
    Plot *m_plot;
};

} // namespace kernelpad::ui
