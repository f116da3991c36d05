#pragma once

#include <QWidget>

class QCheckBox;
class QComboBox;
class QPushButton;
class QTableView;

namespace kernelpad::ui {

struct Workspace;
class Plot;
class TextField;
class TimingModel;
class ToneLabel;

class TimingPanel : public QWidget {
    Q_OBJECT
public:
    explicit TimingPanel(Workspace &workspace);

    // Turns measuring on, and runs.
    void measure();

private:
    void arrange();
    void applyOptions();
    void refresh();
    int currentLaunch() const;

    Workspace &m_workspace;
    TimingModel *m_model;
    QCheckBox *m_measuring;
    QComboBox *m_cache;
    QPushButton *m_pin;
    QPushButton *m_restore;
    ToneLabel *m_summary;
    QTableView *m_table;
    Plot *m_plot;
    TextField *m_bytes;
    TextField *m_flops;
};

} // namespace kernelpad::ui
