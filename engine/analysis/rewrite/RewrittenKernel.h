#pragma once

#include "engine/analysis/rewrite/SourceFacts.h"
#include "engine/cpu/execute/Probes.h"

#include <memory>

namespace kernelpad::rewrite {

class Graph;

// Whether adding it to a pointer may lead into another buffer.
constexpr bool isLargeOffset(std::uint64_t bits)
{
    return bits + cpu::addresses::largestRegion / 2 >= cpu::addresses::largestRegion;
}

// A kernel that makes the same accesses to global and shared memory as the original and leaves the same results, at
// the speed of an optimised build. It has a probe before each access. It traps wherever a check on values, rows or
// local arrays may have a finding, and at whatever it does not follow: deep recursion, indirect calls, malloc(),
// mbarriers, clusters and barriers for part of a block.
class RewrittenKernel {
public:
    // 64 bits that an address is computed from.
    struct Input {
        std::uint32_t parameter = 0;
        std::uint32_t offset = 0;
        std::string_view symbol; // of a module's variable, in place of a parameter
    };

    // A probe of memory that is not known to be shared or local.
    struct GlobalProbe {
        std::uint32_t id = 0;
        cpu::ProbeKind kind = cpu::ProbeKind::Load;
        std::uint64_t inputs = 0; // a bit for each
        bool isRepeat = false; // a thread comes to it only after another probe of the same bytes
        bool precedesStore = false; // a repeat of it stores
        bool readsOwnStore = false; // it may load what its thread has stored, and is the repeat or has absorbed that
    };

    // The statement itself.
    struct Store {
        std::uint32_t id = 0;
        std::uint64_t inputs = 0;
        bool isVector = false;
    };

    // Needless where the array has no row of this size.
    struct RowCheck {
        std::uint32_t id = 0;
        std::uint64_t inputs = 0;
        std::uint64_t rowBytes = 0;
    };

    // One of the two must be dropped. The load checks the same bounds, and no other core has to wait for it.
    struct Atomic {
        std::uint32_t id = 0;
        std::uint32_t load = 0;
        std::uint64_t inputs = 0;
    };

    // An atomic that counts, and whose result is only compared with one number. Until that has come up, the order of
    // the blocks decides nothing through it.
    struct Ticket {
        std::uint32_t atomic = 0;
        std::uint32_t check = 0; // traps at that number
    };

    static constexpr std::uint64_t loadedInput = std::uint64_t{1} << 63;

    // Null when the kernel is too large or its control flow too tangled. The module must outlive it.
    static std::unique_ptr<RewrittenKernel> make(const ptx::Module &module, const ptx::Function &kernel,
                                                 const SourceFacts &facts);
    RewrittenKernel(const ptx::Module &module, const ptx::Function &kernel);
    ~RewrittenKernel();

    // A module with this kernel, without the probes and checks of these ids.
    std::string print(std::span<const std::uint32_t> dropped) const;
    // What to drop so that it writes no global memory, but is likely to make the same atomics.
    std::vector<std::uint32_t> needlessForAtomics(std::span<const std::uint32_t> keptProbes) const;

    std::vector<Input> inputs;
    std::vector<GlobalProbe> globalProbes;
    std::vector<GlobalProbe> flagProbes; // needless unless several threads may store one value
    std::vector<Store> stores;
    std::vector<RowCheck> rowChecks;
    std::vector<Atomic> atomics;
    std::vector<std::uint32_t> sameInEveryBlock; // probes and checks that one block can pass for all
    std::vector<std::uint32_t> warpSyncs; // their probes, if those of shared memory are the same in every block
    std::vector<std::string_view> variables; // those in global and constant memory that it names
    unsigned narrowestAccess = 16; // to what may be shared memory, in bytes
    bool isSharedSameInEveryBlock = false;
    bool dependsOnBlockOrder = false; // through what its atomics return or leave
    bool roundsByBlockOrder = false;
    bool mayTakeTickets = false; // it depends on that order, and has probes of fences
    std::optional<Ticket> ticket;
    bool dependsOnlyOnTicket = false;
    bool dependsOnlyOnRetries = false; // and on what they leave, as in doSwapsOnlyRetry()
    bool usesAtomicResults = false; // other than that of a ticket which has a probe of its own kind
    bool mayLogAtomics = true; // as cpu::AtomicListener demands, and each has a probe of an atomic
    bool mayPoll = false; // global memory
    bool prints = false;
    bool tellsStoredValues = true; // each store to global memory has flagProbes
    bool isWhole = false; // it follows every statement

private:
    void dropProbes(cpu::ProbeKind kind);
    void dropNeedlessProbes();
    void findWhatIsSameInEveryBlock();
    std::vector<std::uint64_t> findInputs();
    void describeAccesses();
    void describeProbe(std::uint32_t id, std::uint64_t from);
    void findRepeats();

    const ptx::Module &m_module;
    const ptx::Function &m_kernel;
    std::unique_ptr<Graph> m_graph;
    std::vector<std::uint64_t> m_objectBytes;
    bool m_mayReachSharedGenerically = false;
};

} // namespace kernelpad::rewrite
