#pragma once

#include <QStringList>
#include <filesystem>
#include <functional>

class QFileDialog;
class QWidget;

namespace kernelpad::ui {

// Opens a dialog that does not block, and calls `save` if a file is chosen. Each format is written "CSV (*.csv)"; a
// name without an extension gets that of the chosen one.
QFileDialog *askWhereToSave(QWidget *parent, const QString &title, const std::filesystem::path &suggestion,
                            const QStringList &formats, std::function<void(const std::filesystem::path &)> save);

} // namespace kernelpad::ui
