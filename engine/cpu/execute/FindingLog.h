#pragma once

#include "engine/cpu/Site.h"
#include "engine/device/Finding.h"

namespace kernelpad::cpu {

// Folds the repeats of each mistake into one finding, about the lowest thread that made it. That does not depend on
// which core ran which block.
class FindingLog {
public:
    struct Key {
        int line = 0;
        std::string_view file;
        FindingKind kind = FindingKind::Fault;
        std::string subject; // tells apart the mistakes on one line: the array's name

        auto operator<=>(const Key &) const = default;
    };

    // Blocks in a row, in each of which as many threads made the mistake.
    struct Tally {
        std::uint64_t firstBlock = 0;
        std::uint64_t blocks = 0;
        std::uint64_t threads = 0;
    };

    struct Entry {
        void count(std::uint64_t block, unsigned threads);

        Finding finding; // without its text
        std::pair<std::uint64_t, std::uint32_t> firstThread{~std::uint64_t{0}, 0}; // flat block and thread
        std::vector<Tally> tallies;
    };

    Entry &operator[](const Key &key) { return m_entries[key]; }
    void merge(const FindingLog &other);
    // In the order of their lines, and as if no block after that one had run.
    std::vector<Finding> findings(std::uint64_t lastBlock) const;

private:
    std::map<Key, Entry> m_entries;
};

} // namespace kernelpad::cpu
