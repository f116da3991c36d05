#include "engine/analysis/screen/ScreenAttempt.h"

#include "engine/analysis/LaunchParts.h"
#include "engine/base/Fail.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace kernelpad::analysis {
namespace {

// Beyond, it saves little to leave the others out of the exact checks. A block that waits for a doubted one would hang.
std::uint64_t mostDoubts(const rewrite::RewrittenKernel &kernel, std::uint64_t blocks)
{
    return kernel.mayPoll ? 0 : std::min<std::uint64_t>(blocks / 4, 4096);
}

} // namespace

bool needsBlockOrder(const rewrite::RewrittenKernel &kernel, const ScreenSetting &setting)
{
    return kernel.dependsOnBlockOrder || (kernel.roundsByBlockOrder && setting.needsExactMemory);
}

ScreenAttempt::ScreenAttempt(const ScreenSetting &setting, ScreenedKernel &kernel, ScreenPlan &plan,
                             std::span<const std::uint64_t> skipped)
    : m_setting(setting)
    , m_device(setting.replayer.device())
    , m_kernel(kernel)
    , m_rewritten(*kernel.rewritten)
    , m_plan(plan)
    , m_skipped(skipped)
    , m_blocks(setting.capture.launch.shape.grid.volume())
    , m_needsOrder(needsBlockOrder(m_rewritten, setting))
    , m_arrays(setting.capture.memory, plan.arrays, setting.memory)
    , m_doubts(m_needsOrder || !skipped.empty() ? 0 : mostDoubts(m_rewritten, m_blocks))
    , m_coreSetting{m_arrays, m_doubts, m_rewritten.narrowestAccess, m_blocks - 1, m_rewritten.mayTakeTickets}
{
}

cpu::CoreProbes &ScreenAttempt::forCore(unsigned core)
{
    const std::scoped_lock lock(m_mutex);
    return m_cores.try_emplace(core, m_coreSetting).first->second;
}

std::uint64_t ScreenAttempt::nextToRun(std::uint64_t block) const
{
    for (auto skipped = std::ranges::lower_bound(m_skipped, block); skipped != m_skipped.end() && *skipped == block;
         ++skipped)
        ++block;
    return block;
}

std::uint64_t ScreenAttempt::blocksFrom(std::uint64_t chosen) const
{
    const auto skipped = std::ranges::upper_bound(m_skipped, chosen);
    return skipped == m_skipped.end() ? m_blocks : *skipped - chosen;
}

Result<std::optional<ScreenedLaunch>> ScreenAttempt::run(const Job &job)
{
    try {
        KP_TRY(prepareMemory());
    } catch (const std::bad_alloc &) {
        return fail(ErrorKind::OutOfMemory, "This machine has too little memory left for the search.");
    }
    KP_TRY(runParts(job));
    // Any other finding has put its block in doubt.
    const auto hangs = [](const Finding &each) {
        return each.kind == FindingKind::Deadlock || each.kind == FindingKind::ResourceLimit;
    };
    if (std::ranges::any_of(std::exchange(m_result.launch.findings, {}), hangs) || m_doubts.hasAll()
        || m_arrays.isRevised() || !finishCores())
        return std::nullopt;
    m_arrays.compact(m_device.corePool(), coresOf(m_device));
    if (!m_arrays.areBlocksApart() || m_plan.mayBreakRestrict(m_kernel.isRestrict))
        return std::nullopt;
    m_result.doubted = m_doubts.blocks();
    m_result.written = m_arrays.written();
    return std::move(m_result);
}

bool ScreenAttempt::isWorthRepeating() const
{
    if (m_arrays.isRevised())
        return !std::ranges::contains(m_plan.arrays | std::views::values, Sharing::Unclear, &ArrayPlan::sharing);
    return m_runsLastAlone && m_plan.takesTicketsInOrder;
}

bool ScreenAttempt::finishCores()
{
    return std::ranges::all_of(m_cores | std::views::values, &CoreScreen::finish);
}

