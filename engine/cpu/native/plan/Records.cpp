// What a recursive call saves.

#include "engine/cpu/native/plan/Analyses.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::cpu::native {
namespace {

constexpr std::uint32_t recordAlignment = 64;

std::vector<CallSite::Saved> savedBy(const Program &program, const Segment &segment, Indices values)
{
    std::vector<CallSite::Saved> saved;
    for (const std::uint32_t place : segment.waiting)
        saved.push_back({*program.segments[place].waiters, sizeof(LaneMask), true});
    values.insert(segment.kept.begin(), segment.kept.end());
    for (const Value number : values) {
        const ValueInfo &value = program.values[number];
        if (value.isRow() || value.kind == RowKind::Predicate) {
            saved.push_back({value.home, value.cellBytes() * (value.isRow() ? program.lanes : 1)});
            continue;
        }
        for (unsigned run = 0; run * value.form.runLength < program.lanes; ++run)
            saved.push_back({{true, value.home.offset + 8 * run}, value.cellBytes()});
    }
    return saved;
}

} // namespace

void layOutRecords(Program &program)
{
    for (const Segment &segment : program.segments) {
        if (!std::ranges::contains(segment.steps, Operation::Call, &Step::operation))
            continue;
        Indices live;
        for (const std::uint32_t next : segment.successors)
            live.insert(program.segments[next].live.begin(), program.segments[next].live.end());
        for (const Step &step : segment.steps | std::views::reverse) {
            if (step.operation() == Operation::Call && program.calls[step.call].isRecursive)
                program.calls[step.call].saved = savedBy(program, segment, live);
            for (const Value result : step.results)
                live.erase(result);
            for (const Value source : step.sources)
                if (program.values[source].bank == Bank::Frame)
                    live.insert(source);
        }
    }
    for (CallSite &call : program.calls) {
        std::ranges::stable_sort(call.saved, {}, &CallSite::Saved::bytes);
        std::uint32_t end = recordHeaderBytes;
        for (CallSite::Saved &saved : call.saved) {
            saved.offset = static_cast<std::uint32_t>(alignedUp(end, std::min(saved.bytes, recordAlignment)));
            end = saved.offset + saved.bytes;
        }
        program.recordBytes =
            std::max(program.recordBytes, static_cast<std::uint32_t>(alignedUp(end, recordAlignment)));
    }
}

} // namespace kernelpad::cpu::native
