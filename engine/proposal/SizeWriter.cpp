#include "engine/proposal/SizeWriter.h"

#include <algorithm>
#include <cmath>
#include <fmt/ranges.h>

namespace kernelpad::proposal {
namespace {

constexpr std::size_t maxAxes = 4;

SizeWriter::Quantity countOfBuffer(std::size_t buffer)
{
    return [buffer](const Measurement &measured) { return measured.counts[buffer]; };
}

// A size that is an inner axis multiplies more of an index's terms than an outer one does.
double logOfStrides(const Measurement &measured, std::size_t buffer)
{
    double sum = 0;
    for (const Access &access : measured.footprint.regions[buffer].accesses)
        for (const Term &term : access.offset.terms)
            sum += std::log2(term.pitch);
    return sum;
}

// The length of a row, when a buffer is indexed by two of a thread's coordinates.
double rowLengthOf(const Region &region)
{
    for (const Access &access : region.accesses) {
        const double x = access.offset.coefficientOf(threadSymbol(0));
        const double y = access.offset.coefficientOf(threadSymbol(1));
        if (std::max(x, y) > 4 * region.elementBytes)
            return std::max(x, y) / region.elementBytes;
    }
    return 0;
}

// Whether a fixed number of elements is a last axis, such as a pixel's channels, and not a count of rows.
bool isInnermost(double extent, const Region &region)
{
    bool isRowCount = false;
    for (const Access &access : region.accesses) {
        for (const Term &term : access.offset.terms) {
            const double step = term.coefficient / term.pitch / region.elementBytes;
            if (step == extent)
                return true;
            isRowCount |= step == 1 && term.pitch > 1;
        }
    }
    return !isRowCount;
}

} // namespace

SizeText wholeNumber(double value)
{
    return fmt::format("{:.0f}", value);
}

SizeWriter::SizeWriter(KernelModel &model, const Sizes &sizes, std::vector<std::string> names,
                       const Measurement &measured)
    : m_sizes(sizes)
    , m_names(std::move(names))
    , m_measured(measured)
    , m_largeSizes(sizes)
{
    constexpr double large = 1 << 18;
    constexpr double smallestExtent = 8; // A smaller size is a radius or a count of channels.
    for (const std::string &name : m_names)
        if (sizes.at(name) >= smallestExtent && !model.shapesBlock(name, sizes, measured.block))
            m_largeSizes[name] = std::max(sizes.at(name), large);
    m_large = model.measure(m_largeSizes);
    for (const std::string &name : m_names) {
        Sizes changed = m_largeSizes;
        changed[name] *= 2;
        m_doubled[name] = model.measure(changed);
    }
    std::erase_if(m_names, [this](const std::string &name) {
        const Measurement &doubled = m_doubled[name];
        return doubled.counts == m_large.counts && doubled.grid == m_large.grid && doubled.block == m_large.block
            && doubled.sharedBytes == m_large.sharedBytes;
    });
}

SizeWriter::Scaling SizeWriter::scalingOf(const Quantity &quantity) const
{
    Scaling growth;
    double rest = quantity(m_large);
    for (const std::string &name : m_names) {
        const double doublings = std::round(std::log2(quantity(m_doubled.at(name)) / quantity(m_large)) - 0.1);
        const int power = std::abs(doublings) <= maxAxes ? static_cast<int>(doublings) : 0;
        std::vector<std::string> &side = power > 0 ? growth.factors : growth.divisors;
        side.insert(side.end(), std::abs(power), name);
        rest /= std::pow(m_largeSizes.at(name), power);
    }
    if (rest > 0.75)
        growth.multiplier = std::round(rest);
    else if (rest > 0)
        growth.divisor = std::abs(rest * m_large.block[0] - 1) < 0.005 ? m_large.block[0] : std::round(1 / rest);
    return growth;
}

double SizeWriter::valueOf(const Scaling &growth) const
{
    double dividend = growth.multiplier;
    double divisor = growth.divisor;
    for (const std::string &name : growth.factors)
        dividend *= m_sizes.at(name);
    for (const std::string &name : growth.divisors)
        divisor *= m_sizes.at(name);
    return std::ceil(dividend / divisor);
}

SizeText SizeWriter::textOf(const Scaling &growth)
{
    const auto product = [](std::vector<std::string> names, double number) {
        if (number != 1 || names.empty())
            names.push_back(wholeNumber(number));
        return fmt::format("{}", fmt::join(names, " * "));
    };
    const SizeText dividend = product(growth.factors, growth.multiplier);
    const SizeText divisor = product(growth.divisors, growth.divisor);
    return divisor == "1" ? dividend : fmt::format("cdiv({}, {})", dividend, divisor);
}

SizeText SizeWriter::exactly(double value, const Quantity &quantity) const
{
    const Scaling growth = scalingOf(quantity);
    return valueOf(growth) == value ? textOf(growth) : wholeNumber(value);
}

std::vector<SizeText> SizeWriter::shapeOf(Scaling growth, std::size_t buffer) const
{
    if (growth.divisor != 1 || !growth.divisors.empty())
        return {textOf(growth)};
    std::ranges::stable_sort(growth.factors, {}, [&](const std::string &name) {
        return std::round(logOfStrides(m_doubled.at(name), buffer));
    });
    std::vector<SizeText> shape = growth.factors;
    if (growth.multiplier != 1)
        shape.insert(isInnermost(growth.multiplier, m_measured.footprint.regions[buffer]) ? shape.end() : shape.begin(),
                     wholeNumber(growth.multiplier));
    for (; shape.size() > maxAxes; shape.erase(shape.begin()))
        shape[1] = fmt::format("{} * {}", shape[0], shape[1]);
    return shape;
}

std::vector<SizeText> SizeWriter::exactShape(std::size_t buffer, double count) const
{
    const Scaling growth = scalingOf(countOfBuffer(buffer));
    if (!growth.factors.empty() && valueOf(growth) == count)
        return shapeOf(growth, buffer);
    const double row = rowLengthOf(m_measured.footprint.regions[buffer]);
    if (row > 0 && row < count && std::fmod(count, row) == 0 && row == std::floor(row))
        return {wholeNumber(count / row), wholeNumber(row)};
    return {wholeNumber(count)};
}

std::vector<SizeText> SizeWriter::likelyShape(std::size_t buffer, bool followsReach) const
{
    const double needed = m_measured.counts[buffer];
    const Scaling growth = scalingOf(countOfBuffer(buffer));
    const double grown = valueOf(growth);
    if (growth.factors.empty() || grown > 2 * needed || (followsReach && needed > 2 * grown))
        return exactShape(buffer, needed);
    if (grown >= needed || !followsReach)
        return shapeOf(growth, buffer);
    return {fmt::format("{} + {:.0f}", textOf(growth), needed - grown)};
}

} // namespace kernelpad::proposal