// A small array gets its own copy at its first store, which can be only while one core runs.
Result<> ScreenAttempt::prepareMemory()
{
    constexpr std::uint64_t copiedBytesForThread = 4096;
    std::vector<const CapturedArray *> whole;
    std::uint64_t guessedBytes = 0;
    for (const CapturedArray *array : m_plan.writtenArrays()) {
        if (!KP_TRY(m_setting.memory.copyPartly(*array))) {
            whole.push_back(array);
            guessedBytes += m_plan.arrays.contains(array->address) ? 0 : array->contents.bytes.size();
        }
    }
    const bool mayShareOut = coresOf(m_device) > 1 && m_blocks > 1
        && guessedBytes / copiedBytesForThread / m_setting.capture.launch.shape.block.volume() <= m_blocks;
    m_runsLastAlone = mayShareOut && m_rewritten.mayTakeTickets && !m_rewritten.roundsByBlockOrder
        && !m_plan.takesTicketsInOrder && m_plan.hasLoneTicket();
    m_coreSetting.isConcurrent = mayShareOut && (!m_needsOrder || m_runsLastAlone);
    for (const CapturedArray *array : whole) {
        const auto plan = m_plan.arrays.find(array->address);
        // GlobalScreen::compare() makes stores itself.
        if (m_coreSetting.isConcurrent
            || (plan != m_plan.arrays.end() && plan->second.values == StoredValues::Compared))
            KP_TRY(m_device.bytesAt(array->address, array->contents.bytes.size(), true));
    }
    return {};
}

Result<> ScreenAttempt::runParts(const Job &job)
{
    constexpr std::uint64_t fewestBlocksForSecondModule = 16;
    std::vector<std::uint32_t> dropped = m_plan.needless(m_setting.needsExactMemory);
    if (m_rewritten.ticket && !m_runsLastAlone)
        dropped.push_back(m_rewritten.ticket->check);
    if ((!m_rewritten.sameInEveryBlock.empty() || !m_rewritten.warpSyncs.empty())
        && m_blocks >= fewestBlocksForSecondModule) {
        KP_TRY(runPart(dropped, nextToRun(0) + 1, job));
        if (m_doubts.blocks().empty()) {
            dropped.insert(dropped.end(), m_rewritten.sameInEveryBlock.begin(), m_rewritten.sameInEveryBlock.end());
            if (!m_plan.tellsThreadsApart())
                dropped.insert(dropped.end(), m_rewritten.warpSyncs.begin(), m_rewritten.warpSyncs.end());
            m_coreSetting.checksShared = !m_rewritten.isSharedSameInEveryBlock;
        }
    }
    if (m_runsLastAlone) {
        KP_TRY(runPart(dropped, m_blocks - 1, job));
        m_plan.takesTicketsInOrder = m_doubts.hasAll() && !m_arrays.isRevised();
        dropped.push_back(m_rewritten.ticket->check);
        finishCores();
    }
    return runPart(dropped, m_blocks, job);
}

Result<Module *> ScreenAttempt::moduleWithout(const std::vector<std::uint32_t> &dropped)
{
    std::unique_ptr<Module> &module = m_kernel.modules[dropped];
    if (module)
        return module.get();
    VariablePlaces places;
    for (const std::string_view symbol : m_rewritten.variables)
        places.emplace(symbol,
                       VariablePlace{KP_TRY(m_setting.replayer.module().variable(std::string(symbol))).address, true});
    module = KP_TRY(m_device.loadAt({m_rewritten.print(dropped)}, places));
    return module.get();
}

// The blocks before `end` that have not run, unless the attempt is over.
Result<> ScreenAttempt::runPart(const std::vector<std::uint32_t> &dropped, std::uint64_t end, const Job &job)
{
    if (!m_result.launch.finished || m_doubts.hasAll() || m_arrays.isRevised())
        return {};
    Module &module = *KP_TRY(moduleWithout(dropped));
    const std::uint64_t first = std::exchange(m_nextBlock, end);
    const CpuOptions before = std::exchange(m_device.options(), {});
    m_device.options() = {.cores = m_coreSetting.isConcurrent ? before.cores : 1,
                          .optimise = before.optimise,
                          .blocks = {first, end - first},
                          .chooseBlock = m_setting.chooseBlock,
                          .pause = before.pause,
                          .probes = this,
                          .reaching = before.reaching};
    if (!m_skipped.empty())
        m_device.options().chooseBlock = [this](std::uint64_t next) { return nextToRun(next); };
    Result<LaunchOutcome> outcome = m_device.launch(module, m_setting.capture.launch, job);
    m_device.options() = before;
    append(m_result.launch, KP_TRY(std::move(outcome)));
    return {};
}

} // namespace kernelpad::analysis
