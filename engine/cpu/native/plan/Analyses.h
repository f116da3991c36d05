#pragma once

#include "engine/cpu/native/plan/Program.h"

// The parts of plan().
namespace kernelpad::cpu::native {

// For each segment, the values of the Frame bank that a thread needs at its start.
std::vector<Indices> findLiveValues(const Program &program);

// Which branches diverge depends on the forms of their conditions, and a value that is written while other lanes
// wait with their own is varying. So this finds the forms and each segment's `waiting` and `kept` together.
// False if lanes may wait in too many places at once.
bool findForms(Program &program, std::span<const Indices> live);

// What a step gives, from the forms of its sources.
LaneForm resultForm(const Program &program, const Step &step);
// The same for an integer, where each source goes up by its stride from lane to lane, or from pass to pass.
std::optional<std::int64_t> resultStride(const Program &program, const Step &step,
                                         std::span<const std::int64_t> strides);
LaneForm addressForm(const Program &program, const Step &access);

// Gives an affine copy to each loop counter that is varying only because lanes need it after the loop. If there is
// any, the live values and the forms must be found again.
bool addAffineCounters(Program &program);

// Of a segment that is a loop by itself: the value that its compare-and-swap expects, if the loop only retries that.
Value expectedInRetryLoop(const Program &program, std::uint32_t index, const Indices &live);

// Of a segment that is a loop by itself. It sets each access's `advance`.
std::optional<CountedLoop> findCountedLoop(Program &program, std::uint32_t index, const Indices &live);

// Adds the segments and the values of each ScalarLoop that may pay.
void addScalarLoops(Program &program, std::span<const Indices> live);

// A comparison whose result only the next step selects or branches by need not become a LaneMask.
void joinComparisons(Program &program);

// Once the values have homes, finds what each recursive call saves, and where.
void layOutRecords(Program &program);

// Puts a Locate before the first access of each group.
void groupAccesses(Program &program);
// Then a Preload before loads that are better done together.
void addPreloads(Program &program);
void addStreamLoops(Program &program);

} // namespace kernelpad::cpu::native
