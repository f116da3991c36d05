#pragma once

#include "engine/cpu/execute/Core.h"
#include "engine/cpu/native/run/Code.h"

#include <exception>

namespace kernelpad::cpu::native {

// Runs a block in rounds, in which each warp goes on to its next barrier, pause or exit. Anything that needs the
// interpreter's scheduling moves the whole block there: a deep call, a spin, lanes that wait for others, a barrier that
// not all threads reach, or an affine index that wraps within a run.
// A block may take less time than its start, so generated code goes through a row of simple ones by itself.
class Runner final : public NativeBlock {
public:
    Runner(const Code &code, Block &block);

    bool run() override;

    // The Services.
    bool callHandler(WarpState &state, LaneMask active, const Call &call);
    bool callProbe(WarpState &state, LaneMask active, const Call &call);
    void findArray(WarpState &state, LaneMask active, const Call &call);
    void copySections(WarpState &state, LaneMask active, const Call &call);
    void openFrame(WarpState &state);
    void testChunks(WarpState &state, LaneMask active, const Segment &segment);
    void startStream(WarpState &state, const Segment &segment);
    bool interpretFrom(WarpState &state, LaneMask active, std::span<const Step> steps, const Instruction *instruction);
    // In the handler of an exception, which cannot pass through generated code.
    bool stopOnException(WarpState &state, LaneMask active, const Call &call);

private:
    struct Interruption {
        WarpState *state = nullptr;
        const Instruction *instruction = nullptr;
        std::span<const Step> steps; // that are left of its segment
    };

    SharedState &sharedState() const { return *reinterpret_cast<SharedState *>(m_memory.data()); }
    std::byte *at(Home home, WarpState &state) const
    {
        return (home.isInWarp ? reinterpret_cast<std::byte *>(&state) : m_memory.data()) + home.offset;
    }

    std::int32_t &counterAt(Home home, WarpState &state) const
    {
        return *reinterpret_cast<std::int32_t *>(at(home, state));
    }

    std::uint64_t cellIn(WarpState &state, Value value, unsigned lane) const;
    std::optional<std::int64_t> passesLeft(WarpState &state, const CountedLoop &loop, unsigned lane) const;
    std::int64_t findRounds(WarpState &state, const StreamLoop &loop, std::int64_t passes);
    bool areChunksApart(WarpState &state, LaneMask active, const Segment &loop) const;
    bool probesRuns(WarpState &state, LaneMask active, const Call &call); // false if it needs rows
    void forgetMarks();
    bool runRounds();
    void addPendingSums();
    void stayInBlock(const WarpState *running);
    bool resumeAfterRound();
    bool resumePaused();
    bool mayHaveSkippedBarrier() const;
    void handOver();
    void handOver(WarpState &state, bool hasRun);
    void handOverFrame(WarpState &state, std::uint32_t function, Frame &frame, std::vector<Path> &paths);
    void handOverScalarLoop(WarpState &state, std::vector<Path> &paths);
    Warp &startedWarp(const WarpState &state);
    void makeRoomForCalls();
    static unsigned depthOf(const WarpState &state) { return state.localOrigin >> addresses::localSlotBits; }
    CallRecord &recordOf(const WarpState &state, unsigned depth) const; // from 1
    void makeFrames(const WarpState &state);
    void releaseFrames();
    void handOverCalls(WarpState &state, std::vector<Path> &paths);
    void checkArrays();
    SectionCopies &copiesOf(const AccessGroup &group) const;
    bool mayBeWritten(DeviceAddress address) const; // its array, by any thread of the launch
    void dropCopies();
    std::uint64_t openShared(WarpState &state, LaneMask active, const AccessGroup &group, const Extent &extent);
    void clearShared();
    void locateRuns(WarpState &state, LaneMask active, const AccessGroup &group, const Extent &extent);
    std::uint64_t addressOf(WarpState &state, const AccessGroup &group, unsigned lane) const;

    const Code &m_code;
    const Program &m_program;
    Block &m_block;
    Grid &m_grid;
    HostMemory m_memory;
    std::optional<HostMemory> m_records;
    std::vector<WarpState *> m_states;
    std::optional<Home> m_exitWaiters;
    bool m_mayRunAhead; // its blocks mostly end within one round
    std::uint32_t m_startedWarps = 0; // a bit for each Warp that handlers may use
    std::uint64_t m_unshareCount = 0;
    std::vector<std::uint64_t> m_openBytes; // at the start of each shared array: generated code stores to no others
    bool m_hasOtherStores = false; // a handler may have written anywhere in this block's shared memory
    bool m_hasCopies = false;
    unsigned m_pauses = 0;
    std::uint64_t m_finishedBlocks = 0;
    std::uint64_t m_interpretedBlocks = 0;
    Interruption m_interruption;
    std::array<PassedMark, 64> m_marks; // each adds a bit
    std::exception_ptr m_exception;
};

} // namespace kernelpad::cpu::native
