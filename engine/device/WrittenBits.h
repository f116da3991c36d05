#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace kernelpad {

// A bit for each byte of an array, set once something has written it. Only the parts that have some but not all take
// memory. Bits past the array's end may be anything.
struct WrittenBits {
    static constexpr std::uint64_t partWords = 512;

    struct Part {
        std::vector<std::uint64_t> words; // its first ones
        std::uint64_t rest = 0; // each of the others
    };

    static WrittenBits all(std::uint64_t bytes);

    bool empty() const { return parts.empty(); } // so nothing is written
    std::uint64_t count(std::uint64_t bytes) const; // among the first of these

    std::uint64_t word(std::uint64_t index) const
    {
        if (index / partWords >= parts.size())
            return 0;
        const Part &part = parts[index / partWords];
        return index % partWords < part.words.size() ? part.words[index % partWords] : part.rest;
    }

    std::uint64_t &wordToChange(std::uint64_t index);
    void addToPart(std::uint64_t index, std::span<const std::uint64_t> words); // from its start
    void fillPart(std::uint64_t index);

    std::vector<Part> parts;
};

} // namespace kernelpad
