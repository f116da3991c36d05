#pragma once

namespace kernelpad::ui {

class MainWindow;
struct Workspace;

// Timing, Sweep, and the export of a stand-alone program.
void addTuningPanels(MainWindow &window, Workspace &workspace);

} // namespace kernelpad::ui
