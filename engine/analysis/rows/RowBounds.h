#pragma once

#include "engine/analysis/memory/LocalPointers.h"
#include "engine/analysis/rows/InnerArrays.h"
#include "engine/analysis/rows/KeptRows.h"

namespace kernelpad::analysis {

// Finds tile[y][x] with an x that leads into another row, and item.history[x] that leads into another member, also
// where a pointer to that row or member was kept or passed on.
class RowBounds {
public:
    RowBounds(cpu::LaunchView launch, InnerArrays arrays, const ArrayNames &names, PointerTracer &tracer,
              LocalPointers &locals)
        : m_arrays(std::move(arrays))
        , m_kept(launch, m_arrays.flowsOfKeptRows(launch.sites()))
        , m_names(names)
        , m_tracer(tracer)
        , m_locals(locals)
    {
    }

    KeptRows &kept() { return m_kept; } // which must hear of calls and sequences
    void access(const RegionAccess &request);
    std::vector<Finding> findings() const { return resultsOf(m_overruns); }

private:
    bool report(const RegionAccess &request, const ptx::IndexedRow &row, LaneMask lanes, std::int64_t rowStart);

    InnerArrays m_arrays;
    KeptRows m_kept;
    const ArrayNames &m_names;
    PointerTracer &m_tracer;
    LocalPointers &m_locals;
    boost::unordered_map<const PointerUse *, std::vector<ptx::IndexedRow>> m_rows;
    std::map<std::tuple<std::string_view, int, std::string>, RepeatedFinding> m_overruns; // by file, line and array
};

} // namespace kernelpad::analysis
