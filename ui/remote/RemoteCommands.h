#pragma once

namespace kernelpad::ui {

class MainWindow;
struct Workspace;

// The dialog that adds remote machines, and the tool bar's chooser between them and this computer.
void addRemoteCommands(MainWindow &window, Workspace &workspace);

} // namespace kernelpad::ui
