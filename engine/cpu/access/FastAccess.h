#pragma once

#include "engine/cpu/access/WarpAccess.h"

#include <bit>
#include <immintrin.h>

// The fast path of a warp's access, on a processor with wide vectors. Most accesses stay in one array, and are made of
// runs of lanes that are at neighbouring addresses or at the same one. A run is checked at its two ends and moved
// as a whole.
namespace kernelpad::cpu {

// Device memory has no type, and a shared array's place on the host need not be aligned.
template <class T>
using Unaligned [[gnu::may_alias, gnu::aligned(1)]] = T;

// A Mover is made from the instruction and the lanes. It has:
//   width, writes, valueOperands
//   one(lane, data), neighbours<n>(firstLane, data), same<n>(firstLane, data)
//   finish(instruction, warp, lanes), which does some lanes the general way
template <AddressForm form, class Mover>
class FastAccess {
public:
    // The commonest requests, with nothing else in the way: each half of the warp is one run, as in any block whose
    // rows have a multiple of 16 threads.
    [[KP_WIDE]] static const Instruction *byHalves(const Instruction &instruction, Lanes &lanes)
    {
        if (lanes.active == allLanes) [[likely]] {
            FastAccess access(instruction, lanes);
            if (access.findArray(warpOf(lanes), 0) && access.template moveRuns<warpSize / 2, 2>(0)) [[likely]]
                return proceed(instruction, lanes);
        }
        return byGroups(instruction, lanes);
    }

    // For a ObservedMover mover. Observers must see a request whole, so any other goes the general way.
    [[KP_WIDE]] static const Instruction *observedByHalves(const Instruction &instruction, Lanes &lanes)
    {
        if (lanes.active != allLanes || !moveObserved(instruction, warpOf(lanes)))
            Mover::finish(instruction, warpOf(lanes), lanes.active);
        return proceed(instruction, lanes);
    }

    [[KP_WIDE, gnu::noinline]] static const Instruction *byGroups(const Instruction &instruction, Lanes &lanes)
    {
        if (const LaneMask undone = FastAccess(instruction, lanes).moveGroups(warpOf(lanes))) [[unlikely]]
            Mover::finish(instruction, warpOf(lanes), undone);
        return proceed(instruction, lanes);
    }

private:
    static constexpr unsigned group = 8;
    static constexpr std::uint64_t width = Mover::width;

    [[gnu::always_inline]] FastAccess(const Instruction &instruction, const Lanes &lanes)
        : m_mover(instruction, lanes)
        , m_bases(lanes.row<std::uint64_t>(instruction.operands[Mover::valueOperands]))
        , m_origin(instruction.offset)
        , m_space(std::bit_cast<AccessMode>(instruction.mode).space)
    {
        if constexpr (form != AddressForm::Row) {
            m_indices = lanes.row<std::uint32_t>(instruction.operands[Mover::valueOperands + 1]);
            m_scale = std::bit_cast<AccessMode>(instruction.mode).scale;
            m_origin += m_bases[0];
        }
    }

    [[KP_WIDE, gnu::noinline]] static bool moveObserved(const Instruction &instruction, Warp &warp)
    {
        FastAccess access(instruction, warp);
        const Extent extent = access.useAnyArray(warp, 0);
        // A store to an array that is not yet writable goes the general way.
        if (extent.region && extent.region->space != Space::Shared && extent.laneStride == 0)
            for (const unsigned first : {0U, warpSize / 2})
                warp.reach(extent.start + access.offsetOf(first), warpSize / 2 * width, false);
        if (extent.laneStride != 0 || !access.template moveRuns<warpSize / 2, 2>(0))
            return false;
        access.m_mover.announce(instruction, warp, extent);
        return true;
    }

    [[gnu::always_inline]] Extent useAnyArray(const Warp &warp, unsigned lane)
    {
        const DeviceAddress address = offsetOf(lane);
        const Extent extent = m_space == Space::Shared ? warp.sharedExtentAt(static_cast<std::uint32_t>(address))
                                                       : warp.extentAt(addresses::toGeneric(m_space, address));
        use(extent, extent.start - addresses::toGeneric(m_space, 0));
        return extent;
    }

