#pragma once

#include <string_view>

namespace kernelpad::analysis {

// CUB's or Thrust's.
inline bool isLibraryKernel(std::string_view symbol)
{
    return symbol.starts_with("_ZN3cub") || symbol.starts_with("_ZN6thrust");
}

} // namespace kernelpad::analysis
