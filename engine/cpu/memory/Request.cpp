#include "engine/cpu/memory/Request.h"

#include "engine/base/Text.h"
#include "engine/cpu/execute/Block.h"

#include <bit>
#include <cstring>
#include <fmt/format.h>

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

struct Fault {
    std::string_view verb;
    LaneTarget target;
    DeviceAddress address;
    unsigned width;
    std::int64_t elementBytes;

    // The element that holds the first byte at or after `from`.
    ElementId elementAt(std::int64_t from) const
    {
        return {target.region->label.name, (from - (from < 0 ? elementBytes - 1 : 0)) / elementBytes};
    }
};

std::string nameOfMemory(const Region &region)
{
    if (!region.label.name.empty())
        return region.label.name;
    if (region.space == Space::Local)
        return "its local arrays";
    if (region.space == Space::Param)
        return "the kernel's parameters";
    return region.isDynamic && region.space == Space::Global ? "a block from malloc()" : "an allocation";
}

void wordMisaligned(const Fault &fault, Finding &finding)
{
    const Region &region = *fault.target.region;
    std::string place = fmt::format("byte {} of {}", fault.target.offset, nameOfMemory(region));
    if (!region.label.name.empty()) {
        finding.element = fault.elementAt(fault.target.offset);
        if (region.label.element.size != 0 && fault.target.offset % fault.elementBytes == 0)
            place = fmt::format("{}[{}], byte {}", region.label.name, finding.element->index, fault.target.offset);
    }
    finding.message =
        fmt::format("{} {} bytes at {}, which is not a multiple of {}", fault.verb, fault.width, place, fault.width);
    finding.advice = "A value must start at a multiple of its size. Before casting a pointer to a wider type such as "
                     "float4, make its offset a multiple of that type, and treat the other elements one by one.";
}

void wordWildAccess(const Fault &fault, Finding &finding)
{
    constexpr DeviceAddress nearNull = std::uint64_t{1} << 32;
    if (fault.address + nearNull < 2 * nearNull) {
        finding.message = fmt::format("{} through a null pointer", fault.verb);
        finding.advice = "Give this pointer a buffer, or test it before using it.";
        return;
    }
    finding.message = fmt::format("{} at address {:#x}, which is in no array", fault.verb, fault.address);
    finding.advice =
        "The index is far too large, or the pointer was never set, was freed, or points to a local variable "
        "of a function that has returned.";
}

void wordOutOfBounds(const Fault &fault, Finding &finding)
{
    const Region &region = *fault.target.region;
    const std::int64_t offset = fault.target.offset;
    const auto size = static_cast<std::int64_t>(region.size);
    if (offset >= 0 && offset + fault.width <= size) {
        finding.message = fmt::format("{} {}, which a kernel can only read", fault.verb, nameOfMemory(region));
        finding.advice = "Keep values that the kernel changes in a buffer or a __device__ variable.";
        return;
    }
    finding.advice = offset < 0 ? "Guard the access, so that the index is never negative."
                                : "Guard the access, as in if (i < n), or make the array as large as the indices need.";
    if (region.label.name.empty()) {
        finding.message = fmt::format("{} {} at offset {} of {}, of {}", fault.verb, byteCount(fault.width), offset,
                                      nameOfMemory(region), byteCount(region.size));
        return;
    }
    finding.element = fault.elementAt(offset < 0 ? offset : std::max(offset, size));
    finding.message = fmt::format("{0} {1}[{2}], but {1} has {3}", fault.verb, region.label.name,
                                  finding.element->index, counted(size / fault.elementBytes, "element"));
    if (region.isDynamic) {
        finding.message += fmt::format(", in the launch's {} of dynamic shared memory", byteCount(region.size));
        if (offset >= 0)
            finding.advice =
                "The launch gives dynamic shared memory in bytes: the number of elements times their size.";
    }
}

} // namespace

LaneAddresses addressesOf(const Instruction &instruction, const Lanes &lanes, std::size_t valueOperands)
{
    const auto mode = std::bit_cast<AccessMode>(instruction.mode);
    const std::uint64_t *base = lanes.row<std::uint64_t>(instruction.operands[valueOperands]);
    const std::uint32_t *index = lanes.row<std::uint32_t>(instruction.operands[valueOperands + 1]);
    const std::uint64_t signBit = mode.form == AddressForm::SignedIndex ? 0x80000000 : 0;
    LaneAddresses all;
    for (unsigned lane = 0; lane < warpSize; ++lane)
        all[lane] = base[lane] + ((index[lane] ^ signBit) - signBit) * mode.scale + instruction.offset;
    return all;
}

