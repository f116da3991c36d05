#include "ui/window/Panels.h"

#include "ui/session/Workspace.h"
#include "ui/window/MainWindow.h"

#include <QMenu>
#include <QPlainTextEdit>

namespace kernelpad::ui {
namespace {

void addEditorPanels(MainWindow &window, Workspace &workspace)
{
    auto *editor = new QPlainTextEdit;
    editor->setDocument(workspace.document.mainSource().textDocument());
    window.setCentralWidget(editor);
}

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
