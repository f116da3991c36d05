#include "ui/window/AnalysisPanels.h"

#include "ui/analysis/AnalysisPanel.h"
#include "ui/common/Widgets.h"
#include "ui/session/Workspace.h"
#include "ui/window/MainWindow.h"

#include <QMenu>

namespace kernelpad::ui {

void addAnalysisPanels(MainWindow &window, Workspace &workspace)
{
    window.addPanel(MainWindow::Area::Messages, "counters", QObject::tr("Counters"), new AnalysisPanel(workspace));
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
    QObject::connect(&analyser, &Analyser::changed, &window, [&, hadFindings = false]() mutable {
        if (!analyser.result())
            return;
        const bool hasFindings = !analyser.result()->findings.empty();
        if (hasFindings && !(hadFindings && workspace.session.isLive()))
            window.showPanel("problems");
        hadFindings = hasFindings;
    });
}

} // namespace kernelpad::ui
