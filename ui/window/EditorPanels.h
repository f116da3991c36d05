#pragma once

namespace kernelpad::ui {

class MainWindow;
struct Workspace;

// The editor with its listings, and the panels that hold what the compiler and the kernels had to say.
void addEditorPanels(MainWindow &window, Workspace &workspace);

} // namespace kernelpad::ui
