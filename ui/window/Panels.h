#pragma once

namespace kernelpad::ui {

class MainWindow;
struct Workspace;

// Puts the editor, every panel and their menu actions in the window.
void addPanels(MainWindow &window, Workspace &workspace);

} // namespace kernelpad::ui
