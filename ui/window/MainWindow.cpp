#include "ui/window/MainWindow.h"

#include "ui/session/Workspace.h"
#include "ui/window/Panels.h"

#include <QDockWidget>
#include <QMenuBar>

namespace kernelpad::ui {

MainWindow::MainWindow(Workspace &workspace)
    : m_workspace(workspace)
{
    for (const auto &[which, title] : {std::pair{Menu::File, tr("&File")},
                                       {Menu::Edit, tr("&Edit")},
                                       {Menu::View, tr("&View")},
                                       {Menu::Run, tr("&Run")},
                                       {Menu::Help, tr("&Help")}})
        m_menus[which] = menuBar()->addMenu(title);
    QAction *undo = workspace.document.history().createUndoAction(this);
    QAction *redo = workspace.document.history().createRedoAction(this);
    undo->setShortcuts(QKeySequence::Undo);
    redo->setShortcuts(QKeySequence::Redo);
    menu(Menu::Edit)->addActions({undo, redo});
    menu(Menu::Run)->addAction(tr("&Run"), Qt::CTRL | Qt::Key_Return, &workspace.session, &Session::run);
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    addPanels(*this, workspace);
    resize(1366, 700);
}

void MainWindow::addPanel(Area area, const QString &name, const QString &title, QWidget *panel)
{
    auto *dock = new QDockWidget(title, this);
    dock->setObjectName(name + "Dock");
    dock->setWidget(panel);
    connect(panel, &QWidget::windowTitleChanged, dock, &QWidget::setWindowTitle);
    addDockWidget(area == Area::Messages ? Qt::BottomDockWidgetArea : Qt::RightDockWidgetArea, dock);
    if (const auto [first, isNew] = m_firstDocks.emplace(area, dock); !isNew)
        tabifyDockWidget(first->second, dock);
    menu(Menu::View)->addAction(dock->toggleViewAction());
}

void MainWindow::showPanel(const QString &name)
{
    if (auto *dock = findChild<QDockWidget *>(name + "Dock")) {
        dock->show();
        dock->raise();
    }
}

} // namespace kernelpad::ui
