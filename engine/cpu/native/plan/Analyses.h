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
LaneForm addressForm(const Program &program, const Step &access);

// Adds the segments and the values of each ScalarLoop that may pay.
void addScalarLoops(Program &program, std::span<const Indices> live);

// Puts a Locate before the first access of each group.
void groupAccesses(Program &program);
// Then a Preload before loads that are better done together.
void addPreloads(Program &program);

} // namespace kernelpad::cpu::native
