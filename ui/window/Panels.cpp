#include "ui/window/Panels.h"

#include "engine/workflows/Export.h"
#include "ui/analysis/AnalysisPanel.h"
#include "ui/buffers/BuffersPanel.h"
#include "ui/buffers/ContentsEditor.h"
#include "ui/checks/ChecksPanel.h"
#include "ui/common/Strings.h"
#include "ui/common/Widgets.h"
#include "ui/constants/ConstantsPanel.h"
#include "ui/document/SaveDialog.h"
#include "ui/editor/DefineOffers.h"
#include "ui/editor/EditorArea.h"
#include "ui/editor/SourceTabs.h"
#include "ui/estimate/EstimatePanel.h"
#include "ui/launch/LaunchPanel.h"
#include "ui/listing/ListingPanel.h"
#include "ui/listing/OccupancyPanel.h"
#include "ui/options/OptionsPanel.h"
#include "ui/problems/CompileLog.h"
#include "ui/problems/OutputPanel.h"
#include "ui/problems/ProblemList.h"
#include "ui/problems/ProblemMarks.h"
#include "ui/program/FilesPanel.h"
#include "ui/remote/RemoteCommands.h"
#include "ui/remote/ToolkitOffer.h"
#include "ui/results/ResultsPanel.h"
#include "ui/structs/StructsPanel.h"
#include "ui/threads/Presentation.h"
#include "ui/threads/ThreadsPanel.h"
#include "ui/tuning/SweepModel.h"
#include "ui/tuning/SweepPanel.h"
#include "ui/tuning/TimingModel.h"
#include "ui/tuning/TimingPanel.h"
#include "ui/versions/VersionsDialog.h"
#include "ui/window/MainWindow.h"
#include "ui/window/Workspace.h"

#include <QDockWidget>
#include <QMenu>