    // Takes the array that a lane is in, if that is a buffer or is shared by the instruction's own word.
    [[gnu::always_inline]] bool findArray(const Warp &warp, unsigned lane)
    {
        const DeviceAddress address = offsetOf(lane);
        if (m_space == Space::Shared) {
            const Extent &extent = warp.sharedExtentAt(static_cast<std::uint32_t>(address));
            use(extent, static_cast<std::uint32_t>(extent.start));
            return true;
        }
        const std::span<const Extent> global = warp.globalExtents();
        const std::uint64_t slot = address >> addresses::slotBits;
        if (slot < addresses::FirstFreeSlot || slot >= global.size() || m_space == Space::Local)
            return false;
        use(global[slot], global[slot].start);
        return true;
    }

    [[gnu::always_inline]] void use(const Extent &extent, DeviceAddress start)
    {
        m_data = extent.data;
        m_places = start % width != 0 ? 0 : (Mover::writes ? extent.writable : extent.readable) / width;
        m_origin -= start;
    }

    [[KP_WIDE, gnu::always_inline]] bool spansBuffers(LaneMask lanes) const
    {
        if (form != AddressForm::Row || (m_space != Space::Global && m_space != Space::Generic))
            return false;
        const __m256i first = _mm256_set1_epi64x(static_cast<long long>(m_bases[firstLane(lanes)]));
        LaneMask same = 0;
#pragma GCC unroll 8
        for (unsigned lane = 0; lane < warpSize; lane += 4) {
            const __m256i bases = _mm256_loadu_si256(reinterpret_cast<const __m256i *>(m_bases + lane));
            const __m256i slots = _mm256_srli_epi64(bases ^ first, addresses::slotBits);
            same |= static_cast<LaneMask>(_mm256_movemask_pd(_mm256_castsi256_pd(slots == 0))) << lane;
        }
        return (lanes & ~same) != 0;
    }

    // Each lane looks up its own buffer, so that no branch depends on which it is.
    [[KP_WIDE, gnu::always_inline]] LaneMask moveAcrossBuffers(const Warp &warp)
    {
        const std::uint64_t origin = m_origin;
        LaneMask undone = 0;
        for (const unsigned lane : eachLane(warp.active)) {
            m_origin = origin;
            if (findArray(warp, lane))
                moveOne(lane, 0, undone);
            else
                undone |= LaneMask{1} << lane;
        }
        return undone;
    }

    // Returns the lanes that it left undone, because they fault or are in another array.
    [[KP_WIDE, gnu::always_inline]] LaneMask moveGroups(const Warp &warp)
    {
        const LaneMask active = warp.active;
        if (spansBuffers(active))
            return moveAcrossBuffers(warp);
        if (!findArray(warp, firstLane(active)) || m_places == 0) {
            const Extent extent = useAnyArray(warp, firstLane(active));
            if (extent.laneStride != 0)
                return moveEach(active, extent.laneStride);
        }
        LaneMask undone = 0;
        for (unsigned first = 0; first < warpSize; first += group) {
            const LaneMask whole = LaneMask{0xff} << first;
            if ((active & whole) != whole) {
                undone |= moveEach(active & whole, 0);
            } else if (!moveRuns<group, 1>(first)) {
#pragma GCC unroll 8
                for (std::size_t lane = first; lane < first + std::size_t{group}; ++lane)
                    moveOne(lane, 0, undone);
            }
        }
        return undone;
    }

    [[KP_WIDE, gnu::always_inline]] LaneMask moveEach(LaneMask lanes, std::uint64_t laneStride)
    {
        LaneMask undone = 0;
        for (const unsigned lane : eachLane(lanes))
            moveOne(lane, laneStride, undone);
        return undone;
    }

    [[KP_WIDE, gnu::always_inline]] void moveOne(std::size_t lane, std::uint64_t laneStride, LaneMask &undone)
    {
        if (const std::uint64_t offset = offsetOf(lane); isGood(offset)) [[likely]]
            m_mover.one(lane, m_data + lane * laneStride + offset);
        else
            undone |= LaneMask{1} << lane;
    }

