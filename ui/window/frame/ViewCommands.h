#pragma once

class QMenu;
class QWidget;

namespace kernelpad::ui {

class Theme;

// Zoom, also by Ctrl and the wheel anywhere in the window, and the choice of light or dark.
void addViewCommands(QWidget &window, Theme &theme, QMenu &menu);

} // namespace kernelpad::ui
