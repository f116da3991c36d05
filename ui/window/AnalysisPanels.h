#pragma once

namespace kernelpad::ui {

class MainWindow;
struct Workspace;

// The Counters tab and the Analyse command.
void addAnalysisPanels(MainWindow &window, Workspace &workspace);

} // namespace kernelpad::ui
