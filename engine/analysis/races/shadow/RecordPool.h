#pragma once

#include "engine/analysis/races/Record.h"
#include "engine/cpu/memory/HostMemory.h"

#include <map>
#include <span>
#include <vector>

namespace kernelpad::analysis {

// Memory for the pages of Shadows. It comes in growing chunks, since faulting in small pages one by one would take
// longer than the search itself.
class RecordPool {
public:
    std::span<Record> take(std::size_t count); // all zeros
    void giveBack(std::span<Record> records) { m_free[records.size()].push_back(records.data()); }

private:
    std::vector<cpu::HostMemory> m_chunks;
    std::size_t m_total = 0; // in Records
    std::span<Record> m_unused;
    std::map<std::size_t, std::vector<Record *>> m_free; // by count
};

} // namespace kernelpad::analysis