namespace kernelpad::ui {
namespace {

void addSetupPanels(MainWindow &window, Workspace &workspace)
{
    constexpr auto area = DockArea::Setup;
    const auto contentsEditor = [&](ContentsEditor::Purpose purpose) {
        return new ContentsEditor(workspace.document, workspace.planner, workspace.latestRun, workspace.notices,
                                  workspace.theme, purpose);
    };
    window.addPanel(area, "launch", QObject::tr("Launch"),
                    new LaunchPanel(workspace.document, workspace.devices, workspace.planner, workspace.selection,
                                    workspace.theme));
    window.addPanel(area, "buffers", QObject::tr("Buffers"),
                    new BuffersPanel(workspace.document, workspace.planner, window.importer(),
                                     contentsEditor(ContentsEditor::Purpose::Buffer)));
    window.addPanel(area, "structs", QObject::tr("Structs"), new StructsPanel(workspace.document, workspace.planner));
    window.addPanel(area, "constants", QObject::tr("Constants"),
                    new ConstantsPanel(workspace.document, workspace.planner));
    auto *pinner = new ResultPinner(workspace.document, workspace.store, workspace.notices);
    auto *checks = new ChecksPanel(workspace.document, workspace.planner, workspace.latestRun, window.importer(),
                                   contentsEditor(ContentsEditor::Purpose::Check), *pinner);
    pinner->setParent(checks);
    window.addPanel(area, "checks", QObject::tr("Checks"), checks);
    window.addPanel(area, "options", QObject::tr("Options"),
                    new OptionsPanel(workspace.document, workspace.devices, workspace.planner));
}

void addResultPanels(MainWindow &window, Workspace &workspace)
{
    auto *comparer = new DeviceComparer(workspace.document, workspace.devices, workspace.runner, workspace.scheduler,
                                        workspace.notices);
    auto *results =
        new ResultsPanel(workspace.document, workspace.devices, workspace.planner, workspace.latestRun,
                         workspace.scheduler, workspace.selection, workspace.notices, workspace.store, *comparer);
    comparer->setParent(results);
    window.addPanel(DockArea::Results, "results", QObject::tr("Results"), results);
    window.menu(MainWindow::Menu::Run)->addAction(results->compareAction());
    QObject::connect(results, &ResultsPanel::attentionWanted, &window, [&window] { window.showPanel("results"); });
    QObject::connect(
        results, &ResultsPanel::pinWanted, &window,
        [&window, &workspace](const std::string &buffer, const HostArray &array) {
            if (workspace.builder.isProgram())
                return workspace.notices.postError(QObject::tr(
                    "Checks belong to a project. Choose Make This Launch a Project in the Timeline first."));
            window.showPanel("checks");
            window.findChild<ChecksPanel *>()->pinResult(buffer, array);
        });
}

ThreadsPanel &addThreadsPanel(MainWindow &window, Workspace &workspace)
{
    auto *loader = new SceneLoader(workspace.document, workspace.builder, workspace.latestRun, workspace.scheduler,
                                   workspace.selection);
    auto *panel = new ThreadsPanel(workspace.document, workspace.store, workspace.planner, workspace.selection,
                                   workspace.decorations, workspace.notices, workspace.theme, *loader);
    loader->setParent(panel);
    window.addPanel(DockArea::Results, "threads", QObject::tr("Threads"), panel);
    QObject::connect(&panel->settings(), &PictureSettings::revealed, panel, [&window] { window.showPanel("threads"); });
    QObject::connect(panel, &ThreadsPanel::needsRoomChanged, panel,
                     [&window](bool needsRoom) { window.setPanelEnlarged("threads", needsRoom); });

    QAction *present = (new Presentation(window, *panel, workspace.theme))->action();
    panel->addButton(present);
    window.menu(MainWindow::Menu::View)->addSeparator();
    window.menu(MainWindow::Menu::View)->addAction(present);
    window.menu(MainWindow::Menu::File)->addActions(panel->exportActions());
    return *panel;
}

void exportProject(Workspace &workspace, LatestJob &exporting, const std::filesystem::path &path)
{
    exporting.start(
        [project = workspace.document.project(), path](const Job &job) {
            Worker worker;
            return exportProgram(worker, project, path, job);
        },
        [&workspace, file = toQt(path.string())](const Result<std::shared_ptr<const Program>> &program) {
            if (!program)
                workspace.notices.postError(toQt(program.error().message));
            else if (!(*program)->compiled)
                workspace.notices.postError(QObject::tr("The source does not compile, so nothing was exported."));
            else
                workspace.notices.post(
                    {"export", Tone::Success, QObject::tr("Wrote %1. Its first lines say how to build it.").arg(file)});
        });
}

void addVersionsDialog(MainWindow &window, Workspace &workspace, const TimingPanel &panel, const TimingModel &times)
{
    QAction *compare = window.menu(MainWindow::Menu::Run)->addAction(QObject::tr("Compare &Versions…"), &window, [&] {
        commitTyping();
        auto *dialog = window.findChild<VersionsDialog *>();
        if (!dialog)
            dialog = new VersionsDialog(
                workspace.document, workspace.theme, times,
                new VersionComparer(workspace.document, workspace.devices, workspace.runner, workspace.scheduler),
                &window);
        dialog->present();
    });
    compare->setObjectName("compareVersionsAction");
    QObject::connect(&panel, &TimingPanel::comparisonWanted, compare, &QAction::trigger);
}

void addEstimatePanel(MainWindow &window, Workspace &workspace)
{
    auto *estimation = new Estimation(workspace.document, workspace.devices, workspace.builder, workspace.latestRun,
                                      workspace.scheduler);
    window.addPanel(DockArea::Results, "estimate", QObject::tr("Estimate"),
                    new EstimatePanel(workspace.devices, workspace.selection, estimation));
    QObject::connect(window.findChild<QDockWidget *>("estimateDock"), &QDockWidget::visibilityChanged, estimation,
                     &Estimation::setWatched);
    window.menu(MainWindow::Menu::Run)
        ->addAction(QObject::tr("Est&imate the Time on a GPU"), QKeySequence("Ctrl+Shift+M"), estimation,
                    [&window, estimation] {
                        commitTyping();
                        window.showPanel("estimate");
                        estimation->estimateNow();
                    })
        ->setObjectName("estimateAction");
}

void addTuningPanels(MainWindow &window, Workspace &workspace)
{
    auto *times = new TimingModel(workspace.document, workspace.latestRun);
    auto *timing = new TimingPanel(workspace.document, workspace.devices, workspace.planner, workspace.runner,
                                   workspace.scheduler, workspace.selection, times);
    window.addPanel(DockArea::Results, "timing", QObject::tr("Timing"), timing);
    window.addPanel(DockArea::Results, "sweep", QObject::tr("Sweep"),
                    new SweepPanel(workspace.document, workspace.store, workspace.notices,
                                   new SweepModel(workspace.document, workspace.devices, workspace.runner,
                                                  workspace.scheduler, workspace.theme)));
    window.menu(MainWindow::Menu::Run)
        ->addAction(QObject::tr("&Measure"), QKeySequence("Ctrl+M"), timing,
                    [&window, timing] {
                        commitTyping();
                        window.showPanel("timing");
                        timing->measure();
                    })
        ->setObjectName("measureAction");
    addVersionsDialog(window, workspace, *timing, *times);

    auto *exporting = new LatestJob(&window);
    workspace.scheduler.offerToStop(*exporting);
    QMenu *menu = window.menu(MainWindow::Menu::Run);
    menu->addAction(QObject::tr("E&xport as a CUDA Program…"), &window,
                    [&window, &workspace, exporting] {
                        commitTyping();
                        askWhereToSave(&window, workspace.store, QObject::tr("Export as a CUDA Program"), "program.cu",
                                       {QObject::tr("CUDA (*.cu)")},
                                       std::bind_front(exportProject, std::ref(workspace), std::ref(*exporting)));
                    })
        ->setObjectName("exportProgram");
}

// The panel that a run has news for, or nothing.
QString panelWithNews(const RunResult *result)
{
    if (!result)
        return {};
    if ((result->error && result->error->kind != ErrorKind::Cancelled) || !result->findings.empty()
        || (result->program && !result->program->compiled))
        return "problems";
    return result->output.empty() ? "" : "output";
}

void raisePanelsWithNews(MainWindow &window, Workspace &workspace)
{
    // In Live mode runs follow keystrokes, and only a change of news is worth taking away the tab being read.
    const auto raise = [&window, &workspace, last = QString()]() mutable {
        const QString panel = panelWithNews(workspace.latestRun.result().get());
        if (!panel.isEmpty() && (panel != last || !workspace.scheduler.isLive()))
            window.showPanel(panel);
        last = panel;
    };
    QObject::connect(&workspace.latestRun, &LatestRun::resultChanged, &window, raise);
}

ProblemList *makeProblemList(Workspace &workspace)
{
    auto *model = new ProblemModel;
    auto *actions = new ProblemActions(workspace.document, workspace.devices, workspace.builder, workspace.selection,
                                       workspace.notices);
    const auto *collector =
        new ProblemCollector(workspace.document, workspace.builder, workspace.planner, workspace.latestRun,
                             workspace.programRunner, workspace.analyser, *model);
    markProblemsInEditor(*collector, *model, *actions, workspace.scheduler, workspace.decorations);
    auto *list = new ProblemList(model, actions);
    QObject::connect(&workspace.scheduler, &Scheduler::stateChanged, list,
                     [list] { list->viewport()->update(); }); // fixes turn grey
    return list;
}

void addEditorPanels(MainWindow &window, Workspace &workspace)
{
    const auto syntax = std::make_shared<const Syntax>();
    auto *area =
        new EditorArea(workspace.theme,
                       new SourceTabs(workspace.document, workspace.devices, workspace.builder, workspace.selection,
                                      workspace.decorations, workspace.notices, workspace.theme, syntax));
    area->setProperty("manualSection", "editor.md");
    window.setCentralWidget(area);
    area->addCommandsTo(*window.menu(MainWindow::Menu::Edit), *window.menu(MainWindow::Menu::View));
    area->setFocus();
    offerDefinesAsConstants(workspace.document, workspace.builder, workspace.decorations, *area);

    auto *listing = new ListingPanel(workspace.document, workspace.builder, workspace.selection, workspace.decorations,
                                     workspace.theme, syntax);
    QObject::connect(&workspace.latestRun, &LatestRun::chosenLaunchChanged, listing, [listing, &workspace] {
        if (const auto &launch = workspace.latestRun.chosenLaunch().result; launch && !launch->launches.empty())
            listing->showKernel(launch->program, launch->launches.front().kernel);
    });
    auto *toolkit = new ToolkitOffer(workspace.document, workspace.devices, workspace.builder, workspace.latestRun,
                                     workspace.scheduler, workspace.notices, &window);
    QObject::connect(listing, &ListingPanel::failed, toolkit, &ToolkitOffer::consider);
    QObject::connect(toolkit, &ToolkitOffer::fetched, listing, &ListingPanel::retry);
    area->addBeside(listing, listing->toggles());
    window.menu(MainWindow::Menu::View)->addActions(listing->toggles());
    window.addPanel(DockArea::Results, "occupancy", QObject::tr("Occupancy"),
                    new OccupancyPanel(workspace.document, workspace.builder, workspace.planner, workspace.scheduler,
                                       workspace.theme));

    ProblemList *problems = makeProblemList(workspace);
    QObject::connect(problems, &ProblemList::editorWanted, area, qOverload<>(&QWidget::setFocus));
    window.addPanel(DockArea::Messages, "problems", QObject::tr("Problems"), problems);
    window.addPanel(DockArea::Messages, "compileLog", QObject::tr("Compile log"),
                    new CompileLog(workspace.builder, workspace.selection, workspace.theme));
    window.addPanel(DockArea::Messages, "output", QObject::tr("Output"),
                    new OutputPanel(workspace.latestRun, workspace.programRunner, workspace.theme,
                                    makeInputLine(window, workspace)));
    window.showPanel("problems");
    raisePanelsWithNews(window, workspace);
}

void addAnalysisPanels(MainWindow &window, Workspace &workspace)
{
    window.addPanel(DockArea::Messages, "counters", QObject::tr("Counters"),
                    new AnalysisPanel(workspace.document, workspace.latestRun, workspace.analyser, workspace.selection,
                                      workspace.decorations));
    window.showPanel("problems");

    Analyser &analyser = workspace.analyser;
    QAction *analyse =
        window.menu(MainWindow::Menu::Run)->addAction(QObject::tr("&Analyse"), Qt::CTRL | Qt::Key_F5, &window, [&] {
            commitTyping();
            window.showPanel("counters");
            analyser.analyse();
        });
    analyse->setObjectName("analyse");
    analyse->setToolTip(
        QObject::tr("Find races, uninitialised reads and wasted memory traffic, however large the run"));

    // In Live mode runs follow keystrokes, and only the first findings are worth taking away the tab being read.
    QObject::connect(&analyser, &Analyser::searchedRunChanged, &window, [&, hadFindings = false]() mutable {
        if (analyser.searchedRun() == workspace.latestRun.result())
            return;
        const bool hasFindings = !analyser.searchedRun()->findings.empty();
        if (hasFindings && !(hadFindings && workspace.scheduler.isLive()))
            window.showPanel("problems");
        hadFindings = hasFindings;
    });
}

} // namespace

void addPanels(MainWindow &window, Workspace &workspace)
{
    addProgramSetupPanels(window, workspace);
    addSetupPanels(window, workspace);
    addResultPanels(window, workspace);
    ThreadsPanel &threads = addThreadsPanel(window, workspace);
    addEstimatePanel(window, workspace);
    addTuningPanels(window, workspace);
    addRemoteCommands(window, *window.toolBar(), *window.menu(MainWindow::Menu::Run), workspace.devices);
    addEditorPanels(window, workspace);
    addAnalysisPanels(window, workspace);
    addLessonPanels(window, workspace, threads.settings());
    window.addPanel(DockArea::Results, "files", QObject::tr("Files"),
                    new FilesPanel(workspace.latestRun, workspace.planner, workspace.scheduler, workspace.store,
                                   workspace.notices, workspace.theme));
    addDebugPanels(window, workspace, threads);
    addLecturePanels(window, workspace, threads);
    showPanelsThatApply(window, workspace.builder);
}

} // namespace kernelpad::ui
