#pragma once

namespace kernelpad::ui {

class MainWindow;
class PictureSettings;
struct Workspace;

// The Threads view, with stepping in the Run menu and presentation mode in the View menu.
PictureSettings &addThreadsPanel(MainWindow &window, Workspace &workspace);

} // namespace kernelpad::ui
