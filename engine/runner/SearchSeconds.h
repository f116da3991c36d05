#pragma once

namespace kernelpad {

// As RunOptions::searchSeconds: the search ends only at the time limit.
constexpr double unlimitedSearchSeconds = 1e6;

} // namespace kernelpad
