#pragma once

#include <QWidget>

class QComboBox;
class QSpinBox;
class QToolButton;

namespace kernelpad::ui {

class PictureSettings;
class SceneFeed;
struct Workspace;

// The row above the picture: which launch, its colours, what pointing picks, and the line whose addresses are shown.
class OptionsBar : public QWidget {
    Q_OBJECT
public:
    OptionsBar(Workspace &workspace, PictureSettings &settings, SceneFeed &feed);

    // At the right-hand end.
    void addButton(QAction *action);

private:
    void refreshLaunches();
    void refreshColours();
    void refreshLines();
    void refresh();
    void applyOptions();

    Workspace &m_workspace;
    PictureSettings &m_settings;
    SceneFeed &m_feed;
    QComboBox *m_launch;
    QSpinBox *m_pass;
    QComboBox *m_colours;
    QComboBox *m_extent;
    QToolButton *m_addresses;
    QComboBox *m_line;
};

} // namespace kernelpad::ui
