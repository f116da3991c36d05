#include "engine/data/Marks.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace kernelpad {
namespace {

constexpr std::uint64_t elementsBetweenStops = 1 << 18;

template <class Word>
std::uint64_t differingWords(const std::byte *a, const std::byte *b, std::uint64_t count)
{
    std::uint64_t bits = 0;
    for (std::uint64_t i = count; i-- > 0;)
        bits = bits * 2 + (std::memcmp(a + i * sizeof(Word), b + i * sizeof(Word), sizeof(Word)) != 0);
    return bits;
}

// One bit for each of up to 64 elements. With no leaves, padding counts too.
std::uint64_t differingElements(const std::byte *a, const std::byte *b, std::uint64_t count, std::uint64_t size,
                                std::span<const Leaf> leaves)
{
    if (std::memcmp(a, b, count * size) == 0)
        return 0;
    if (leaves.empty()) {
        switch (size) {
        case 1: return differingWords<std::uint8_t>(a, b, count);
        case 2: return differingWords<std::uint16_t>(a, b, count);
        case 4: return differingWords<std::uint32_t>(a, b, count);
        case 8: return differingWords<std::uint64_t>(a, b, count);
        }
    }
    std::uint64_t bits = 0;
    for (std::uint64_t i = 0; i < count; ++i, a += size, b += size) {
        const auto differs = [&](const Leaf &leaf) {
            return std::memcmp(a + leaf.offset, b + leaf.offset, sizeOf(leaf.scalar)) != 0;
        };
        if (std::memcmp(a, b, size) != 0 && (leaves.empty() || std::ranges::any_of(leaves, differs)))
            bits |= std::uint64_t{1} << i;
    }
    return bits;
}

} // namespace

Marks::Marks(std::uint64_t size)
    : m_size(size)
{
}

void Marks::addWord(std::uint64_t word, std::uint64_t bits)
{
    if (bits == 0)
        return;
    if (m_words.empty())
        m_words.resize((m_size + 63) / 64);
    m_count += std::popcount(bits & ~m_words[word]);
    m_words[word] |= bits;
}

std::uint64_t Marks::countIn(std::uint64_t begin, std::uint64_t end) const
{
    end = std::min(end, m_size);
    if (m_count == 0 || begin >= end)
        return 0;
    if (m_count == m_size)
        return end - begin;
    std::uint64_t total = 0;
    for (std::uint64_t word = begin / 64; word * 64 < end; ++word) {
        std::uint64_t bits = m_words[word];
        if (word == begin / 64)
            bits &= ~std::uint64_t{0} << begin % 64;
        if (word == end / 64)
            bits &= (std::uint64_t{1} << end % 64) - 1;
        total += bits == 0 ? 0 : std::popcount(bits);
    }
    return total;
}

std::optional<std::uint64_t> Marks::firstFrom(std::uint64_t index) const
{
    for (std::uint64_t word = index / 64; word < m_words.size(); ++word)
        if (const auto bits = m_words[word] & ~std::uint64_t{0} << (word == index / 64 ? index % 64 : 0))
            return word * 64 + std::countr_zero(bits);
    return std::nullopt;
}

std::optional<std::uint64_t> Marks::lastBefore(std::uint64_t index) const
{
    if (m_count == 0 || index == 0)
        return std::nullopt;
    const std::uint64_t last = std::min(index, m_size) - 1;
    for (std::uint64_t word = last / 64 + 1; word-- > 0;)
        if (const auto bits = m_words[word] & ~std::uint64_t{0} >> (word == last / 64 ? 63 - last % 64 : 0))
            return word * 64 + 63 - std::countl_zero(bits);
    return std::nullopt;
}

Result<Marks> markChanged(const HostArray &now, const HostArray &before, const Job &job)
{
    const std::uint64_t count = std::min(now.count(), before.count());
    Marks marks(now.count());
    if (now.data.bytes.data() == before.data.bytes.data() || now.type.size != before.type.size)
        return marks;
    const std::vector<Leaf> leaves = now.type.kind == TypeKind::Struct ? leavesOf(now.type) : std::vector<Leaf>{};
    for (std::uint64_t first = 0; first < count; first += 64) {
        if (first % elementsBetweenStops == 0)
            KP_TRY(job.checkStop());
        const std::uint64_t here = std::min<std::uint64_t>(64, count - first);
        marks.addWord(first / 64,
                      differingElements(now.element(first), before.element(first), here, now.type.size, leaves));
    }
    return marks;
}

Result<Marks> markFilledWith(const HostArray &array, std::byte filler, const Job &job)
{
    const std::uint64_t count = array.count();
    const std::vector<std::byte> filled(std::min<std::uint64_t>(64, count) * array.type.size, filler);
    Marks marks(count);
    for (std::uint64_t first = 0; first < count; first += 64) {
        if (first % elementsBetweenStops == 0)
            KP_TRY(job.checkStop());
        const std::uint64_t here = std::min<std::uint64_t>(64, count - first);
        const std::uint64_t differing =
            differingElements(array.element(first), filled.data(), here, array.type.size, {});
        marks.addWord(first / 64, ~differing & ~std::uint64_t{0} >> (64 - here));
    }
    return marks;
}

} // namespace kernelpad
