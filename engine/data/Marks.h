#pragma once

#include "engine/base/Job.h"
#include "engine/data/HostArray.h"

namespace kernelpad {

// A set of an array's elements, at one bit each.
class Marks {
public:
    explicit Marks(std::uint64_t size = 0);

    std::uint64_t size() const { return m_size; }
    std::uint64_t count() const { return m_count; }
    bool contains(std::uint64_t index) const
    {
        return index / 64 < m_words.size() && (m_words[index / 64] >> index % 64 & 1) != 0;
    }
    std::uint64_t countIn(std::uint64_t begin, std::uint64_t end) const;
    std::optional<std::uint64_t> firstFrom(std::uint64_t index) const;
    std::optional<std::uint64_t> lastBefore(std::uint64_t index) const;

    void add(std::uint64_t index) { addWord(index / 64, std::uint64_t{1} << index % 64); }
    // Adds the elements 64 * word + bit.
    void addWord(std::uint64_t word, std::uint64_t bits);

private:
    std::vector<std::uint64_t> m_words; // empty until something is marked
    std::uint64_t m_size;
    std::uint64_t m_count = 0;
};

// Elements that differ in any bit outside their padding. The arrays have the same type and count.
Result<Marks> markChanged(const HostArray &now, const HostArray &before, const Job &job = {});
// Elements that hold nothing but this byte.
Result<Marks> markFilledWith(const HostArray &array, std::byte filler, const Job &job = {});

} // namespace kernelpad
