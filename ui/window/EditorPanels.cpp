#include "ui/window/EditorPanels.h"

#include "ui/editor/DefineOffers.h"
#include "ui/editor/EditorArea.h"
#include "ui/listing/ListingPanel.h"
#include "ui/listing/OccupancyPanel.h"
#include "ui/problems/CompileLog.h"
#include "ui/problems/OutputPanel.h"
#include "ui/problems/ProblemList.h"
#include "ui/session/Workspace.h"
#include "ui/window/MainWindow.h"

#include <QMenu>

namespace kernelpad::ui {
namespace {

// The panel that a run has news for, or nothing.
QString panelWithNews(const RunResult *result)
{
    if (!result)
        return {};
    if (result->error || !result->findings.empty() || (result->program && !result->program->compiled))
        return "problems";
    return result->output.empty() ? "" : "output";
}

void raisePanelsWithNews(MainWindow &window, Session &session)
{
    // In Live mode runs follow keystrokes, and only a change of news is worth taking away the tab being read.
    const auto raise = [&window, &session, last = QString()]() mutable {
        const QString panel = panelWithNews(session.result().get());
        if (!panel.isEmpty() && (panel != last || !session.isLive()))
            window.showPanel(panel);
        last = panel;
    };
    QObject::connect(&session, &Session::resultChanged, &window, raise);
}

} // namespace

void addEditorPanels(MainWindow &window, Workspace &workspace)
{
    const auto syntax = std::make_shared<const Syntax>();
    auto *area = new EditorArea(workspace, syntax);
    window.setCentralWidget(area);
    area->addCommandsTo(*window.menu(MainWindow::Menu::Edit), *window.menu(MainWindow::Menu::View));
    area->setFocus();
    offerDefinesAsConstants(workspace, *area);

    auto *listing = new ListingPanel(workspace, syntax);
    area->addBeside(listing, listing->toggles());
    window.menu(MainWindow::Menu::View)->addActions(listing->toggles());
    window.addPanel(MainWindow::Area::Results, "occupancy", QObject::tr("Occupancy"), new OccupancyPanel(workspace));

    auto *problems = new ProblemList(workspace);
    QObject::connect(problems, &ProblemList::editorWanted, area, qOverload<>(&QWidget::setFocus));
    window.addPanel(MainWindow::Area::Messages, "problems", QObject::tr("Problems"), problems);
    window.addPanel(MainWindow::Area::Messages, "compileLog", QObject::tr("Compile log"), new CompileLog(workspace));
    window.addPanel(MainWindow::Area::Messages, "output", QObject::tr("Output"), new OutputPanel(workspace));
    window.showPanel("problems");
    raisePanelsWithNews(window, workspace.session);
}

} // namespace kernelpad::ui
