#pragma once

#include "engine/device/Device.h"

#include <array>

namespace kernelpad {

constexpr std::array<std::string_view, 1> curandNames{"libcurand.so.10"};

// Writes `count` values from cuRAND's default generator at offset 0. For DeviceKind::Gpu, `to` is device memory
// of the current context; otherwise host memory. Normal values come in pairs, so for those `count` must be even.
Result<> generateWithCurand(DeviceKind where, void *to, std::uint64_t count, const RandomRequest &request);

// Device::fillRandom() for any count: `generate` fills device memory, as generateWithCurand() would.
Result<> fillRandomInPairs(Device &device, DeviceAddress to, std::uint64_t count, const RandomRequest &request,
                           const std::function<Result<>(DeviceAddress, std::uint64_t)> &generate);

std::uint64_t bytesPerValue(const RandomRequest &request);

} // namespace kernelpad
