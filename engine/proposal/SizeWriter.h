#pragma once

#include "engine/proposal/KernelModel.h"

namespace kernelpad::proposal {

// Writes measured numbers in terms of the project's constants, so that they follow when a constant is changed.
// It sees how each number grows when one constant at a time is doubled.
class SizeWriter {
public:
    using Quantity = std::function<double(const Measurement &)>;

    // `names` are the constants that the launch depends on.
    SizeWriter(KernelModel &model, const Sizes &sizes, std::vector<std::string> names, const Measurement &measured);

    // Each has exactly `value`, or is the bare number.
    SizeText exactly(double value, const Quantity &quantity) const;
    std::vector<SizeText> exactShape(std::size_t buffer, double count) const;
    // The product of constants that the kernel's reach grows with. Only with `followsReach` is it made larger to
    // hold an index that goes past that.
    std::vector<SizeText> likelyShape(std::size_t buffer, bool followsReach) const;

private:
    struct Scaling {
        std::vector<std::string> factors; // with repeats
        std::vector<std::string> divisors;
        double multiplier = 1;
        double divisor = 1;
    };

    Scaling scalingOf(const Quantity &quantity) const;
    double valueOf(const Scaling &growth) const;
    static SizeText textOf(const Scaling &growth);
    std::vector<SizeText> shapeOf(Scaling growth, std::size_t buffer) const;
    const Sizes &m_sizes;
    std::vector<std::string> m_names;
    const Measurement &m_measured;
    Sizes m_largeSizes; // at which rounding and halos no longer matter
    Measurement m_large;
    std::map<std::string, Measurement> m_doubled;
};

SizeText wholeNumber(double value);

} // namespace kernelpad::proposal
