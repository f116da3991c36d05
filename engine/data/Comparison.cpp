#include "engine/data/Comparison.h"

#include "engine/base/Fail.h"
#include "engine/data/Number.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace kernelpad {
namespace {

constexpr std::size_t mismatchesListed = 10;

// Compares 64 elements at a time, so that their verdicts fill one word of Marks.
class Comparer {
public:
    Comparer(const HostArray &got, const HostArray &want, Tolerance tolerance)
        : m_got(got)
        , m_want(want)
        , m_tolerance(tolerance)
        , m_leaves(leavesOf(got.type))
    {
    }

    Result<Comparison> run(const Job &job, Marks *marks)
    {
        if (m_got.type.size != m_want.type.size || m_got.count() != m_want.count())
            return fail("Cannot compare {} of {} with {} of {}.", m_got.count(), m_got.type.name, m_want.count(),
                        m_want.type.name);
        m_result.compared = m_got.count();
        const std::uint64_t betweenReports =
            64 * std::max<std::uint64_t>(1, (1 << 18) / std::max<std::uint64_t>(m_got.type.size, 1));
        for (std::uint64_t first = 0; first < m_result.compared; first += 64) {
            if (first > 0 && first % betweenReports == 0) {
                KP_TRY(job.checkStop());
                job.report({"Comparing", static_cast<double>(first) / static_cast<double>(m_result.compared)});
            }
            const std::uint64_t count = std::min<std::uint64_t>(64, m_result.compared - first);
            if (std::memcmp(m_got.element(first), m_want.element(first), count * m_got.type.size) == 0)
                continue;
            std::uint64_t failed = 0;
            for (const Leaf &leaf : m_leaves)
                failed |= compareLeaf(leaf, first, count);
            m_result.mismatches += std::popcount(failed);
            if (marks)
                marks->addWord(first / 64, failed);
            for (; failed != 0 && m_result.first.size() < mismatchesListed; failed &= failed - 1)
                list(first + std::countr_zero(failed));
        }
        return m_result;
    }

private:
    template <class Bits>
    std::uint64_t compareLeafAs(const Leaf &leaf, std::uint64_t first, std::uint64_t count)
    {
        const std::uint64_t stride = m_got.type.size;
        const std::byte *gotBytes = m_got.element(first) + leaf.offset;
        const std::byte *wantBytes = m_want.element(first) + leaf.offset;
        std::array<double, 64> got;
        std::array<double, 64> want;
        readDoubles(leaf.scalar, gotBytes, stride, std::span(got).first(count));
        readDoubles(leaf.scalar, wantBytes, stride, std::span(want).first(count));

        // Neighbouring values of the type get neighbouring ranks.
        constexpr Bits sign = Bits{1} << (sizeof(Bits) * 8 - 1);
        const bool floating = isFloating(leaf.scalar);
        const Bits bias = isSigned(leaf.scalar) ? sign : 0;
        const auto rank = [&](const std::byte *from) -> Bits {
            Bits bits;
            std::memcpy(&bits, from, sizeof bits);
            return floating && (bits & sign) ? static_cast<Bits>(0 - bits) : bits ^ bias;
        };

        std::uint64_t failed = 0;
        double worstAbsolute = m_result.worstAbsolute;
        double worstRelative = m_result.worstRelative;
        std::uint64_t worstUlps = m_result.worstUlps;
        for (std::uint64_t i = 0; i < count; ++i) {
            const Bits gotRank = rank(gotBytes + i * stride);
            const Bits wantRank = rank(wantBytes + i * stride);
            const std::uint64_t steps = std::max(gotRank, wantRank) - std::min(gotRank, wantRank);
            const double error = floating ? std::abs(got[i] - want[i]) : static_cast<double>(steps);
            if (!std::isfinite(error)) [[unlikely]] {
                if (got[i] != want[i] && !(std::isnan(got[i]) && std::isnan(want[i]))) {
                    failed |= std::uint64_t{1} << i;
                    worstAbsolute = worstRelative = INFINITY;
                }
                continue;
            }
            const double size = std::abs(want[i]);
            worstAbsolute = std::max(worstAbsolute, error);
            worstUlps = std::max(worstUlps, steps);
            if (error > worstRelative * size && size > 0)
                worstRelative = error / size;
            failed |= std::uint64_t{error > m_tolerance.absolute + m_tolerance.relative * size} << i;
        }
        m_result.worstAbsolute = worstAbsolute;
        m_result.worstRelative = worstRelative;
        m_result.worstUlps = worstUlps;
        return failed;
    }

    std::uint64_t compareLeaf(const Leaf &leaf, std::uint64_t first, std::uint64_t count)
    {
        switch (sizeOf(leaf.scalar)) {
        case 1: return compareLeafAs<std::uint8_t>(leaf, first, count);
        case 2: return compareLeafAs<std::uint16_t>(leaf, first, count);
        case 4: return compareLeafAs<std::uint32_t>(leaf, first, count);
        default: return compareLeafAs<std::uint64_t>(leaf, first, count);
        }
    }

    void list(std::uint64_t index)
    {
        const auto leaf =
            std::ranges::find_if(m_leaves, [&](const Leaf &each) { return compareLeaf(each, index, 1) != 0; });
        m_result.first.push_back(
            {index, leaf->path, formatLeaf(*leaf, m_got.element(index)), formatLeaf(*leaf, m_want.element(index))});
    }

    const HostArray &m_got;
    const HostArray &m_want;
    Tolerance m_tolerance;
    std::vector<Leaf> m_leaves;
    Comparison m_result;
};

} // namespace

Result<Comparison> compare(const HostArray &got, const HostArray &want, Tolerance tolerance, const Job &job)
{
    return Comparer(got, want, tolerance).run(job, nullptr);
}

Result<Marks> markMismatches(const HostArray &got, const HostArray &want, Tolerance tolerance, const Job &job)
{
    Marks marks(got.count());
    KP_TRY(Comparer(got, want, tolerance).run(job, &marks));
    return marks;
}

} // namespace kernelpad
