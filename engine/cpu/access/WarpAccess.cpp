#include "engine/cpu/access/WarpAccess.h"

#include "engine/cpu/access/ProbedAccess.h"
#include "engine/cpu/execute/Block.h"
#include "engine/cpu/execute/Core.h"

#include <bit>
#include <cstring>
#include <utility>

namespace kernelpad::cpu {
namespace {

// Gives `work` the width as a constant, so that each lane's copy is one move.
template <class Work>
void withWidth(unsigned width, Work work)
{
    switch (width) {
    case 1: return work(std::integral_constant<unsigned, 1>());
    case 2: return work(std::integral_constant<unsigned, 2>());
    case 4: return work(std::integral_constant<unsigned, 4>());
    case 8: return work(std::integral_constant<unsigned, 8>());
    case 16: return work(std::integral_constant<unsigned, 16>());
    default: return work(width);
    }
}

AccessMode modeOf(const Instruction &instruction)
{
    return std::bit_cast<AccessMode>(instruction.mode);
}

// What makes an address of some space generic.
struct Window {
    DeviceAddress start;
    DeviceAddress keptBits;

    explicit Window(Space space)
        : start(addresses::toGeneric(space, 0))
        , keptBits(start != 0 ? 0xffffffff : ~DeviceAddress{0})
    {
    }

