#pragma once

#include "engine/project/Plan.h"

namespace kernelpad::ui {

// The largest buffer that the first launch reads, or nothing.
std::string pictureInputOf(const Project &project, const Program &program, const Scope &scope);

// Resizes `input`, the buffers with as many pixels, the arguments that give the picture's size and the grids.
// False, changing nothing, when the launches do not treat `input` as a picture.
bool fitToPicture(Project &project, const Program &program, const Scope &scope, const std::string &input,
                  std::uint64_t width, std::uint64_t height);

} // namespace kernelpad::ui
