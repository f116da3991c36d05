#pragma once

#include "engine/project/Plan.h"

namespace kernelpad::ui {

// Where a data file goes. With no buffer, a picture goes to the kernel's input, and any other file to the buffer of
// its own name or to a new one.
struct ImportTarget {
    std::string buffer;
    std::optional<std::size_t> check; // the file holds what this check expects
};

struct Import {
    Project project;
    std::string buffer;
    std::vector<Diagnostic> warnings;
};

// The project with the file in it, and with the sizes that follow from the file. It reads the whole file, so that a
// bad one is refused here.
Result<Import> importDataFile(const Project &project, const Program &program, const std::filesystem::path &file,
                              ImportTarget target, const Job &job = {});

} // namespace kernelpad::ui