    [[gnu::always_inline]] std::uint64_t offsetOf(std::size_t lane) const
    {
        if constexpr (form == AddressForm::Row)
            return m_origin + m_bases[lane];
        else if constexpr (form == AddressForm::SignedIndex)
            return m_origin + static_cast<std::int32_t>(m_indices[lane]) * m_scale;
        else
            return m_origin + m_indices[lane] * m_scale;
    }

    // A misaligned offset's low bits rotate to the top, so one comparison checks both.
    [[gnu::always_inline]] bool isGood(std::uint64_t offset) const
    {
        return std::rotr(offset, std::countr_zero(width)) < m_places;
    }

    // Whether, within each run, each lane's address is `step` more than the one before. That an index does not wrap,
    // and that its scale divides the step, follow from the addresses at a run's ends.
    template <unsigned length, unsigned runs, std::uint32_t step>
    [[KP_WIDE, gnu::always_inline]] bool stepsBy(std::size_t first) const
    {
        using C = std::conditional_t<form == AddressForm::Row, std::uint64_t, std::uint32_t>;
        using Vector [[gnu::vector_size(32), gnu::may_alias]] = C;
        constexpr unsigned perVector = sizeof(Vector) / sizeof(C);
        alignas(Vector) static constexpr auto ramp = [] {
            std::array<C, length> steps{};
            for (unsigned lane = 0; lane < length; ++lane)
                steps[lane] = lane * step;
            return steps;
        }();
        const C *cells = nullptr;
        if constexpr (form == AddressForm::Row)
            cells = m_bases + first;
        else
            cells = m_indices + first;

        Vector differences{};
#pragma GCC unroll 4
        for (unsigned lane = 0; lane < length; lane += perVector) {
            Vector distances{};
            if constexpr (step != 0)
                distances = *reinterpret_cast<const Vector *>(&ramp[lane]) >> std::countr_zero(m_scale);
#pragma GCC unroll 2
            for (unsigned start = 0; start < runs * length; start += length)
                differences |= *reinterpret_cast<const Vector *>(cells + start + lane) ^ (distances + cells[start]);
        }
        return _mm256_testz_si256(reinterpret_cast<__m256i>(differences), reinterpret_cast<__m256i>(differences)) != 0;
    }

    // Moves one or two runs of the same kind, or nothing.
    template <unsigned length, unsigned runs>
    [[KP_WIDE, gnu::always_inline]] bool moveRuns(std::size_t first)
    {
        constexpr std::uint64_t span = (length - 1) * width;
        const std::size_t second = first + (runs - 1) * length;
        const std::uint64_t start = offsetOf(first);
        const std::uint64_t secondStart = offsetOf(second);
        const std::uint64_t distance = offsetOf(first + length - 1) - start;
        if (distance == span) {
            if (offsetOf(second + length - 1) - secondStart != span || !isGood(start) || !isGood(start + span)
                || !isGood(secondStart) || !isGood(secondStart + span) || !stepsBy<length, runs, width>(first))
                return false;
            m_mover.template neighbours<length>(first, m_data + start);
            if constexpr (runs == 2)
                m_mover.template neighbours<length>(second, m_data + secondStart);
            return true;
        }
        if (distance != 0 || !isGood(start) || !isGood(secondStart) || !stepsBy<length, runs, 0>(first))
            return false;
        m_mover.template same<length>(first, m_data + start);
        if constexpr (runs == 2)
            m_mover.template same<length>(second, m_data + secondStart);
        return true;
    }

    Mover m_mover;
    const std::uint64_t *m_bases;
    const std::uint32_t *m_indices = nullptr;
    std::uint64_t m_scale = 1;
    std::uint64_t m_origin; // what is added to a lane's own part to give its offset in the array
    Space m_space;
    std::byte *m_data = nullptr;
    std::uint64_t m_places = 0; // how many aligned accesses fit in the array
};

} // namespace kernelpad::cpu
