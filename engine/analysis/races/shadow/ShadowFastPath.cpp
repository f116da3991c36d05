#include "engine/analysis/races/shadow/ShadowFastPath.h"

#include <cstring>

namespace kernelpad::analysis {
namespace {

using FourRecords [[gnu::vector_size(4 * sizeof(Record))]] = Record;

[[KP_VECTORISED]] unsigned takeCells(ShadowFastPath succession, std::span<Record> cells, Record first)
{
    constexpr Record nextLane = RecordFormat::nextLane;
    FourRecords next = first + FourRecords{0, 1, 2, 3} * nextLane;
    unsigned taken = 0;
    for (; taken + 4 <= cells.size(); taken += 4, next += 4 * nextLane) {
        FourRecords earlier;
        FourRecords current = next;
        std::memcpy(&earlier, &cells[taken], sizeof earlier);
        decltype(earlier == current) allowed;
        succession.judge(earlier, current, allowed);
        allowed &= __builtin_shufflevector(allowed, allowed, 2, 3, 0, 1);
        if ((allowed[0] & allowed[1]) == 0)
            return taken;
        std::memcpy(&cells[taken], &current, sizeof current);
    }
    while (taken < cells.size() && succession.take(cells[taken], first + taken * nextLane))
        ++taken;
    return taken;
}

} // namespace

unsigned ShadowFastPath::takeRun(std::span<Record> cells, Record first) const
{
    return takeCells(*this, cells, first);
}

} // namespace kernelpad::analysis
