// The form of each operation's result.

#include "engine/cpu/native/plan/Analyses.h"

#include <algorithm>
#include <functional>

namespace kernelpad::cpu::native {
namespace {

using Stride = std::optional<std::int64_t>; // nothing where the result is not affine

class StrideRules {
public:
    StrideRules(const Program &program, const Step &step, std::span<const std::int64_t> strides)
        : m_program(program)
        , m_step(step)
        , m_strides(strides)
    {
    }

    Stride result() const
    {
        using enum Operation;
        switch (m_step.operation()) {
        case Move:
        case Extend:
        case Truncate: return stride(0);
        case Add: return stride(0) + stride(1);
        case Subtract: return stride(0) - stride(1);
        case Negate:
        case Not: return -stride(0);
        case Multiply:
        case MultiplyWide: return product();
        case MultiplyAdd: return product().transform([&](std::int64_t part) { return part + stride(2); });
        case ShiftLeft: return constant(1).value_or(64) < 24 ? Stride(stride(0) << *constant(1)) : std::nullopt;
        case And: return withLowBitsChanged(constant(1).transform([&](std::uint64_t bits) { return ~extended(bits); }));
        case Or:
        case Xor: return withLowBitsChanged(constant(1));
        case Select: return stride(0) == stride(1) ? Stride(stride(0)) : std::nullopt;
        default: return std::nullopt;
        }
    }

private:
    const ValueInfo &source(std::size_t index) const { return m_program.values[m_step.sources[index]]; }
    std::int64_t stride(std::size_t index) const { return m_strides[index]; }
    std::optional<std::uint64_t> constant(std::size_t index) const { return source(index).constant; }

    std::int64_t extended(std::uint64_t bits) const
    {
        const bool staysUnsigned =
            m_step.operation() == Operation::MultiplyWide && m_step.meaning.type == ValueType::U32;
        return source(0).kind == RowKind::Wide || staysUnsigned ? static_cast<std::int64_t>(bits)
                                                                : static_cast<std::int32_t>(bits);
    }

    Stride product() const
    {
        if (stride(0) == 0 && stride(1) == 0)
            return 0;
        for (const std::size_t index : {0U, 1U}) {
            const std::int64_t factor = extended(constant(index).value_or(0));
            if (constant(index) && factor >= -LaneForm::largestStride && factor <= LaneForm::largestStride)
                return factor * stride(1 - index);
        }
        return std::nullopt;
    }

    // The compiler writes 2 * i + 1 with an `or`. Bits below the stride's lowest are the same in every lane.
    Stride withLowBitsChanged(std::optional<std::uint64_t> changed) const
    {
        return changed && *changed < static_cast<std::uint64_t>(stride(0) & -stride(0)) ? Stride(stride(0))
                                                                                        : std::nullopt;
    }

    const Program &m_program;
    const Step &m_step;
    std::span<const std::int64_t> m_strides;
};

LaneForm formWith(unsigned runLength, Stride stride)
{
    const bool fits = runLength != 0 && stride && std::abs(*stride) <= LaneForm::largestStride;
    return fits ? LaneForm{runLength, *stride} : LaneForm::varying();
}

} // namespace

Stride resultStride(const Program &program, const Step &step, std::span<const std::int64_t> strides)
{
    if (std::ranges::all_of(strides, std::logical_not()))
        return 0;
    const Stride stride = isInteger(step.meaning.type) ? StrideRules(program, step, strides).result() : std::nullopt;
    return stride && std::abs(*stride) <= LaneForm::largestStride ? stride : std::nullopt;
}

bool hasVectorCode(const Program &program, const Step &step)
{
    using enum Operation;
    constexpr std::uint32_t copiesSigns = 0x8888;
    const Operation operation = step.operation();
    if (operation == PermuteBytes)
        return (program.values[step.sources[2]].constant.value_or(copiesSigns) & copiesSigns) == 0;
    if (operation == Divide || operation == Remainder || operation == MultiplyHigh || operation == Absolute)
        return step.isFloating() || program.values[step.results[0]].kind != RowKind::Wide;
    return operation > Unknown && operation < Load;
}

LaneForm addressForm(const Program &program, const Step &access)
{
    const auto mode = std::bit_cast<AccessMode>(access.instruction->mode);
    const bool isRow = mode.form == AddressForm::Row;
    const LaneForm form = program.values[access.sources[access.sources.size() - (isRow ? 2 : 1)]].form;
    const std::int64_t stride = form.stride * (isRow ? 1 : mode.scale);
    return formWith(form.runLength, stride % mode.width() == 0 ? Stride(stride) : std::nullopt);
}

LaneForm resultForm(const Program &program, const Step &step)
{
    if (step.operation() == Operation::Load
        && std::bit_cast<AccessMode>(step.instruction->mode).space != Space::Local) {
        const LaneForm address = addressForm(program, step);
        return address.isFlat() ? address : LaneForm::varying();
    }
    if (step.operation() == Operation::FirstLane)
        return {};
    unsigned runLength = step.isLanewise ? warpSize : 0;
    boost::container::small_vector<std::int64_t, 4> strides;
    for (const Value source : step.sources) {
        runLength = std::min(runLength, program.values[source].form.runLength);
        strides.push_back(program.values[source].form.stride);
    }
    return runLength == 0 ? LaneForm::varying()
                          : formWith(runLength, resultStride(program, step, {strides.data(), strides.size()}));
}

} // namespace kernelpad::cpu::native
