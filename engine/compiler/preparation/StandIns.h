#pragma once

#include "engine/source/Preprocessor.h"

#include <set>
#include <string>
#include <vector>

namespace kernelpad::source {

// What resources/embedded/headers/ says about the headers and names that NVRTC lacks.

enum class HeaderUse : std::uint8_t {
    Unknown,
    Host, // set aside; the names that device code takes from it are supplied one by one
    Device,
    SlowDevice, // worth precompiling
};

HeaderUse useOfHeader(std::string_view name);

// Whether it is a header that is set aside, and that every Linux machine with nvcc has.
bool isInstalledWithNvcc(std::string_view name);

// "uint32_t", "std::min". `exactly` leaves out the patterns that stand for a whole namespace.
bool hasStandIn(std::string_view name, bool exactly = false);

std::span<const StandardMacro> standardMacros();

struct StandIns {
    std::vector<std::string> headers; // of the toolkit
    std::string text;
};

// Declares those of `used` that have a stand-in, and what these need in turn, except for what is in `declared`.
StandIns standInsFor(const std::set<std::string> &used, const std::set<std::string> &declared);

} // namespace kernelpad::source
