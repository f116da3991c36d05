#include "ui/window/ThreadsPanels.h"

#include "ui/session/Workspace.h"
#include "ui/threads/Presentation.h"
#include "ui/threads/ThreadsPanel.h"
#include "ui/window/MainWindow.h"

#include <QDockWidget>
#include <QMenu>

namespace kernelpad::ui {

PictureSettings &addThreadsPanel(MainWindow &window, Workspace &workspace)
{
    auto *panel = new ThreadsPanel(workspace);
    window.addPanel(MainWindow::Area::Results, "threads", QObject::tr("Threads"), panel);
    QObject::connect(window.findChild<QDockWidget *>("threadsDock"), &QDockWidget::visibilityChanged, panel,
                     &ThreadsPanel::setWatched);
    QObject::connect(&panel->settings(), &PictureSettings::revealed, panel, [&window] { window.showPanel("threads"); });

    QAction *present = (new Presentation(window, *panel, workspace.theme))->action();
    panel->addButton(present);
    window.menu(MainWindow::Menu::View)->addSeparator();
    window.menu(MainWindow::Menu::View)->addAction(present);
    window.menu(MainWindow::Menu::File)->addAction(panel->exportAction());
    window.menu(MainWindow::Menu::Run)->addSeparator();
    window.menu(MainWindow::Menu::Run)->addActions(panel->steppingActions());
    return panel->settings();
}

} // namespace kernelpad::ui
