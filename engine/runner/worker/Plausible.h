#pragma once

#include "engine/runner/RunResult.h"

namespace kernelpad {

// What the views take for granted about a value from a worker, whose replies are not trusted. The decoder calls
// isPlausible() on every struct that has one, after its fields.
bool isPlausible(const Type &type);
bool isPlausible(const HostArray &array);
bool isPlausible(const BufferResult &buffer);
bool isPlausible(const RunResult &result);

} // namespace kernelpad
