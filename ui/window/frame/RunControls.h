#pragma once

#include <QObject>

class QAction;
class QComboBox;
class QMenu;
class QSpinBox;
class QToolBar;

namespace kernelpad::ui {

struct Workspace;

// Run, Stop, Live, the device, and the moment up to which to run.
class RunControls : public QObject {
    Q_OBJECT
public:
    RunControls(Workspace &workspace, QMenu &menu, QToolBar &toolBar);

private:
    void addCommands(QMenu &menu, QToolBar &toolBar);
    void addMomentChooser(QToolBar &toolBar);
    void refreshDevices();
    void refreshMoments();
    void chooseMoment();
    int passesOf(std::uint32_t launch) const;

    Workspace &m_workspace;
    QComboBox *m_devices;
    QComboBox *m_moments;
    QSpinBox *m_pass;
    QAction *m_momentSlot = nullptr;
};

} // namespace kernelpad::ui