Request::Request(const Instruction &instruction, Warp &warp, const LaneAccess &access, AccessKind kind,
                 unsigned elementBytes)
    : m_instruction(instruction)
    , m_warp(warp)
    , m_kind(kind)
    , m_width(access.width)
{
    const bool isWindow = access.space == Space::Shared || access.space == Space::Local;
    const DeviceAddress window = addresses::toGeneric(access.space, 0);
    const DeviceAddress kept = isWindow ? 0xffffffff : ~DeviceAddress{0};
    Extent extent;
    std::uint64_t size = 0;
    LaneMask misaligned = 0;
    for (const unsigned lane : eachLane(access.lanes)) {
        const DeviceAddress address = window + (access.addresses[lane] & kept);
        if (address - extent.start >= size) {
            extent = warp.extentAt(address);
            size = kind == AccessKind::Load ? extent.readable : extent.writable;
        }
        const std::uint64_t offset = address - extent.start;
        const bool isInside = offset < size && m_width <= size - offset;
        const bool isGood = isInside && (offset & (m_width - 1)) == 0;
        m_targets[lane] = {extent.region, static_cast<std::int64_t>(offset),
                           isGood ? extent.data + lane * extent.laneStride + offset : nullptr};
        if (!isGood) [[unlikely]] {
            m_faulted |= LaneMask{1} << lane;
            misaligned |= LaneMask{offset < size && (offset & (m_width - 1)) != 0} << lane;
        }
    }
    m_lanes = access.lanes & ~m_faulted;
    if (m_faulted != 0) [[unlikely]]
        reportFaults(access, misaligned, elementBytes);
}

void Request::reportFaults(const LaneAccess &access, LaneMask misaligned, unsigned elementBytes) const
{
    for (LaneMask rest = m_faulted; rest != 0;) {
        const unsigned first = firstLane(rest);
        const Region *region = m_targets[first].region;
        const bool isMisaligned = hasLane(misaligned, first);
        LaneMask alike = 0;
        for (const unsigned lane : eachLane(rest & (isMisaligned ? misaligned : ~misaligned)))
            alike |= LaneMask{m_targets[lane].region == region} << lane;
        rest &= ~alike;

        const std::uint64_t typed = region ? region->label.element.size : 0;
        const Fault fault{m_kind == AccessKind::Load        ? "read"
                              : m_kind == AccessKind::Store ? "wrote"
                                                            : "updated",
                          m_targets[first], access.addresses[first], m_width,
                          static_cast<std::int64_t>(typed != 0 ? typed : elementBytes)};
        const auto word = isMisaligned ? wordMisaligned : region ? wordOutOfBounds : wordWildAccess;
        m_warp.block().report(m_warp, {&m_instruction, &m_warp.frame(), alike},
                              isMisaligned ? FindingKind::Misaligned : FindingKind::OutOfBounds,
                              region ? region->label.name : "", [&](Finding &finding) { word(fault, finding); });
    }
}

void Request::load(void *values) const
{
    auto *bytes = static_cast<std::byte *>(values);
    withWidth(m_width, [&](auto width) {
        for (const unsigned lane : eachLane(m_lanes))
            std::memcpy(bytes + lane * width, m_targets[lane].data, width);
    });
    for (const unsigned lane : eachLane(m_faulted))
        std::memset(bytes + lane * m_width, 0, m_width);
    announce(values, nullptr);
}

void Request::store(const void *values) const
{
    Values previous;
    withWidth(m_width, [&](auto width) {
        for (const unsigned lane : eachLane(m_lanes)) {
            std::memcpy(previous.data() + lane * width, m_targets[lane].data, width);
            std::memcpy(m_targets[lane].data, static_cast<const std::byte *>(values) + lane * width, width);
        }
    });
    announce(values, previous.data());
}

void Request::announce(const void *values, const void *previous) const
{
    for (Observer *observer : m_warp.observers()) {
        observer->accessed(WarpView(m_warp),
                           {m_warp.siteOf(m_instruction), m_kind, ordering, scope, isAsync, m_width, m_lanes, m_faulted,
                            m_targets, static_cast<const std::byte *>(values),
                            static_cast<const std::byte *>(previous)});
    }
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
    Request(instruction, warpOf(lanes), access, AccessKind::Load, access.width).load(values);
}

void storeLanes(const Instruction &instruction, Lanes &lanes, const LaneAccess &access, const void *values)
{
    Request(instruction, warpOf(lanes), access, AccessKind::Store, access.width).store(values);
}

} // namespace kernelpad::cpu
