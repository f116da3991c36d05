#pragma once

#include "engine/analysis/LibraryKernel.h"
#include "engine/program/inside/HostCalls.h"

namespace kernelpad::runtime {

// Worded, at a place in the host code.
Finding hostFinding(FindingCause cause, const program::HostSite &site, const program::HostSite *other = nullptr);

using analysis::isLibraryKernel;
// Drops what is such a kernel's own affair, and its lines, which mean nothing to the user. It precedes placeAtLaunch().
// False if it dropped a read of unwritten global memory, which may be the program's mistake.
bool judgeLibraryFindings(std::vector<Finding> &findings, std::string_view kernelSymbol);
// Adds the host's calls to a kernel's findings, and drops those that repeat another.
void placeAtLaunch(std::vector<Finding> &findings, const program::HostSite &launchSite);

// The program cannot go on. What it has printed is kept.
[[noreturn]] void endProgram();
[[noreturn]] void endProgram(Error error);
// The same by a signal, as on a GPU. The finding that explains it has been sent.
[[noreturn]] void dieOf(int signal);

} // namespace kernelpad::runtime
