#pragma once

#include "engine/cpu/CpuDevice.h"
#include "engine/cpu/Observer.h"
#include "engine/cpu/execute/ClusterLayout.h"
#include "engine/cpu/execute/FindingLog.h"
#include "engine/cpu/execute/KernelCode.h"
#include "engine/cpu/memory/GlobalMemory.h"

#include <atomic>
#include <thread>

namespace kernelpad::cpu {

class ChildQueue;
class CorePool;
struct Frame;

using Clock = std::chrono::steady_clock;

// What the blocks printed, in the order of the blocks, up to maxOutputBytes.
class OutputLog {
public:
    void add(std::uint64_t block, std::string text);
    bool hasRoomFor(std::uint64_t block) const { return block <= m_lastUsefulBlock.load(std::memory_order_relaxed); }
    void writeTo(LaunchOutcome &outcome, std::uint64_t lastBlock) const;

private:
    std::mutex m_mutex;
    std::map<std::uint64_t, std::string> m_texts;
    std::size_t m_bytes = 0;
    std::atomic<std::uint64_t> m_lastUsefulBlock = ~std::uint64_t{0};
};

struct LaunchSetting {
    const ptx::Module &module;
    const KernelCode &code;
    const Launch &launch; // whose shape and arguments have been checked
    const CpuOptions &options;
    const Job &job;
    GlobalMemory &memory;
    CorePool &pool;
    unsigned cores;
    Dim3 cluster;
    ChildQueue &children;
    const Region *workspace; // of a cooperative launch: the word at offset 4 is the grid's barrier
};

// One launch: what the cores that run it share. The calling thread is the first core, and the others start only
// once the launch has proved long enough to be worth it, or at once for many threads with probes.
class Grid {
public:
    explicit Grid(const LaunchSetting &setting);
    ~Grid();
    Grid(const Grid &) = delete;
    Grid &operator=(const Grid &) = delete;

    Result<LaunchOutcome> run();

    const ptx::Module &module() const { return m_setting.module; }
    const KernelCode &code() const { return m_setting.code; }
    const Launch &launch() const { return m_setting.launch; }
    GlobalMemory &memory() const { return m_setting.memory; }
    std::span<Observer *const> observers() const { return m_setting.options.observers; }
    const auto &reaching() const { return m_setting.options.reaching; }
    Probes *probes() const { return m_setting.options.probes; }
    std::span<const Region> sharedVariables() const { return m_sharedVariables; }
    std::uint64_t sharedBytes() const { return m_sharedBytes; }
    const ClusterLayout &clusters() const { return m_clusters; }
    bool isClustered() const { return !m_peerVariables.empty(); }
    std::span<const Region> peerVariables() const { return m_peerVariables; } // by rank, then like sharedVariables()
    const Region &parameters() const { return m_parameters; }
    ThreadId threadId(std::uint64_t block, std::uint32_t thread) const;
    // Without a frame, it goes only as far out as each function has one caller.
    CallStack callStack(const Site &innermost, const Frame *frame) const;
    ChildQueue &children() const { return m_setting.children; }
    DeviceAddress workspaceAddress() const { return m_setting.workspace ? m_setting.workspace->address : 0; }
    std::uint32_t barrierState() const; // changes whenever a block reaches grid.sync()
    unsigned cores() const { return m_setting.cores; }
    bool isConcurrent() const { return m_isConcurrent; }
    OutputLog &output() { return m_output; }

    // The next turns: at most `wanted` but whole clusters, and none when all are taken.
    BlockRange takeBlocks(std::uint64_t wanted);
    std::uint64_t runningBlocks() const { return m_takenBlocks - m_finishedBlocks; }
    void noteFinished(std::uint64_t blocks);
    // Looks at the clock, the job and the other cores. False when this block is to be dropped.
    bool mayRun(std::uint64_t block);
    bool pause(bool isSpinning); // as CpuOptions::pause, and false without one
    // How many of these blocks an H100 holds at once.
    std::uint64_t residentBlocks() const;
    bool hasWaitingBlocks() const { return m_takenBlocks < m_blocks.count; }
    void noteHeapRanOut() { m_hasHeapRunOut = true; }
    bool isPastDeadline() const { return m_isPastDeadline; }

    // A deadlock among spinning blocks: every core finds its own unchanged, while no core has done anything.
    std::uint64_t activity() const { return m_activity; }
    void noteActivity() { ++m_activity; }
    bool isEveryCoreStuck(unsigned core, std::uint64_t sinceActivity);

    // Ends the launch once the blocks before this one are done, so that the finding is the same on any cores. There is
    // none if the block has made too many accesses out of bounds, which it has reported.
    void fail(std::uint64_t block, std::optional<Finding> finding);
    void fail(Error error);
    void stop() const { m_isStopped = true; }
    bool hasFailed() const { return m_hasFailedAssertion || m_failedBlock != never; }
    void noteFailedAssertion() { m_hasFailedAssertion = true; }

private:
    static constexpr std::uint64_t never = ~std::uint64_t{0};

    void addPeerVariables();
    void work(unsigned core);
    void startOtherCores();
    void awaitOtherCores();
    void reportProgress(Clock::time_point now);
    LaunchOutcome gatherOutcome();

    LaunchSetting m_setting;
    std::vector<Region> m_sharedVariables;
    std::uint64_t m_sharedBytes = 0;
    HostMemory m_parameterMemory;
    Region m_parameters;
    ClusterLayout m_clusters;
    std::vector<Region> m_peerVariables;
    BlockRange m_blocks;
    Clock::time_point m_start;
    bool m_isConcurrent = false; // set before the second core starts
    bool m_usesPool = false;

    mutable std::atomic<bool> m_isStopped = false;
    std::atomic<bool> m_isPastDeadline = false;
    std::atomic<bool> m_hasFailedAssertion = false;
    std::atomic<bool> m_hasHeapRunOut = false;
    std::atomic<std::uint64_t> m_failedBlock = never;
    std::atomic<Clock::time_point> m_nextReport;
    alignas(64) std::atomic<std::uint64_t> m_takenBlocks = 0;
    std::atomic<std::uint64_t> m_finishedBlocks = 0;
    std::atomic<std::uint64_t> m_activity = 0;

    std::mutex m_mutex;
    std::mutex m_progressMutex;
    std::map<unsigned, std::uint64_t> m_stuckSince; // for each core at work
    std::optional<Finding> m_failure;
    // The first block that ended the launch by a mistake of its own. Which later ones had run by then is chance.
    std::uint64_t m_lastReportedBlock = never;
    std::optional<Error> m_error;
    FindingLog m_findings;
    OutputLog m_output;
};

} // namespace kernelpad::cpu
