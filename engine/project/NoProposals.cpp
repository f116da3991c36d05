#include "engine/project/proposal/Proposal.h"

// Lets the window link until the proposals have bodies, which take the place of these.
namespace kernelpad {
[[gnu::weak]] Project withProposals(Project project, const Program &) { return project; }
[[gnu::weak]] std::string proposedInstance(const KernelTemplate &kernel, const Project &) { return kernel.name; }
[[gnu::weak]] std::vector<AdjustableDefine> adjustableDefines(const Project &) { return {}; }
[[gnu::weak]] Project withDefineAsConstant(Project project, std::string_view) { return project; }
} // namespace kernelpad
