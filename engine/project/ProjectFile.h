#pragma once

#include "engine/project/Project.h"

namespace kernelpad {

constexpr int projectFormat = 1;

struct LoadedProject {
    Project project;
    std::vector<Diagnostic> warnings; // unknown keys
};

// Opens a .kpad file with its source, or a bare .cu, .ptx or .cubin as a project with no launch.
Result<LoadedProject> loadProject(const std::filesystem::path &file);
// `file` names it in messages and gives its folder. Reads the source that it names.
Result<LoadedProject> parseProject(std::string_view text, const std::filesystem::path &file);

// The .kpad text. It holds the code only when the project has no sourcePath.
std::string formatProject(const Project &project);

// Writes the source, if it differs from its file, and then the project, each atomically. The comments of the file
// that is replaced are kept. Paths are rewritten for the folder of `file`; the result is the project as saved.
Result<Project> saveProject(const Project &project, const std::filesystem::path &file);
// The same under a new name. The source is copied beside `file`, to a name that is free, so that the original
// project stays as it was; a source that already lies there under the same stem is simply used.
Result<Project> saveProjectAs(const Project &project, const std::filesystem::path &file);

// The paths of a project's data files, and those with its source and include folders.
std::vector<std::string *> dataPathsOf(Project &project);
std::vector<std::string *> allPathsOf(Project &project);
// The same project with its relative paths rewritten for another folder.
Project movedTo(Project project, const std::filesystem::path &folder);
// How a project in `folder` should name a file: relative, unless the two share nothing but the root.
std::string pathFrom(const std::filesystem::path &folder, const std::filesystem::path &file);

// A Value as TOML writes it inline, and back, for cells and forms. Text that is no TOML value is an expression,
// so `A + 16` and `{ x = i % 3, y = 2 }` need no quotes.
std::string formatValue(const Value &value);
Value parseValue(std::string_view text);

} // namespace kernelpad
