#pragma once

#include "engine/cpu/instructions/Shapes.h"
#include "engine/cpu/memory/Request.h"

#include <immintrin.h>

// The fast way through a warp's addresses, for a run that nothing observes on a processor with wide vectors. Most
// requests stay in one array, and are made of runs of lanes that are at neighbouring addresses or at the same one. A
// run is checked at its two ends and moved as a whole.
namespace kernelpad::cpu {

// Device memory has no type, and a shared array's place on the host need not be aligned.
template <class T>
using Unaligned [[gnu::may_alias, gnu::aligned(1)]] = T;

// A Mover has `width` and `writes`, and three ways to move values:
//   one(lane, data), neighbours<n>(firstLane, data), same<n>(firstLane, data)
template <AddressForm form, class Mover>
class Walk {
public:
    [[KP_WIDE, gnu::always_inline]] Walk(const Instruction &instruction, const Warp &warp, std::size_t valueOperands,
                                         Mover &mover)
        : m_mover(mover)
        , m_bases(warp.row<std::uint64_t>(instruction.operands[valueOperands]))
        , m_origin(instruction.offset)
    {
        const auto mode = std::bit_cast<AccessMode>(instruction.mode);
        if constexpr (form != AddressForm::Row) {
            m_indices = warp.row<std::uint32_t>(instruction.operands[valueOperands + 1]);
            m_scale = mode.scale;
            m_origin += m_bases[0];
        }
        const DeviceAddress first = offsetOf(firstLane(warp.active));
        const std::span<const Extent> global = warp.globalExtents();
        if (mode.space == Space::Shared) {
            const Extent &extent = warp.sharedExtentAt(static_cast<std::uint32_t>(first));
            use(extent, static_cast<std::uint32_t>(extent.start));
        } else if (const std::uint64_t slot = first >> addresses::slotBits;
                   slot >= addresses::FirstFreeSlot && slot < global.size()) [[likely]] {
            use(global[slot], global[slot].start);
        } else {
            const Extent extent = warp.extentAt(addresses::toGeneric(mode.space, first));
            use(extent, extent.start - addresses::toGeneric(mode.space, 0));
            m_laneStride = extent.laneStride;
        }
    }

    // Returns the lanes that it left undone, because they fault or are in another array.
    [[KP_WIDE, gnu::always_inline]] LaneMask run(LaneMask active)
    {
        const LaneMask inRuns = m_laneStride == 0 ? active : 0;
        if (inRuns == allLanes && moveRun<warpSize>(0)) [[likely]]
            return 0;
        LaneMask undone = 0;
        for (unsigned first = 0; first < warpSize; first += group) {
            const LaneMask lanes = LaneMask{0xff} << first;
            if ((inRuns & lanes) == lanes && moveRun<group>(first))
                continue;
            for (const unsigned lane : eachLane(active & lanes)) {
                if (const std::uint64_t offset = offsetOf(lane); isGood(offset)) [[likely]]
                    m_mover.one(lane, m_data + lane * m_laneStride + offset);
                else
                    undone |= LaneMask{1} << lane;
            }
        }
        return undone;
    }

private:
    static constexpr unsigned group = 8;
    static constexpr std::uint64_t width = Mover::width;

    [[gnu::always_inline]] void use(const Extent &extent, DeviceAddress start)
    {
        m_data = extent.data;
        m_places = (Mover::writes ? extent.writable : extent.readable) / width;
        m_origin -= start;
    }

    [[gnu::always_inline]] std::uint64_t offsetOf(unsigned lane) const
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

    // Whether each lane's base or index is `step` more than the one before.
    template <unsigned count>
    [[KP_WIDE, gnu::always_inline]] bool stepsBy(unsigned first, std::uint32_t step) const
    {
        __m256i differences = _mm256_setzero_si256();
        if constexpr (form == AddressForm::Row) {
            const auto *rows = reinterpret_cast<const __m256i *>(m_bases + first);
            __m256i expected = _mm256_set1_epi64x(static_cast<long long>(m_bases[first]))
                + _mm256_setr_epi64x(0, step, 2LL * step, 3LL * step);
#pragma GCC unroll 8
            for (unsigned part = 0; part < count / 4; ++part, expected += _mm256_set1_epi64x(4LL * step))
                differences |= rows[part] ^ expected;
        } else {
            using Indices [[gnu::vector_size(32), gnu::may_alias]] = std::uint32_t;
            const auto *rows = reinterpret_cast<const Indices *>(m_indices + first);
            Indices expected = m_indices[first] + Indices{0, 1, 2, 3, 4, 5, 6, 7} * step;
#pragma GCC unroll 4
            for (unsigned part = 0; part < count / 8; ++part, expected += 8 * step)
                differences |= reinterpret_cast<__m256i>(rows[part] ^ expected);
        }
        return _mm256_testz_si256(differences, differences) != 0;
    }

    template <unsigned count>
    [[KP_WIDE, gnu::always_inline]] bool moveRun(unsigned first)
    {
        const std::uint64_t start = offsetOf(first);
        const std::uint64_t end = offsetOf(first + count - 1);
        if (end - start == (count - 1) * width) {
            const std::uint32_t step = form == AddressForm::Row ? width : width >> std::countr_zero(m_scale);
            if (!isGood(start) || !isGood(end) || !stepsBy<count>(first, step))
                return false;
            m_mover.template neighbours<count>(first, m_data + start);
            return true;
        }
        if (end != start || !isGood(start) || !stepsBy<count>(first, 0))
            return false;
        m_mover.template same<count>(first, m_data + start);
        return true;
    }

    Mover &m_mover;
    const std::uint64_t *m_bases;
    const std::uint32_t *m_indices = nullptr;
    std::uint64_t m_scale = 1;
    std::uint64_t m_origin; // what is added to a lane's own part to give its offset in the array
    std::byte *m_data = nullptr;
    std::uint64_t m_places = 0; // how many aligned accesses fit in the array
    std::uint64_t m_laneStride = 0;
};

// `Access` has a template `handler<form>`.
template <class Access>
Handler handlerForForm(AddressForm form)
{
    using enum AddressForm;
    return form == Row        ? Access::template handler<Row>
        : form == SignedIndex ? Access::template handler<SignedIndex>
                              : Access::template handler<UnsignedIndex>;
}

} // namespace kernelpad::cpu
