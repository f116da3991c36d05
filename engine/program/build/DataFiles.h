#pragma once

#include "engine/program/build/OwnFolders.h"

namespace kernelpad::program {

// Those that are not hidden, nearest first, up to some thousands.
std::vector<std::filesystem::path> filesBelow(const std::filesystem::path &top, const OwnFolders &own);

// The files that a program with these strings and this standard input is likely to open: the named ones, those whose
// names it may put together, as "frame%d.raw" or ".raw" do, all below a folder that it names, and those that a
// short list among them names. The rest of its repository is no other machine's business.
std::vector<std::string> likelyDataFiles(const OwnFolders &own, const std::vector<std::string> &texts,
                                         std::string_view input);

} // namespace kernelpad::program
