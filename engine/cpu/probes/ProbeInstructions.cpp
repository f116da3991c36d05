#include "engine/cpu/probes/ProbeInstructions.h"

#include "engine/cpu/access/ProbedAccess.h"
#include "engine/cpu/decode/FunctionBuilder.h"
#include "engine/cpu/decode/InstructionSet.h"
#include "engine/cpu/instructions/Memory.h"

#include <algorithm>
#include <bit>

namespace kernelpad::cpu {
namespace {

void probeMemory(const Instruction &instruction, Lanes &lanes)
{
    const Warp &warp = warpOf(lanes);
    probeAddresses(warp, std::bit_cast<ProbeShape>(lanes.get<std::uint64_t>(instruction.operands[0], 0)),
                   std::bit_cast<AccessMode>(instruction.mode).space, addressesOf(instruction, warp, 1).data(),
                   warp.active);
}

// The operands are the address and the value; the mode holds the width, and the space above it.
template <class T>
void probeFlag(const Instruction &instruction, Lanes &lanes)
{
    const Warp &warp = warpOf(lanes);
    const ProbeShape shape{0, 1, static_cast<std::uint8_t>(instruction.mode), ProbeKind::Flag};
    LaneAddresses all;
    std::array<std::uint64_t, warpSize> values;
    for (unsigned lane = 0; lane < warpSize; ++lane) {
        all[lane] = lanes.get<std::uint64_t>(instruction.operands[0], lane) + instruction.offset;
        values[lane] = lanes.get<T>(instruction.operands[1], lane) & ~std::uint64_t{0} >> (64 - 8 * shape.width);
    }
    Probe probe;
    for (LaneMask rest = warp.active; rest != 0; rest &= ~probe.lanes) {
        const Region *region =
            placeProbe(warp, shape, static_cast<Space>(instruction.mode >> 8), all.data(), rest, probe);
        if (region && region->space == Space::Shared) {
            probe.stride = static_cast<std::uint32_t>(values[firstLane(rest)]);
            for (const unsigned lane : eachLane(probe.lanes))
                probe.kind = values[lane] == probe.stride ? probe.kind : ProbeKind::Store;
            tellProbes(warp, region, probe);
        } else if (region && !warp.core().probes()->storing(*region, probe, values)) {
            warp.core().grid().stop();
        }
    }
}

Probe probeOf(const Warp &warp, ProbeKind kind)
{
    return {.lanes = warp.active, .warp = static_cast<std::uint8_t>(warp.index()), .kind = kind};
}

// The mode is the kind, and the offset the stride.
void probeEvent(const Instruction &instruction, Lanes &lanes)
{
    Probe probe = probeOf(warpOf(lanes), static_cast<ProbeKind>(instruction.mode));
    probe.stride = static_cast<std::uint32_t>(instruction.offset);
    tellProbes(warpOf(lanes), nullptr, probe);
}

void probeWarpSync(const Instruction &instruction, Lanes &lanes)
{
    const Warp &warp = warpOf(lanes);
    const LaneMask *masks = lanes.row<LaneMask>(instruction.operands[0]);
    Probe probe = probeOf(warp, ProbeKind::WarpSync);
    for (LaneMask rest = warp.active; rest != 0; rest &= ~probe.lanes) {
        const LaneMask named = masks[firstLane(rest)];
        probe.lanes = 0;
        for (unsigned lane = 0; lane < warpSize; ++lane)
            probe.lanes |= LaneMask{masks[lane] == named} << lane & rest;
        probe.count = probe.lanes != warp.live();
        if (probe.lanes == (named & warp.live()))
            tellProbes(warp, nullptr, probe);
    }
}

void probeWholeWarp(const Instruction &, Lanes &lanes)
{
    if (lanes.active != allLanes)
        warpOf(lanes).core().probes()->missed();
}

void decodeFlagProbe(Decoder &decoder)
{
    const ValueType type = decoder.takeType().value_or(ValueType::B32);
    const Space space = decoder.takeSpace();
    const AddressOperand address = decoder.address(0, space);
    decoder.emit(
        {.handler = type == ValueType::B64 ? handlerOf<probeFlag<std::uint64_t>> : handlerOf<probeFlag<std::uint32_t>>,
         .sources = {address.base, decoder.source(2, type)},
         .mode = static_cast<std::uint32_t>(decoder.immediate(1).value_or(1)) | std::to_underlying(space) << 8,
         .offset = address.offset,
         .effect = Effect::Writes});
}

bool decodeProbe(Decoder &decoder)
{
    KernelBuilder &kernel = decoder.function().kernel();
    if (kernel.options().hasProbes && decoder.take("whole")) {
        decoder.emit({.handler = handlerOf<probeWholeWarp>, .effect = Effect::Reads});
        return true;
    }
    const auto found = decoder.takeOneOf({"ld", "nc", "st", "update", "atom", "ticket", "fresh", "padding", "sync",
                                          "exit", "fence", "commit", "wait", "flag"});
    if (!kernel.options().hasProbes || !found)
        return decoder.reject("it does not know this instruction");
    const auto kind = static_cast<ProbeKind>(*found);
    if (kind == ProbeKind::WarpSync) {
        decoder.emit({.handler = handlerOf<probeWarpSync>,
                      .sources = {decoder.source(0, ValueType::B32)},
                      .effect = Effect::Reads});
    } else if (kind == ProbeKind::Flag) {
        decodeFlagProbe(decoder);
    } else if (kind > ProbeKind::WarpSync) {
        decoder.emit(
            {.handler = handlerOf<probeEvent>,
             .mode = *found,
             .offset = kind == ProbeKind::Wait ? static_cast<std::int64_t>(decoder.immediate(0).value_or(0)) : 0,
             .effect = Effect::Reads});
    } else {
        const AccessMode mode{.space = decoder.takeSpace(), .count = 0};
        const ProbeShape shape{static_cast<std::uint32_t>(decoder.immediate(3).value_or(0)),
                               static_cast<std::uint16_t>(decoder.immediate(2).value_or(1)),
                               static_cast<std::uint8_t>(decoder.immediate(1).value_or(1)), kind};
        const Emission emission{.sources = {decoder.constant(std::bit_cast<std::uint64_t>(shape), ValueType::U64)},
                                .effect = Effect::Reads};
        decoder.function().add(accessNode(kernel, emission, decoder.address(0, mode.space), mode,
                                          [](std::uint32_t) -> Handler { return handlerOf<probeMemory>; }));
    }
    return true;
}

[[gnu::always_inline]] inline bool continuesStreak(const Warp &warp, ProbeShape shape, const ProbedRuns &runs)
{
    const std::uint64_t bytes = shape.reach();
    const unsigned lanes = std::bit_width(runs.lanes);
    if ((runs.lanes & (runs.lanes + 1)) != 0 || lanes > runs.length || static_cast<std::uint64_t>(runs.step) != bytes
        || bytes != std::uint64_t{shape.count} * shape.width || shape.kind > ProbeKind::Update)
        return false;
    for (Streak &streak : warp.core().probes()->streaks) {
        if (streak.next != runs.starts[0])
            continue;
        const DeviceAddress end = streak.next + lanes * bytes;
        if (end > streak.limit || (streak.next & (shape.width - 1U)) != 0
            || (shape.kind != ProbeKind::Store && !streak.allowsLoads))
            return false;
        streak.next = end;
        return true;
    }
    return false;
}

constexpr auto probeRows = std::to_array<Opcode>({{"probe", decodeProbe}});

} // namespace

bool probesWholeWarp(const Instruction &instruction)
{
    return instruction.execute == handlerOf<probeWholeWarp>;
}

bool probesMemory(const Instruction &instruction)
{
    return instruction.execute == handlerOf<probeMemory>;
}

bool probeRuns(const Instruction &instruction, const Warp &warp, ProbedRuns &runs)
{
    const auto shape = std::bit_cast<ProbeShape>(warp.get<std::uint64_t>(instruction.operands[0], 0));
    const Space space = std::bit_cast<AccessMode>(instruction.mode).space;
    if (runs.step == 0 && (runs.lanes & (runs.lanes - 1)) == 0 && runs.length == warpSize) {
        runs.step = static_cast<std::int64_t>(std::uint64_t{shape.count} * shape.width); // as in the commonest case
        runs.starts[0] -= firstLane(runs.lanes) * static_cast<std::uint64_t>(runs.step);
    }
    if (space == Space::Generic && continuesStreak(warp, shape, runs))
        return true;
    const DeviceAddress window = addresses::toGeneric(space, 0);
    const auto step = static_cast<std::uint64_t>(runs.step);
    const unsigned first = firstLane(runs.lanes);
    const std::uint64_t address =
        runs.starts[first >> std::countr_zero(runs.length)] + (first & (runs.length - 1)) * step;
    const Extent extent = space == Space::Shared ? warp.sharedExtentAt(static_cast<std::uint32_t>(address))
                                                 : warp.extentAt(window + address);
    if (!shape.fits(extent, space))
        return false;
    Probe probe;
    shape.begin(probe, warp);
    probe.lanes = runs.lanes;
    probe.sharedVariable = static_cast<std::uint16_t>(extent.region->id);
    probe.runLength = runs.length;
    probe.step = static_cast<std::uint32_t>(step);
    std::fill_n(probe.offsets.begin(), runs.starts.size(), 0);
    const std::uint64_t room = extent.readable - shape.reach();
    for (unsigned run = 0; run * runs.length < warpSize; ++run) {
        const LaneMask lanes = runs.lanes >> run * runs.length & allLanes >> (warpSize - runs.length);
        if (lanes == 0)
            continue;
        const std::uint64_t start = window + runs.starts[run] - extent.start;
        if (start + firstLane(lanes) * step > room || start + (std::bit_width(lanes) - 1U) * step > room
            || ((start | step) & (shape.width - 1U)) != 0)
            return false;
        probe.offsets[run] = static_cast<std::uint32_t>(start);
    }
    tellProbes(warp, extent.region, probe);
    return true;
}

OpcodeTable probeOpcodes()
{
    return probeRows;
}

} // namespace kernelpad::cpu
