#pragma once

#include "engine/device/LaunchCapture.h"

// The names under which a program's kernels and arrays are shown.
namespace kernelpad::program {

bool isLibraryName(std::string_view name); // of something in Thrust, CUB or the toolkit's other headers

// A template's name can run to pages. One that is too long loses its arguments, and then its inner namespaces.
std::string shortKernelName(std::string_view name, std::size_t longest);

// False for a string or a table of the compiler's, and for a variable that the toolkit's headers declare.
bool isUsersArray(const CapturedArray &array, const LaunchCapture &capture);

// Host code may call an array `rows[i]` or `a.data`, and many the same. Its name becomes a buffer's, and a file's.
void makeNamesUsable(std::vector<CapturedArray> &arrays);

} // namespace kernelpad::program
