#pragma once

#include "engine/cpu/native/plan/Program.h"

#include <deque>

// What generated code and the Runner share.
namespace kernelpad::cpu::native {

class Runner;
struct WarpState;

// The first lanes to pass a skip mark. The Block hears of them only if the interpreter takes over.
struct PassedMark {
    const Instruction *instruction;
    WarpState *state;
    LaneMask lanes;
};

// The start of the area that the warps share.
struct SharedState {
    Runner *runner;
    std::uint64_t passedMarks; // a bit for each barrier
    PassedMark *nextMark;
    std::array<std::uint32_t, 3> blockIndex;
    std::int32_t followingBlocks; // that generated code may go on to by itself
    void (*betweenBlocks)(Runner &) = nullptr; // if they need anything
    std::uint32_t polls = 0; // how many accesses that may poll there have been
    std::uint32_t lastLocalOrigin = 0; // of a call that may make no other, since the stack might overflow
    bool isConcurrent = false; // other cores may change global memory
};

// The start of the record of a call that has not returned.
struct CallRecord {
    const void *resume;
    const Step *step;
    Frame *frame; // once the interpreter's handlers need it
    std::byte *local; // the caller's
    LaneMask active;
};

// The start of each warp's area. One more follows the last warp's, and its `resume` ends the round.
struct WarpState {
    const void *resume; // where it goes on in the next round
    LaneMask active; // when it is not running
    LaneMask live;
    std::uint32_t stop; // where it last stopped, among Code::stops
    std::uint32_t localOrigin; // the depth of its calls, as a part of a local address
    std::byte *nextRecord;
    Warp *warp;
    std::byte *local; // its first lane's local memory
    std::byte *laneLocal; // the active lane's, in a scalar segment
    std::uint32_t scalarLoop = ptx::none; // that the active lane is in
    LaneMask queued = 0; // for their turn in it
};

static_assert(sizeof(SharedState) <= areaHeaderBytes && sizeof(WarpState) <= areaHeaderBytes);
static_assert(sizeof(CallRecord) <= recordHeaderBytes);

struct Stop {
    enum Kind : std::uint8_t { Exit, Start, Barrier, Pause }; // the first two are also the places of their only stops

    Kind kind;
    const Instruction *instruction = nullptr; // of the barrier, or the next to run
    const void *resume = nullptr;
};

// A step that generated code leaves to the Runner.
struct Call {
    struct Staged {
        Value value;
        std::uint32_t row; // in the shared area
    };

    // The instruction with its operands at their homes, and one that ends the chain of handlers.
    std::array<Instruction, 2> instructions;
    std::vector<Operand> operands;
    std::vector<Staged> sources; // that have no rows of their own
    std::vector<Staged> results;
    const Segment *segment = nullptr;
    std::span<const Step> steps; // this one and the rest of its segment

    const Step &step() const { return steps.front(); }
};

// Generated code calls one of these with all values at their homes. True ends the round at once.
using Service = bool (*)(Runner &, WarpState &, LaneMask active, const Call &);

Call makeCall(const Program &program, const Segment &segment, std::span<const Step> steps);
bool callHandler(Runner &, WarpState &, LaneMask active, const Call &);
bool callProbe(Runner &, WarpState &, LaneMask active, const Call &);
bool findArray(Runner &, WarpState &, LaneMask active, const Call &); // for a Locate whose ArrayCache did not fit
bool copySections(Runner &, WarpState &, LaneMask active, const Call &); // or refuses, with a delay
bool openFrame(Runner &, WarpState &, LaneMask active, const Call &); // of a function that has local memory
// After a pass through a CountedLoop. They answer with a delay of 0 for the lanes to take turns, or with some rounds.
bool testChunks(Runner &, WarpState &, LaneMask active, const Call &);
bool startStream(Runner &, WarpState &, LaneMask active, const Call &);
bool interpretFromHere(Runner &, WarpState &, LaneMask active, const Call &);

struct Code {
    Program program;
    std::shared_ptr<void> memory;
    // Runs each warp in turn, from its `resume` to its next stop. It goes on to the following blocks until one needs
    // the Runner.
    void (*runRound)(SharedState *, WarpState *first) = nullptr;
    const void *prologue = nullptr; // goes on to the start
    const void *skipWarp = nullptr;
    const void *endRound = nullptr;
    std::vector<Stop> stops;
    std::deque<Call> calls;
};

} // namespace kernelpad::cpu::native
