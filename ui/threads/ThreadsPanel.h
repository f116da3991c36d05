#pragma once

#include "ui/common/Notices.h"
#include "ui/document/ProjectStore.h"
#include "ui/editor/LineDecorations.h"
#include "ui/session/Planner.h"
#include "ui/session/Selection.h"
#include "ui/threads/OptionsBar.h"
#include "ui/threads/TimeBar.h"
#include "ui/threads/scene/Focus.h"
#include "ui/threads/scene/SceneLoader.h"

#include <QProgressBar>
#include <QPushButton>
#include <QWidget>

namespace kernelpad::ui {

class ThreadsView;
class SharedViewsDialog;

// The Threads view: which thread touches which element, drawn from a run of the project on the CPU device.
class ThreadsPanel : public QWidget {
    Q_OBJECT
public:
    ThreadsPanel(Document &document, ProjectStore &store, const Planner &planner, Selection &selection,
                 LineDecorations &decorations, Notices &notices, Theme &theme, SceneLoader &loader);
    ~ThreadsPanel() override;

    PictureSettings &settings() { return m_settings; }
    Focus &focus() { return m_focus; }
    const SceneLoader &loader() const { return m_loader; }
    void showPass(std::uint64_t pass) { m_loader.setPass(pass); }
    bool isZoomed() const;
    QList<QAction *> steppingActions() const { return m_time->actions(); }
    QList<QAction *> exportActions() const { return {m_export, m_exportAnimation}; }
    void addPictureAction(QAction *action);
    void addButton(QAction *action) { m_options->addButton(action); }

    // An SVG file, or else a PNG at twice the screen's resolution.
    Result<> exportPicture(const std::filesystem::path &file);

    // Nothing is traced while the panel is hidden. A dock behind another's tab gets no hide event, so the window says
    // when.
    void setWatched(bool watched);

signals:
    void needsRoomChanged(bool needsRoom); // while the layouts are shown below the picture

private:
    void addCommands();
    QWidget *makeProgressRow();
    void followScene();
    void refreshNotes();
    void showProgress(const Progress &progress);
    void refreshProgressRow();
    void chooseExportFile();
    void exportAnimation(const std::filesystem::path &file);
    void editViews();

    Document &m_document;
    ProjectStore &m_store;
    Selection &m_selection;
    LineDecorations &m_decorations;
    Notices &m_notices;
    Theme &m_theme;
    PictureSettings m_settings;
    SceneLoader &m_loader;
    Focus m_focus;
    OptionsBar *m_options;
    ThreadsView *m_view;
    TimeBar *m_time;
    QAction *m_export = nullptr;
    QAction *m_exportAnimation = nullptr;
    QAction *m_views = nullptr;
    QWidget *m_progressRow = nullptr;
    QProgressBar *m_progress = new QProgressBar;
    QPushButton *m_traceAll = new QPushButton(tr("Trace All Blocks"));
    QPushButton *m_stop = new QPushButton(tr("Stop"));
    SharedViewsDialog *m_viewsDialog = nullptr;
    QTimer m_slowness;
    std::optional<std::pair<std::uint64_t, std::uint32_t>> m_revealedStep; // of a block
    bool m_watched = false;
    LatestJob m_animating;
};

} // namespace kernelpad::ui
