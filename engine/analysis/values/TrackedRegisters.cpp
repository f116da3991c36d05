// Undefined values in the statements that compute and move registers.

#include "engine/analysis/values/ValueTracker.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace kernelpad::analysis {
namespace {

std::optional<Bits> valueIn(const cpu::FrameView &frame, const ptx::Argument *operand, unsigned lane)
{
    return !operand ? std::nullopt : operand->name.empty() ? operand->bits : frame.registerValue(operand->name, lane);
}

// In the fragments of mma.m16n8, four neighbouring lanes hold a row of A and of D, or a column of B.
bool isInQuad(LaneMask lanes, unsigned quad)
{
    return (lanes >> 4 * quad & 15) != 0;
}

} // namespace

Undefined ValueTracker::bitwise(cpu::WarpView warp, const Call &call, const cpu::Site &site, LaneMask lanes)
{
    const FlowStep &step = call.stepAt(site);
    Undefined any;
    for (const ValueSlot source : step.sources) {
        const Undefined &value = call.slots[source];
        any.origin = (any.lanes == 0 && (value.lanes & lanes) != 0) ? value.origin : any.origin;
        any.lanes |= value.lanes & lanes;
    }
    if (any.lanes == 0)
        return any;
    if (step.sources.size() == 1)
        return call.slots[step.sources[0]].changed([&](Bits bits) { return step.bits.undefinedResult({bits}, {}); });

    std::uint32_t origin = 0;
    Undefined result = Undefined::of(any.lanes, any.origin, [&](unsigned lane) {
        BitFlow::Sources undefined{};
        BitFlow::Sources values{};
        for (std::size_t source = 0; source < step.sources.size(); ++source)
            undefined[source] = call.slots[step.sources[source]].bitsIn(lane);
        for (const ptx::Argument *operand : step.deciding) {
            const std::optional<Bits> value = valueIn(warp.frame(), operand, lane);
            if (!value)
                return step.bits.kind == BitFlow::Kind::Select && undefined[2] == 0 ? undefined[0] & undefined[1]
                                                                                    : allBits;
            values[static_cast<std::size_t>(operand - &site.statement->arguments[1])] = *value;
        }
        // Of several origins, the first that reaches the result.
        for (std::size_t source = 0; origin == 0 && source < step.sources.size(); ++source) {
            BitFlow::Sources alone{};
            alone[source] = undefined[source];
            origin = step.bits.undefinedResult(alone, values) != 0 ? call.slots[step.sources[source]].origin : 0;
        }
        return step.bits.undefinedResult(undefined, values);
    });
    result.origin = origin != 0 ? origin : any.origin;
    return result;
}

// Each result takes after its own accumulator, and after the rows of A and the columns of B that it is made of. Where
// the layout is the hardware's affair, a factor counts once one of its registers is undefined in every lane.
void ValueTracker::multiplyMatrices(Call &call, const cpu::Site &site, LaneMask lanes) const
{
    const FlowStep &step = call.stepAt(site);
    const ptx::Statement &statement = *site.statement;
    const auto slotAt = [&](std::size_t source) { return call.slots[step.sources[source]].in(lanes); };
    const std::size_t count = step.results.size();
    const bool hasAccumulator = statement.arguments.size() >= 4 && statement.arguments[3].elements.size() == count;
    const std::size_t left = hasAccumulator ? statement.arguments[1].elements.size() : 0;
    const std::size_t factors = hasAccumulator ? left + statement.arguments[2].elements.size() : step.sources.size();
    const bool isLaidOut = hasAccumulator && statement.opcode == "mma" && statement.arguments.size() == 4
        && std::ranges::any_of(statement.modifiers, [](std::string_view each) { return each.starts_with("m16n8"); });

    std::vector<Undefined> results(count);
    for (std::size_t source = 0; source < factors; ++source) {
        const Undefined factor = slotAt(source);
        if (!isLaidOut && factor.lanes != lanes)
            m_log.lose(factor);
        for (std::size_t result = 0; factor.lanes != 0 && result < count; ++result) {
            results[result].include(Undefined::of(lanes, factor.origin, [&](unsigned lane) {
                if (!isLaidOut)
                    return factor.lanes == lanes ? allBits : 0;
                if (source < left)
                    return source % 2 == 2 * result / count && isInQuad(factor.lanes, lane / 4) ? allBits : 0;
                const auto inColumn = [&](std::size_t odd) {
                    return isInQuad(factor.lanes, 2 * (lane % 4) + static_cast<unsigned>(odd));
                };
                if (count == 2) // pairs of halves
                    return (inColumn(0) ? lowBits(16) : 0) | (inColumn(1) ? lowBits(16) << 16 : 0);
                return inColumn(result % 2) ? allBits : 0;
            }));
        }
    }
    for (std::size_t result = 0; hasAccumulator && result < count; ++result)
        results[result].include(slotAt(factors + result));
    for (std::size_t result = 0; result < count; ++result)
        call.set(step.results[result], lanes, results[result]);
}

