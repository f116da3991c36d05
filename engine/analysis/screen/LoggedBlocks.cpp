// How a ScreenAttempt runs blocks on all cores although the order of their atomics matters. It takes a window of blocks
// at a time, so that the AtomicLog stays small. Between windows the memory is as one core would have left it, and the
// results are the same wherever the windows end, so the clock may choose them.

#include "engine/analysis/LaunchParts.h"
#include "engine/analysis/screen/ScreenAttempt.h"

#include <algorithm>

namespace kernelpad::analysis {
namespace {

using Steady = std::chrono::steady_clock;

// A loop may never end on values that the log has kept from it.
constexpr auto longestWindow = std::chrono::seconds(1);

// For the kernel without its stores and checks, which only has to make the same atomics.
class Prediction final : public cpu::Probes {
public:
    Prediction(AtomicLog &log, SearchMemory &memory, unsigned cores)
    {
        while (m_cores.size() < cores) {
            cpu::AtomicListener &listener = log.forCore(static_cast<unsigned>(m_cores.size()));
            m_cores.emplace_back(memory).atomics = &listener;
        }
    }

    cpu::CoreProbes &forCore(unsigned core) override { return m_cores[core]; }
    std::uint64_t blocksFrom(std::uint64_t) const override { return BlockRange().count; }
    bool wantsStop() override { return Steady::now() > m_end; }

private:
    struct Core final : cpu::CoreProbes {
        explicit Core(SearchMemory &shared)
            : memory(shared)
        {
        }

        bool probed(std::uint64_t, std::uint64_t, const cpu::Region *region, const cpu::Probe &probe) override
        {
            if (PartialCopy *copy = region ? memory.copyOf(region->address) : nullptr)
                cover(*copy, probe);
            return true;
        }

        bool storing(const cpu::Region &, const cpu::Probe &, std::span<const std::uint64_t, warpSize>) override
        {
            return true;
        }

        void missed() override {}
        bool blockEnded(std::uint64_t, std::uint64_t, bool) override { return true; }

        SearchMemory &memory;
    };

    std::deque<Core> m_cores;
    Steady::time_point m_end = Steady::now() + longestWindow;
};

std::uint64_t nextWindow(std::uint64_t blocks, std::size_t entries, Steady::duration taken, unsigned cores)
{
    constexpr double mostGrowth = 8;
    constexpr double mostBlocksForCore = 8192;
    const double growth =
        std::min({mostGrowth, static_cast<double>(cores * AtomicLog::usualEntries) / static_cast<double>(entries + 1),
                  std::chrono::duration<double>(longestWindow) / 16 / taken});
    return static_cast<std::uint64_t>(
        std::clamp<double>(growth * static_cast<double>(blocks), cores, mostBlocksForCore * cores));
}

} // namespace

Result<bool> ScreenAttempt::predict(BlockRange window, const Job &job)
{
    Module &module = *KP_TRY(moduleWithout(m_rewritten.needlessForAtomics(m_plan.loadsOfWrittenArrays())));
    Prediction prediction(*m_log, m_setting.memory, m_cores);
    return KP_TRY(launch(module, {.blocks = window, .probes = &prediction}, {job.stop})).finished
        && !m_log->hasFailed();
}

// It leaves the blocks to the caller where one core would be as quick, or they cannot be predicted.
Result<> ScreenAttempt::runWindows(const std::vector<std::uint32_t> &dropped, std::uint64_t end, const Job &job)
{
    constexpr std::uint64_t firstThreadsForCore = 4096;
    const bool predicts = m_order == Order::PredictedAtomics;
    std::uint64_t blocks = m_cores * (firstThreadsForCore / m_setting.capture.launch.shape.block.volume());
    Steady::duration gain = std::chrono::milliseconds(2); // over one core, with something in hand
    for (bool isFirst = true; m_nextBlock < end && goesOn() && gain.count() > 0; isFirst = false) {
        const BlockRange window{m_nextBlock, std::min(blocks, end - m_nextBlock)};
        const Steady::time_point start = Steady::now();
        m_log->beginRecording(window);
        if (predicts && !KP_TRY(predict(window, job))) {
            m_kernel.needsOneCore = true;
            break;
        }
        if (predicts)
            m_log->commit();
        const Steady::time_point runStart = Steady::now();
        m_windowEnd = m_plan.tellsThreadsApart() ? runStart + longestWindow : Steady::time_point::max();
        KP_TRY(runPart(dropped, window.first + window.count, job));
        const Steady::time_point runEnd = Steady::now();
        if (!predicts)
            m_log->commit();
        if (m_log->hasFailed() || (predicts && goesOn() && !m_hasSkipped && !m_log->isReplayed()))
            m_doubts.addAll();
        if (m_hasSkipped)
            break;
        const Steady::time_point now = Steady::now();
        // Recording takes about as long as committing, and the first window may have generated code.
        gain += isFirst ? Steady::duration() : (runEnd - runStart) * m_cores - (now - runEnd) - (now - start);
        blocks = nextWindow(window.count, m_log->size(), now - start, m_cores);
    }
    return {};
}

Result<> ScreenAttempt::runWithLog(const std::vector<std::uint32_t> &dropped, std::uint64_t end, const Job &job)
{
    m_log = KP_TRY(AtomicLog::make(m_device, m_setting.memory, m_plan.writtenArrays()));
    m_arrays.defersAtomics = true;
    KP_TRY(runWindows(dropped, end, job));
    m_arrays.defersAtomics = false;
    m_log = nullptr;
    m_cores = 1;
    return runPart(dropped, end, job);
}

} // namespace kernelpad::analysis
