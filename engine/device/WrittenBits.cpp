#include "engine/device/WrittenBits.h"

#include <algorithm>
#include <bit>

namespace kernelpad {
namespace {

constexpr std::uint64_t bytesInWord = 64;
constexpr std::uint64_t fullWord = ~std::uint64_t{0};

WrittenBits::Part &partOf(WrittenBits &bits, std::uint64_t index)
{
    if (index >= bits.parts.size())
        bits.parts.resize(index + 1);
    return bits.parts[index];
}

} // namespace

WrittenBits WrittenBits::all(std::uint64_t bytes)
{
    return {std::vector<Part>(bytes / bytesInWord / partWords + 1, {.rest = fullWord})};
}

std::uint64_t WrittenBits::count(std::uint64_t bytes) const
{
    const std::uint64_t wholeWords = bytes / bytesInWord;
    std::uint64_t written = std::popcount(word(wholeWords) & ~(fullWord << bytes % bytesInWord));
    for (std::uint64_t index = 0; index < parts.size() && index * partWords < wholeWords; ++index) {
        const Part &part = parts[index];
        const std::uint64_t words = std::min(partWords, wholeWords - index * partWords);
        const std::uint64_t kept = std::min<std::uint64_t>(words, part.words.size());
        for (const std::uint64_t bits : std::span(part.words).first(kept))
            written += std::popcount(bits);
        written += (words - kept) * std::popcount(part.rest);
    }
    return written;
}

std::uint64_t &WrittenBits::wordToChange(std::uint64_t index)
{
    Part &part = partOf(*this, index / partWords);
    if (index % partWords >= part.words.size())
        part.words.resize(std::bit_ceil(index % partWords + 1), part.rest);
    return part.words[index % partWords];
}

void WrittenBits::addToPart(std::uint64_t index, std::span<const std::uint64_t> words)
{
    Part &part = partOf(*this, index);
    part.words.resize(std::max(part.words.size(), words.size()), part.rest);
    std::uint64_t *ours = part.words.data();
    std::uint64_t common = fullWord;
    for (const std::uint64_t bits : words)
        common &= *ours++ |= bits;
    if (words.size() == partWords && common == fullWord)
        fillPart(index);
}

void WrittenBits::fillPart(std::uint64_t index)
{
    partOf(*this, index) = {.rest = fullWord};
}

} // namespace kernelpad
