#include "engine/analysis/screen/ByteBits.h"

#include <memory>
#include <ranges>

namespace kernelpad::analysis {
namespace {

[[KP_VECTORISED]] std::uint64_t countBits(std::span<const std::uint64_t> words)
{
    std::uint64_t count = 0;
    for (const std::uint64_t word : words)
        count += static_cast<std::uint64_t>(std::popcount(word));
    return count;
}

} // namespace

ByteBits::Part &ByteBits::fullPart()
{
    static constinit Part full = [] {
        Part part;
        part.fill(~std::uint64_t{0});
        return part;
    }();
    return full;
}

ByteBits::~ByteBits()
{
    for (const Part *part : m_parts)
        if (part != &fullPart())
            delete part;
}

ByteBits::Part &ByteBits::addPart(std::size_t index)
{
    auto added = std::make_unique<Part>();
    Part *other = nullptr;
    return m_parts[index].compare_exchange_strong(other, added.get()) ? *added.release() : *other;
}

bool ByteBits::set(ByteSpan span, bool isConcurrent)
{
    constexpr std::uint64_t partBytes = 64 * partWords;
    bool found = false;
    while (span.end - span.begin >= partBytes) {
        const std::uint64_t end = (span.begin / partBytes + 1) * partBytes;
        if (Part *none = nullptr;
            span.begin % partBytes != 0 || !m_parts[span.begin / partBytes].compare_exchange_strong(none, &fullPart()))
            found |= setWords({span.begin, end}, isConcurrent);
        span.begin = end;
    }
    return (!span.empty() && setWords(span, isConcurrent)) || found;
}

bool ByteBits::setWords(ByteSpan span, bool isConcurrent)
{
    std::uint64_t found = 0;
    forEachWordOf(span, [&](std::uint64_t index, std::uint64_t bits) {
        Part *part = m_parts[index / partWords].load(std::memory_order_acquire);
        const std::atomic_ref word((part ? *part : addPart(index / partWords))[index % partWords]);
        const std::uint64_t before = word.load(std::memory_order_relaxed);
        found |= before & bits;
        if ((bits & ~before) == 0)
            return;
        if (isConcurrent && (before | bits) != ~std::uint64_t{0})
            word.fetch_or(bits, std::memory_order_relaxed);
        else
            word.store(before | bits, std::memory_order_relaxed);
    });
    return found != 0;
}

bool ByteBits::hasAny(ByteSpan span) const
{
    std::uint64_t found = 0;
    forEachWordOf(span, [&](std::uint64_t index, std::uint64_t bits) {
        if (Part *part = m_parts[index / partWords].load(std::memory_order_acquire))
            found |= std::atomic_ref((*part)[index % partWords]).load(std::memory_order_relaxed) & bits;
    });
    return found != 0;
}

bool ByteBits::hasAll(ByteSpan span) const
{
    std::uint64_t missing = 0;
    forEachWordOf(span, [&](std::uint64_t index, std::uint64_t bits) {
        Part *part = m_parts[index / partWords].load(std::memory_order_acquire);
        missing |= bits & ~(part ? std::atomic_ref((*part)[index % partWords]).load(std::memory_order_relaxed) : 0);
    });
    return missing == 0;
}

void ByteBits::prefetch(std::uint64_t byte) const
{
    if (const Part *part = m_parts[byte / 64 / partWords].load(std::memory_order_relaxed))
        prefetchToWrite(&(*part)[byte / 64 % partWords]);
}

void ByteBits::compact(cpu::CorePool &pool, unsigned cores)
{
    constexpr std::size_t partsAtOnce = 32;
    std::vector<std::atomic<Part *> *> own;
    for (std::atomic<Part *> &part : m_parts)
        if (part && part != &fullPart())
            own.push_back(&part);
    pool.forEach((own.size() + partsAtOnce - 1) / partsAtOnce, cores, [&](std::size_t group) {
        for (std::atomic<Part *> *part : own | std::views::drop(group * partsAtOnce) | std::views::take(partsAtOnce))
            if (**part == fullPart())
                delete part->exchange(&fullPart());
    });
}

std::uint64_t ByteBits::count() const
{
    std::uint64_t count = 0;
    for (const Part *part : m_parts)
        count += part == &fullPart() ? 64 * partWords : part ? countBits(*part) : 0;
    return count;
}

bool ByteBits::overlaps(const ByteBits &other) const
{
    std::uint64_t common = 0;
    for (std::size_t index = 0; index < std::min(m_parts.size(), other.m_parts.size()); ++index)
        if (const Part *ours = m_parts[index], *theirs = other.m_parts[index]; ours && theirs)
            for (std::size_t word = 0; word < partWords; ++word)
                common |= (*ours)[word] & (*theirs)[word];
    return common != 0;
}

void ByteBits::add(const ByteBits &other)
{
    for (std::size_t index = 0; index < m_parts.size(); ++index) {
        if (const Part *theirs = other.m_parts[index]; theirs && m_parts[index] != &fullPart()) {
            Part &ours = m_parts[index] ? *m_parts[index] : addPart(index);
            for (std::size_t word = 0; word < partWords; ++word)
                ours[word] |= (*theirs)[word];
        }
    }
}

void ByteBits::addTo(WrittenBits &bits) const
{
    for (std::size_t index = 0; index < m_parts.size(); ++index) {
        if (const Part *part = m_parts[index]; part == &fullPart())
            bits.fillPart(index);
        else if (part)
            bits.addToPart(index, *part);
    }
}

} // namespace kernelpad::analysis
