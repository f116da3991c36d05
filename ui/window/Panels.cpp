#include "ui/window/Panels.h"

#include "ui/buffers/BuffersPanel.h"
#include "ui/checks/ChecksPanel.h"
#include "ui/constants/ConstantsPanel.h"
#include "ui/launch/LaunchPanel.h"
#include "ui/lessons/LessonPanels.h"
#include "ui/options/OptionsPanel.h"
#include "ui/remote/RemoteCommands.h"
#include "ui/results/ResultsPanel.h"
#include "ui/session/Workspace.h"
#include "ui/structs/StructsPanel.h"
#include "ui/tuning/TuningPanels.h"
#include "ui/window/AnalysisPanels.h"
#include "ui/window/EditorPanels.h"
#include "ui/window/MainWindow.h"
#include "ui/window/ThreadsPanels.h"

#include <QMenu>

namespace kernelpad::ui {
namespace {

void addSetupPanels(MainWindow &window, Workspace &workspace)
{
    constexpr auto area = MainWindow::Area::Setup;
    window.addPanel(area, "launch", QObject::tr("Launch"), new LaunchPanel(workspace));
    window.addPanel(area, "buffers", QObject::tr("Buffers"), new BuffersPanel(workspace, window.importer()));
    window.addPanel(area, "structs", QObject::tr("Structs"), new StructsPanel(workspace));
    window.addPanel(area, "constants", QObject::tr("Constants"), new ConstantsPanel(workspace));
    window.addPanel(area, "checks", QObject::tr("Checks"), new ChecksPanel(workspace, window.importer()));
    window.addPanel(area, "options", QObject::tr("Options"), new OptionsPanel(workspace));
}

void addResultPanels(MainWindow &window, Workspace &workspace)
{
    auto *results = new ResultsPanel(workspace);
    window.addPanel(MainWindow::Area::Results, "results", QObject::tr("Results"), results);
    window.menu(MainWindow::Menu::Run)->addAction(results->compareAction());
    QObject::connect(results, &ResultsPanel::attentionWanted, &window, [&window] { window.showPanel("results"); });
    QObject::connect(results, &ResultsPanel::pinWanted, &window,
                     [&window](const std::string &buffer, const HostArray &array) {
                         window.showPanel("checks");
                         window.findChild<ChecksPanel *>()->pinResult(buffer, array);
                     });
}

} // namespace

void addPanels(MainWindow &window, Workspace &workspace)
{
    addSetupPanels(window, workspace);
    addResultPanels(window, workspace);
    PictureSettings &picture = addThreadsPanel(window, workspace);
    addTuningPanels(window, workspace);
    addRemoteCommands(window, workspace);
    addEditorPanels(window, workspace);
    addAnalysisPanels(window, workspace);
    addLessonPanels(window, workspace, picture);
}

} // namespace kernelpad::ui
