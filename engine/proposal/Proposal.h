#pragma once

#include "engine/project/Project.h"

#include <set>

namespace kernelpad {

// Fills in what `project` lacks in order to run `program`, which is its compiled source, and marks that as guessed.
// What is still marked follows the source and the kernel's signature; what is not is the user's and stays. A
// project with no launch gets one, and a launch that names only a kernel gets the rest. A program that did not
// compile changes nothing, and neither does proposing twice.
Project withProposals(Project project, const Program &program);

// The buffers of a guessed launch whose overrun may be the fault of the guess.
std::set<std::string> buffersOfUnknownReach(const Project &project, const Program &program);

// The project with its guessed sizes raised to `factor` times the next power of two. Nothing unless its kernel is
// written for whole blocks: its threads work together, and no condition mentions a size.
std::optional<Project> withWholeBlocks(Project project, const Program &program, std::int64_t factor);

// Whether a launch names an instance of a template that `program` was not compiled with, as it does after template
// arguments were proposed. Compile the project again and propose once more.
bool needsInstantiation(const Project &project, const Program &program);

// An instance of the template, with arguments from the source's own launch or from the parameters' names.
std::string proposedInstance(const KernelTemplate &kernel, const Project &project);

// A `#define NAME number` of the source that could become a constant of the project.
struct AdjustableDefine {
    Constant constant;
    int line = 0;
};

std::vector<AdjustableDefine> adjustableDefines(const Project &project);

// Adds the constant and the define NAME={NAME}, and puts the source's own #define under #ifndef, so that the file
// still compiles elsewhere. Unchanged when `name` is not one of adjustableDefines().
Project withDefineAsConstant(Project project, std::string_view name);

} // namespace kernelpad
