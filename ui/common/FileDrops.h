#pragma once

#include <QPoint>
#include <filesystem>
#include <functional>

class QWidget;

namespace kernelpad::ui {

// Takes a file that is dropped anywhere in `area`, ahead of the text widgets there, which would insert its name.
// Of nested areas, the innermost gets it.
void acceptFileDrops(QWidget *area, std::function<void(const std::filesystem::path &file, QPoint at)> take);

} // namespace kernelpad::ui