    DeviceAddress operator()(std::uint64_t address) const { return start + (address & keptBits); }
};

RegionLanes partIn(const Extent &extent, LaneMask lanes)
{
    return {extent.region, lanes, static_cast<std::uint32_t>(extent.laneStride), extent.data};
}

constexpr auto laneBits = [] {
    std::array<std::uint64_t, warpSize> bits{};
    for (unsigned lane = 0; lane < warpSize; ++lane)
        bits[lane] = std::uint64_t{1} << lane;
    return bits;
}();

// Without a branch for any lane. False unless all are aligned and inside `extent`, of which `size` bytes may be used.
[[KP_VECTORISED]] bool placeTogether(const LaneAccess &access, const Extent &extent, std::uint64_t size,
                                     Targets &targets)
{
    const Window window(access.space);
    const std::uint64_t width = access.width;
    const std::uint64_t *__restrict addresses = access.addresses;
    const std::uint64_t start = extent.start;
    const std::uint64_t faultBits = std::uint64_t{1} << 63 | (width - 1);
    std::uint64_t good = 0;
    std::uint64_t following = 0;
    std::uint64_t repeating = 0;
#pragma GCC ivdep
    for (std::size_t lane = 0; lane < warpSize; ++lane) {
        const std::uint64_t offset = window(addresses[lane]) - start;
        targets.offsets[lane] = static_cast<std::int64_t>(offset);
        const std::uint64_t room = (size & ~(width - 1)) - width - offset;
        good |= laneBits[lane] & -std::uint64_t{((offset | room) & faultBits) == 0};
    }
    // Lanes 1 to 31 do not fill whole vectors, but two halves that overlap do.
    for (const std::size_t first : {1U, warpSize / 2}) {
        for (std::size_t lane = first; lane < first + warpSize / 2; ++lane) {
            const std::uint64_t step = addresses[lane] - addresses[lane - 1];
            following |= laneBits[lane] & -std::uint64_t{step == width};
            repeating |= laneBits[lane] & -std::uint64_t{step == 0};
        }
    }
    if ((access.lanes & ~good) != 0 || (start & (width - 1)) != 0)
        return false;
    const LaneMask afterAnother = extent.laneStride == 0 ? access.lanes & access.lanes << 1 : 0;
    targets.following = following & afterAnother;
    targets.repeating = repeating & afterAnother;
    targets.regions.push_back(partIn(extent, access.lanes));
    return true;
}

// In runs of lanes that are near each other.
void reachLanes(const Warp &warp, const LaneAccess &access, bool isWrite)
{
    constexpr std::uint64_t widestRun = 1024;
    DeviceAddress start = access.addresses[firstLane(access.lanes)];
    std::uint64_t furthest = 0;
    for (const unsigned lane : eachLane(access.lanes)) {
        if (access.addresses[lane] - start >= widestRun)
            warp.reach(std::exchange(start, access.addresses[lane]), std::exchange(furthest, 0) + access.width,
                       isWrite);
        furthest = std::max(furthest, access.addresses[lane] - start);
    }
    warp.reach(start, furthest + access.width, isWrite);
}

} // namespace

[[KP_VECTORISED]] LaneAddresses addressesOf(const Instruction &instruction, const Lanes &lanes,
                                            std::size_t valueOperands)
{
    const AccessMode mode = modeOf(instruction);
    const std::uint64_t *base = lanes.row<std::uint64_t>(instruction.operands[valueOperands]);
    const std::uint32_t *index = lanes.row<std::uint32_t>(instruction.operands[valueOperands + 1]);
    const std::int64_t offset = instruction.offset;
    const std::uint32_t scale = mode.scale;
    LaneAddresses all;
    if (mode.form == AddressForm::Row) {
        for (unsigned lane = 0; lane < warpSize; ++lane)
            all[lane] = base[lane] + offset;
        return all;
    }
    // Vectors multiply only 32 bits by 32, so a signed index is moved into the unsigned range.
    const std::uint32_t bias = mode.form == AddressForm::SignedIndex ? 0x80000000 : 0;
    const std::uint64_t origin = base[0] + offset - std::uint64_t{bias} * scale;
    for (unsigned lane = 0; lane < warpSize; ++lane)
        all[lane] = origin + std::uint64_t{index[lane] ^ bias} * scale;
    return all;
}

WarpAccess::WarpAccess(const Instruction &instruction, Warp &warp, const LaneAccess &access, AccessKind kind,
                       unsigned elementBytes)
    : m_instruction(instruction)
    , m_warp(warp)
    , m_kind(kind)
    , m_width(access.width)
{
    if (access.lanes == 0)
        return;
    if (!warp.observers().empty() && Window(access.space).start == 0 && warp.core().grid().reaching())
        reachLanes(warp, access, kind != AccessKind::Load);
    const Extent extent = warp.extentAt(Window(access.space)(access.addresses[firstLane(access.lanes)]));
    if (!placeTogether(access, extent, kind == AccessKind::Load ? extent.readable : extent.writable, m_targets))
        placeEach(access, elementBytes);
    m_lanes = access.lanes & ~m_faulted;
}

WarpAccess::WarpAccess(const Instruction &instruction, Warp &warp, LaneMask lanes, const LaneAddresses &all,
                       AccessKind kind)
    : WarpAccess(instruction, warp, {modeOf(instruction).space, modeOf(instruction).width(), lanes, all.data()}, kind,
                 modeOf(instruction).elementBytes())
{
    ordering = modeOf(instruction).ordering;
    scope = modeOf(instruction).scope;
}

void WarpAccess::placeEach(const LaneAccess &access, unsigned elementBytes)
{
    const Window window(access.space);
    LaneMask misaligned = 0;
    for (const unsigned lane : eachLane(access.lanes)) {
        const DeviceAddress address = window(access.addresses[lane]);
        if (m_kind != AccessKind::Load && !m_warp.core().grid().isConcurrent())
            m_warp.core().grid().memory().unshare(address);
        const Extent extent = m_warp.extentAt(address);
        const std::uint64_t size = m_kind == AccessKind::Load ? extent.readable : extent.writable;
        const std::uint64_t offset = address - extent.start;
        // An optimised build keeps a local array in registers or aligns it for its accesses, and a -G build does
        // neither.
        const bool isAligned =
            (address & (m_width - 1)) == 0 || (extent.laneStride != 0 && m_warp.core().grid().module().isDebug);
        const bool isGood = isAligned && offset < size && m_width <= size - offset;
        m_targets.offsets[lane] = static_cast<std::int64_t>(offset);
        m_faulted |= LaneMask{!isGood} << lane;
        misaligned |= LaneMask{offset < size && !isAligned} << lane;

        auto part = std::ranges::find(m_targets.regions, extent.region, &RegionLanes::region);
        if (part == m_targets.regions.end())
            part = m_targets.regions.insert(part, partIn(extent, 0));
        part->lanes |= LaneMask{1} << lane;
    }
    reportFaults(access, misaligned, elementBytes);
}

void WarpAccess::reportFaults(const LaneAccess &access, LaneMask misaligned, unsigned elementBytes) const
{
    for (LaneMask rest = m_faulted; rest != 0;) {
        const unsigned first = firstLane(rest);
        const Region *region = m_targets.regionOf(first);
        const bool isMisaligned = hasLane(misaligned, first);
        LaneMask alike = 0;
        for (const unsigned lane : eachLane(rest & (isMisaligned ? misaligned : ~misaligned)))
            alike |= LaneMask{m_targets.regionOf(lane) == region} << lane;
        rest &= ~alike;

        const Path path{&m_instruction, &m_warp.frame(), alike};
        if (!region) {
            m_warp.block().report(m_warp, path, cause::InvalidAddress{m_kind, access.addresses[first]});
            continue;
        }
        const std::string &name = region->label.name;
        const std::uint64_t typed = region->label.element.size;
        const std::int64_t offset = m_targets.offsets[first];
        const auto size = static_cast<std::int64_t>(region->size);
        const cause::Access facts{
            m_kind, memoryOf(*region), m_width, offset, region->size, typed != 0 ? typed : elementBytes, typed != 0};
        if (region->peer && m_warp.extentAt(region->address).data == nullptr) {
            using enum cause::AbsentBlock::Reason;
            const bool exists = *region->peer < m_warp.core().grid().clusters().size();
            m_warp.block().report(
                m_warp, path, cause::AbsentBlock{exists ? HasExited : NoSuchRank, m_kind, name, *region->peer}, name);
            continue;
        }
        if (!isMisaligned && offset >= 0 && offset + m_width <= size) {
            m_warp.block().report(m_warp, path, cause::ReadOnlyWrite{facts, name}, name);
            continue;
        }
        const auto arrayStart = static_cast<std::uint32_t>(region->address % 16);
        Finding *finding = m_warp.block().report(
            m_warp, path, isMisaligned ? FindingCause(cause::Misaligned{facts, arrayStart}) : cause::OutOfBounds{facts},
            name);
        if (finding && !name.empty()) {
            const auto step = static_cast<std::int64_t>(facts.elementBytes);
            finding->element = {name,
                                (offset < 0         ? offset - step + 1
                                     : isMisaligned ? offset
                                                    : std::max(offset, size))
                                    / step};
        }
    }
}

// Calls move(data, packedOffset, bytes) for the lanes that did not fault, in order.
template <class Move>
void WarpAccess::forEachPlace(Move move) const
{
    withWidth(m_width, [&](auto width) {
        if (m_targets.following == allLanes << 1)
            return move(m_targets.dataOf(0), 0, warpSize * width);
        for (const RegionLanes part : m_targets.regions) {
            const auto moveLane = [&](std::size_t lane) {
                move(part.data + lane * part.laneStride + m_targets.offsets[lane], lane * width, width);
            };
            if ((part.lanes & m_lanes) == allLanes) {
#pragma GCC unroll 8
                for (std::size_t lane = 0; lane < warpSize; ++lane)
                    moveLane(lane);
            } else {
                for (const unsigned lane : eachLane(part.lanes & m_lanes))
                    moveLane(lane);
            }
        }
    });
}

void WarpAccess::load(void *values) const
{
    auto *packed = static_cast<std::byte *>(values);
    forEachPlace([packed](std::byte *data, std::size_t at, auto bytes) { std::memcpy(packed + at, data, bytes); });
    for (const unsigned lane : eachLane(m_faulted))
        std::memset(packed + lane * m_width, 0, m_width);
    announce(nullptr, nullptr);
}

void WarpAccess::store(const void *values) const
{
    Values previous;
    forEachPlace([&previous, values](std::byte *data, std::size_t at, auto bytes) {
        std::memcpy(previous.data() + at, data, bytes);
        std::memcpy(data, static_cast<const std::byte *>(values) + at, bytes);
    });
    announce(values, previous.data());
}

void WarpAccess::announce(const void *values, const void *previous) const
{
    for (Observer *observer : m_warp.observers()) {
        observer->accessed(WarpView(m_warp),
                           {m_warp.siteOf(m_instruction), m_kind, ordering, scope, isAsync, m_width, m_lanes, m_faulted,
                            m_targets, static_cast<const std::byte *>(values),
                            static_cast<const std::byte *>(previous)});
    }
}

[[KP_VECTORISED]] void announceHalves(const Instruction &instruction, Warp &warp, const Halves &halves,
                                      const std::byte *values, const std::byte *previous)
{
    constexpr unsigned half = warpSize / 2;
    const AccessMode mode = modeOf(instruction);
    const std::int64_t step = halves.step;
    const std::int64_t first = halves.data[0] - halves.extent.data;
    const std::int64_t second = halves.data[1] - halves.extent.data;
    Targets targets;
    for (std::int64_t lane = 0, distance = 0; lane < half; ++lane, distance += step) {
        targets.offsets[lane] = first + distance;
        targets.offsets[half + lane] = second + distance;
    }
    targets.regions.push_back(partIn(halves.extent, allLanes));
    const LaneMask gap = LaneMask{second != first + half * step} << half;
    (step == 0 ? targets.repeating : targets.following) = allLanes << 1 & ~gap;

    const AccessKind kind = values ? AccessKind::Store : AccessKind::Load;
    const MemoryEvent event{warp.siteOf(instruction),
                            kind,
                            mode.ordering,
                            mode.scope,
                            false,
                            mode.width(),
                            allLanes,
                            0,
                            targets,
                            values,
                            previous};
    for (Observer *observer : warp.observers())
        observer->accessed(WarpView(warp), event);
}

std::uint64_t hashOfPoll(LaneMask lanes, const LaneAddresses &addresses, const void *values, unsigned width)
{
    std::uint64_t hash = lanes;
    for (const unsigned lane : {firstLane(lanes), warpSize - 1 - std::countl_zero(lanes)}) {
        std::uint64_t value = 0;
        std::memcpy(&value, static_cast<const std::byte *>(values) + lane * width, std::min(width, 8U));
        hash = (hash * 0x9e3779b97f4a7c15 + addresses[lane]) * 0x9e3779b97f4a7c15 + value;
    }
    return hash;
}

void loadLanes(const Instruction &instruction, Lanes &lanes, const LaneAccess &access, void *values)
{
    if (const Warp &warp = warpOf(lanes); warp.core().probes()) {
        const std::string_view opcode = warp.siteOf(instruction).statement->opcode;
        probeAccess(warp, access, opcode == "tex" || opcode == "tld4" ? ProbeKind::ReadOnlyLoad : ProbeKind::Load);
    }
    WarpAccess(instruction, warpOf(lanes), access, AccessKind::Load, access.width).load(values);
}

void storeLanes(const Instruction &instruction, Lanes &lanes, const LaneAccess &access, const void *values)
{
    probeAccess(warpOf(lanes), access, ProbeKind::Store);
    WarpAccess(instruction, warpOf(lanes), access, AccessKind::Store, access.width).store(values);
}

} // namespace kernelpad::cpu
