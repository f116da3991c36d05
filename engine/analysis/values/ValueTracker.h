#pragma once

#include "engine/analysis/SequenceCursor.h"
#include "engine/analysis/UserSource.h"
#include "engine/analysis/memory/InitialisationChecker.h"
#include "engine/analysis/values/LocalBits.h"
#include "engine/analysis/values/UndefinedLog.h"

#include <unordered_map>

namespace kernelpad::analysis {

// Follows undefined bits through the registers, calls, local and shared memory and shuffles of a -G build, to where
// they are used. It goes through a sequence of statements only in a call that holds such a value, and only once an
// event needs the outcome.
class ValueTracker {
public:
    ValueTracker(cpu::LaunchView launch, SourceTokens &source, const debug::DebugInfo &debugInfo,
                 const ArrayNames &names);

    void beginBlock(std::uint64_t block) { m_shared.begin(block).clear(); }
    void endBlock(std::uint64_t block) { m_shared.end(block); }
    void enter(cpu::WarpView warp);
    void leave(cpu::WarpView warp);
    void run(cpu::WarpView warp, const cpu::SequenceEvent &event);
    // First for the whole event, and then for each region that it reached.
    void beginAccess(cpu::WarpView warp, const cpu::MemoryEvent &event);
    void access(const RegionAccess &request, const UnwrittenRead *unwritten);
    void shuffle(cpu::WarpView warp, const cpu::ShuffleEvent &event);
    void divideByZero(cpu::WarpView warp, const cpu::Site &site, LaneMask lanes);

    std::vector<Finding> findings() const { return m_log.findings(); }

private:
    struct SharedByte {
        std::uint32_t origin : 24 = 0;
        std::uint32_t bits : 8 = 0;
    };

    struct Function {
        FlowPlan plan;
        std::vector<std::pair<ValueSlot, std::uint32_t>> unsetRegisters; // with their origins
        LocalBits local; // at the start of a call
        std::multimap<const ptx::Statement *, ByteSpan> redeclared; // the parts of `local` that a statement brings back
    };

    struct Call {
        const Function *function = nullptr;
        bool hasUndefined = false; // until then, `slots` is empty
        std::vector<Undefined> slots;
        LocalBits local;
        Undefined decision; // a library's branch on an undefined value, which makes its result undefined

        Undefined operator[](ValueSlot slot) const { return hasUndefined ? slots[slot] : Undefined(); }
        void set(ValueSlot slot, LaneMask active, const Undefined &value);
        const FlowStep &stepAt(const cpu::Site &site) const { return function->plan.stepAt(site); }
    };

    const Function &functionOf(const cpu::FrameView &frame);
    void declareVariables(LocalBits &local, const debug::Function &function, ByteSpan frame);
    static void readUndefined(Function &function, const cpu::Site &site, std::uint32_t origin);
    Call &callOf(const cpu::FrameView &frame);
    Call &catchUp(cpu::WarpView warp, const cpu::Site &site);
    void step(cpu::WarpView warp, Call &call, const cpu::Site &site, LaneMask lanes);
    static Undefined bitwise(cpu::WarpView warp, const Call &call, const cpu::Site &site, LaneMask lanes);
    void multiplyMatrices(Call &call, const cpu::Site &site, LaneMask lanes) const;
    void accumulate(cpu::WarpView warp, Call &call, const FlowStep &step, LaneMask lanes) const;
    void moveParameter(Call &call, const FlowStep &step, LaneMask lanes) const;

    void accessLocal(const RegionAccess &request, Call &call, const FlowStep &step);
    void printString(const RegionAccess &request, const LocalBits &local);
    void accessShared(const RegionAccess &request, Call &call, const FlowStep &step);
    void loadShared(const RegionAccess &request, Call &call, const FlowStep &step, std::span<const SharedByte> memory);
    static void storeMatrices(const RegionAccess &request, const Call &call, const FlowStep &step,
                              std::vector<SharedByte> &memory);
    void keepUnwritten(const RegionAccess &request, const UnwrittenRead &read);
    void defineDecidedBits(const RegionAccess &request, const Call &call, const FlowStep &step);
    void storeToGlobal(const RegionAccess &request, const Call &call, const FlowStep &step);
    void loadUnwritten(const RegionAccess &request, Call &call, const FlowStep &step, const UnwrittenRead &read);

    const ptx::Module &m_module;
    std::span<const cpu::Site> m_sites;
    SourceTokens &m_source;
    const debug::DebugInfo &m_debugInfo;
    const ArrayNames &m_names;
    UndefinedLog m_log;
    std::unordered_map<const ptx::Function *, Function> m_functions;
    std::unordered_map<const void *, Call> m_calls; // by FrameView::key()
    std::pair<const void *, Call *> m_latestCall;
    SequenceCursor m_cursor{m_sites};
    std::map<std::pair<unsigned, unsigned>, Undefined> m_offers; // to a shuffle, by block slot and warp
    UnwrittenRead m_copied; // between the load and the store of a cp.async
    PerBlock<std::map<std::uint64_t, std::vector<SharedByte>>> m_shared; // by Region::id
};

} // namespace kernelpad::analysis
