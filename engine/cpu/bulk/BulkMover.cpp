#include "engine/cpu/bulk/BulkMover.h"

#include "engine/cpu/arithmetic/Steps.h"
#include "engine/cpu/execute/Core.h"
#include "engine/cpu/instructions/Async.h"
#include "engine/cpu/instructions/Memory.h"

#include <cstring>

namespace kernelpad::cpu {
namespace {

// The end of a row of a tensor may fall inside a chunk.
unsigned widthOfPiece(std::size_t bytesLeft)
{
    return static_cast<unsigned>(std::bit_floor(std::min<std::size_t>(bytesLeft, BulkMover::chunkBytes)));
}

} // namespace

std::byte *BulkMover::unobservedPlace(DeviceAddress address, std::size_t bytes, AccessKind kind) const
{
    return m_warp.observers().empty() && address % chunkBytes == 0 ? placeOf(address, bytes, kind) : nullptr;
}

std::byte *BulkMover::placeOf(DeviceAddress address, std::size_t bytes, AccessKind kind) const
{
    if (!m_warp.observers().empty())
        m_warp.reach(address, bytes, kind != AccessKind::Load);
    const Extent extent = m_warp.extentAt(address);
    const std::uint64_t size = kind == AccessKind::Load ? extent.readable : extent.writable;
    const std::uint64_t offset = address - extent.start;
    return extent.laneStride == 0 && offset < size && bytes <= size - offset ? extent.data + offset : nullptr;
}

WarpAccess BulkMover::request(DeviceAddress address, unsigned width, AccessKind kind)
{
    m_addresses[m_lane] = address;
    WarpAccess access(m_instruction, m_warp, {Space::Generic, width, LaneMask{1} << m_lane, m_addresses.data()}, kind,
                      std::min(width, 4U));
    access.isAsync = isAsync && kind != AccessKind::Atomic;
    access.ordering = kind == AccessKind::Atomic ? Ordering::Relaxed : Ordering::Weak;
    return access;
}

bool BulkMover::read(DeviceAddress from, std::span<std::byte> bytes)
{
    if (const std::byte *data = unobservedPlace(from, bytes.size(), AccessKind::Load)) {
        std::memcpy(bytes.data(), data, bytes.size());
        return true;
    }
    for (std::size_t at = 0; at < bytes.size();) {
        const unsigned width = widthOfPiece(bytes.size() - at);
        const WarpAccess access = request(from + at, width, AccessKind::Load);
        access.load(m_values.data());
        if (access.lanes() == 0)
            return false;
        std::memcpy(&bytes[at], &m_values[m_lane * width], width);
        at += width;
    }
    return true;
}

bool BulkMover::write(DeviceAddress to, std::span<const std::byte> bytes, const Reduction &reduction)
{
    if (reduction.update)
        return reduce(to, bytes, reduction);
    if (std::byte *data = unobservedPlace(to, bytes.size(), AccessKind::Store)) {
        std::memcpy(data, bytes.data(), bytes.size());
        return true;
    }
    for (std::size_t at = 0; at < bytes.size();) {
        const unsigned width = widthOfPiece(bytes.size() - at);
        std::memcpy(&m_values[m_lane * width], &bytes[at], width);
        const WarpAccess access = request(to + at, width, AccessKind::Store);
        access.store(m_values.data());
        if (access.lanes() == 0)
            return false;
        at += width;
    }
    return true;
}

bool BulkMover::reduce(DeviceAddress to, std::span<const std::byte> bytes, const Reduction &reduction)
{
    WarpAccess::Values previous;
    for (std::size_t at = 0; at < bytes.size();) {
        const unsigned width = widthOfPiece(bytes.size() - at);
        const WarpAccess access = request(to + at, width, AccessKind::Atomic);
        if (access.lanes() == 0)
            return false;
        std::byte *data = access.targets().dataOf(m_lane);
        const bool isContended =
            access.targets().regionOf(m_lane)->space == Space::Global && m_warp.core().grid().isConcurrent();
        for (unsigned within = 0; within < width; within += reduction.elementBytes) {
            const std::uint64_t old =
                reduction.update(data + within, &bytes[at + within], reduction.flushes, isContended);
            std::memcpy(&previous[m_lane * width + within], &old, reduction.elementBytes);
        }
        if (!m_warp.observers().empty()) {
            std::memcpy(&m_values[m_lane * width], data, width);
            access.announce(m_values.data(), previous.data());
        }
        at += width;
    }
    return true;
}

void BulkMover::copyPadding(DeviceAddress to, DeviceAddress from, std::size_t bytes, const Reduction &reduction) const
{
    std::byte *target = placeOf(to, bytes, AccessKind::Store);
    const std::byte *source = placeOf(from, bytes, AccessKind::Load);
    if (!target || !source)
        return;
    if (!reduction.update)
        std::memcpy(target, source, bytes);
    for (std::size_t at = 0; reduction.update && at < bytes; at += reduction.elementBytes)
        reduction.update(target + at, source + at, reduction.flushes, m_warp.core().grid().isConcurrent());
}

std::optional<BulkSettings> takeBulkSettings(Decoder &decoder)
{
    takeCacheHints(decoder);
    decoder.take("cta_group::1");
    decoder.take("noftz");
    const Space to = decoder.takeSpace();
    const Space from = decoder.takeSpace();
    const bool reduces = decoder.take("reduce");
    const auto operation = reduces ? takeAtomicOperation(decoder) : AtomicAdd;
    const bool hasSpaces = to == Space::Shared ? from == Space::Global || from == Space::Shared
                                               : to == Space::Global && from == Space::Shared;
    if (!hasSpaces || !operation || !decoder.take(to == Space::Shared ? "mbarrier::complete_tx::bytes" : "bulk_group"))
        return std::nullopt;
    return BulkSettings{.to = to,
                        .from = from,
                        .isMulticast = to == Space::Shared && decoder.take("multicast::cluster"),
                        .reduces = reduces,
                        .operation = static_cast<std::uint8_t>(*operation)};
}

std::array<Operand, 2> completionOperands(Decoder &decoder, BulkSettings settings, std::size_t index)
{
    const std::size_t mask = index + (settings.isIm2col ? 2 : 1);
    return {settings.to == Space::Shared ? wholeAddress(decoder, index, Space::Shared)
                                         : decoder.constant(0, ValueType::U64),
            settings.isMulticast ? decoder.source(mask, ValueType::U16) : decoder.constant(0, ValueType::U16)};
}

bool copyToBlocks(const Instruction &instruction, Warp &warp, unsigned lane,
                  const std::function<std::uint32_t(DeviceAddress)> &copy)
{
    Block &block = warp.block();
    const auto addressIn = [&](BulkOperand operand) {
        return static_cast<std::uint32_t>(warp.get<std::uint64_t>(instruction.operands[operand], lane));
    };
    const auto copyTo = [&](std::uint32_t target, std::uint32_t mbarrier) {
        completeCopy(instruction, warp, lane, mbarrier, copy(addresses::toGeneric(Space::Shared, target)));
    };
    if (!unpackSettings<BulkSettings>(instruction.mode).isMulticast) {
        copyTo(addressIn(TargetOperand), addressIn(MbarrierOperand));
        return true;
    }
    const LaneMask ranks = warp.get<std::uint16_t>(instruction.operands[MaskOperand], lane);
    if (ranks >> warp.core().grid().clusters().size() != 0) {
        block.fail(warp, instruction, cause::InvalidOperand{cause::InvalidOperand::Problem::MulticastMask, ranks});
        return false;
    }
    for (const unsigned rank : eachLane(ranks))
        copyTo(block.addressInRank(addressIn(TargetOperand), rank),
               block.addressInRank(addressIn(MbarrierOperand), rank));
    return true;
}

} // namespace kernelpad::cpu
