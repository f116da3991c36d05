#include "ui/window/Panels.h"

#include "ui/session/Workspace.h"
#include "ui/window/EditorPanels.h"
#include "ui/window/MainWindow.h"

#include <QMenu>

namespace kernelpad::ui {
namespace {

void addSetupPanels(MainWindow &, Workspace &) {}

void addResultPanels(MainWindow &, Workspace &) {}

} // namespace

void addPanels(MainWindow &window, Workspace &workspace)
{
    addSetupPanels(window, workspace);
    addResultPanels(window, workspace);
    addEditorPanels(window, workspace);
}

} // namespace kernelpad::ui