void ValueTracker::accumulate(cpu::WarpView warp, Call &call, const FlowStep &step, LaneMask lanes) const
{
    for (const ValueSlot source : step.sources)
        m_log.lose(call.slots[source].in(lanes));
    if (lanes != 0 && valueIn(warp.frame(), step.deciding.front(), firstLane(lanes)).value_or(0) == 0)
        for (const ValueSlot result : step.results)
            call.set(result, lanes, {});
}

void ValueTracker::moveParameter(Call &call, const FlowStep &step, LaneMask lanes) const
{
    const bool isRead = step.rule == FlowStep::Rule::ReadParameter;
    const std::size_t elements = isRead ? step.results.size() : step.sources.size();
    const auto bytes = static_cast<std::uint32_t>(step.parameter.count / elements);
    for (std::uint32_t element = 0; element < elements; ++element) {
        const ValueSlot first = step.parameter.first + element * bytes;
        if (!isRead) {
            for (std::uint32_t byte = 0; byte < bytes; ++byte)
                call.set(first + byte, lanes, call.slots[step.sources[element]].part(8 * byte, 8));
            continue;
        }
        Undefined value;
        for (std::uint32_t byte = 0; byte < bytes; ++byte)
            value.include(call.slots[first + byte].placed(8 * byte, 8));
        call.set(step.results[element], lanes,
                 value.changed([&](Bits bits) { return extendedBits(bits, 8 * bytes, step.isSigned); }));
    }
}

void ValueTracker::step(cpu::WarpView warp, Call &call, const cpu::Site &site, LaneMask lanes)
{
    using Rule = FlowStep::Rule;
    const FlowStep &step = call.stepAt(site);
    Undefined value;
    switch (step.rule) {
    case Rule::ReadParameter:
    case Rule::WriteParameter: return moveParameter(call, step, lanes);
    case Rule::Matrix: return multiplyMatrices(call, site, lanes);
    case Rule::Accumulate: return accumulate(warp, call, step, lanes);
    case Rule::Call:
        for (std::uint32_t byte = 0; byte < step.parameter.count; ++byte)
            call.set(step.parameter.first + byte, lanes, {});
        return;
    case Rule::Shuffle: {
        Undefined &offer = m_offers[{warp.block().slot(), warp.index()}];
        value = call.slots[step.sources[0]].in(lanes);
        value.include(offer.in(~lanes));
        offer = std::exchange(value, call.slots[step.sources[1]].whole());
        break;
    }
    case Rule::Bitwise:
        value = bitwise(warp, call, site, lanes);
        // A library's exclusive scan takes a thread's own term away from the inclusive one, which leaves no trace of
        // it.
        if (value.lanes != 0 && site.isLibrary && site.statement->opcode == "sub"
            && step.bits.kind == BitFlow::Kind::Sum) {
            const LaneMask cancelled = call.slots[step.sources[0]].lanes & call.slots[step.sources[1]].lanes;
            m_log.lose(value.in(cancelled));
            value.lanes &= ~cancelled;
        }
        break;
    case Rule::Pack:
        for (unsigned part = 0; part < step.sources.size(); ++part)
            value.include(call.slots[step.sources[part]].in(lanes).placed(part * step.partBits, step.partBits));
        break;
    case Rule::Unpack:
        value = call.slots[step.sources[0]];
        for (unsigned part = 0; part < step.results.size(); ++part)
            call.set(step.results[part], lanes, value.part(part * step.partBits, step.partBits));
        return;
    case Rule::Any:
        for (const ValueSlot source : step.sources)
            if ((call.slots[source].lanes & lanes) != 0)
                value.include(call.slots[source].whole().in(lanes));
        break;
    case Rule::Reduce:
    case Rule::Ballot:
        if (const Undefined &source = call.slots[step.sources[0]]; (source.lanes & lanes) != 0) {
            value = Undefined::of(lanes, source.origin, [&](unsigned lane) {
                const Bits inGroup =
                    source.lanes & lanes & valueIn(warp.frame(), step.deciding[0], lane).value_or(allBits);
                return step.rule == Rule::Reduce && inGroup != 0 ? allBits : inGroup;
            });
        }
        break;
    case Rule::CountsBlock:
        m_log.use(warp, site, call.slots[step.sources.back()].in(lanes), cause::UndefinedValue::Use::Branch);
        break;
    case Rule::Defined: break;
    }
    if (step.isArithmetic)
        value.origin = UndefinedLog::asPadding(value.origin, false);
    for (const ValueSlot result : step.results)
        call.set(result, lanes, value);
}

} // namespace kernelpad::analysis
