#pragma once

#include "engine/base/Job.h"
#include "engine/data/HostArray.h"
#include "engine/data/Marks.h"

namespace kernelpad {

struct Tolerance {
    double relative = 0;
    double absolute = 0;

    bool operator==(const Tolerance &) const = default;
};

struct Mismatch {
    std::uint64_t index = 0;
    std::string field; // a Leaf's path
    std::string got;
    std::string want;
};

struct Comparison {
    std::uint64_t compared = 0;
    std::uint64_t mismatches = 0; // elements, however many of their fields differ
    std::vector<Mismatch> first; // the first few, in order
    // Over all elements, also those within the tolerance. A NaN or infinity on one side only is infinitely wrong.
    double worstAbsolute = 0;
    double worstRelative = 0; // leaves out values that should be 0
    std::uint64_t worstUlps = 0; // for integers, the difference
};

// Compares leaf by leaf, padding aside. The arrays have the same type and count.
Result<Comparison> compare(const HostArray &got, const HostArray &want, Tolerance tolerance, const Job &job = {});
// The elements that compare() counts as mismatches.
Result<Marks> markMismatches(const HostArray &got, const HostArray &want, Tolerance tolerance, const Job &job = {});

} // namespace kernelpad
