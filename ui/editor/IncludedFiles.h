#pragma once

#include <QString>
#include <filesystem>
#include <optional>

namespace kernelpad::ui {

class SourceFile;
struct Workspace;

// Looks beside the including file, then in the project's include paths, then in the toolkit's.
std::optional<std::filesystem::path> findInclude(const Workspace &workspace, const SourceFile &from,
                                                 const QString &name);

// A header of the toolkit, which is there to be read.
bool isLibraryHeader(const Workspace &workspace, const std::filesystem::path &path);

} // namespace kernelpad::ui
