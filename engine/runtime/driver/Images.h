#pragma once

#include "engine/compiler/Nvrtc.h"
#include "engine/program/inside/DeviceCode.h"
#include "engine/runtime/core/Status.h"

// The code that a program loads by itself.
namespace kernelpad::runtime {

// The PTX of an image that is PTX, a "cubin" from our NVRTC, or a fat binary.
Status<std::string> ptxOfImage(const void *image);

// For the program's own use of NVRTC, so that findings have lines.
std::vector<std::string> withLineInfo(std::vector<std::string> flags);
void noteSourceOfPtx(const std::string &ptx, NvrtcInput source);
Status<const Nvrtc *> programsNvrtc();

// With its source and -G build where the program compiled it.
program::DeviceCode deviceCodeOfPtx(std::string ptx);

} // namespace kernelpad::runtime
