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
    CoreScreen &screen = m_coreScreens.try_emplace(core, m_coreSetting).first->second;
    screen.logAtomics(m_log ? &m_log->forCore(core) : nullptr);
    return screen;
}

bool ScreenAttempt::wantsStop()
{
    if (m_log && std::chrono::steady_clock::now() > m_windowEnd)
        m_log->fail();
    return (m_log && m_log->hasFailed()) || (m_setting.isOverdrawn && m_setting.isOverdrawn());
}

ScreenAttempt::Order ScreenAttempt::chooseOrder() const
{
    if (!m_needsOrder)
        return Order::Any;
    if (m_kernel.needsOneCore)
        return Order::OneCore;
    if (m_rewritten.dependsOnlyOnRetries && !m_setting.needsExactMemory)
        return Order::Any;
    if (m_rewritten.mayTakeTickets && !m_rewritten.roundsByBlockOrder && m_plan.hasLoneTicket())
        return Order::LastTicket;
    if (!m_rewritten.mayLogAtomics)
        return Order::OneCore;
    const bool usesResults = m_rewritten.usesAtomicResults || (m_rewritten.ticket && !m_rewritten.mayTakeTickets);
    return usesResults ? Order::PredictedAtomics : Order::RecordedAtomics;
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
    m_result.isSharedOut = m_order != Order::OneCore && !(m_needsOrder && m_kernel.needsOneCore);
    m_result.doubted = m_doubts.blocks();
    m_result.written = m_arrays.written();
    return std::move(m_result);
}

bool ScreenAttempt::isWorthRepeating() const
{
    return m_arrays.isRevised()
        && !std::ranges::contains(m_plan.arrays | std::views::values, Sharing::Unclear, &ArrayPlan::sharing);
}

bool ScreenAttempt::mayPassOnOneCore() const
{
    return m_needsOrder && m_order != Order::OneCore;
}

bool ScreenAttempt::finishCores()
{
    return std::ranges::all_of(m_coreScreens | std::views::values, &CoreScreen::finish);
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
    m_order = mayShareOut ? chooseOrder() : Order::OneCore;
    m_cores = m_order == Order::OneCore ? 1 : coresOf(m_device);
    m_coreSetting.isConcurrent = m_cores > 1;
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
    const bool checksTicket = m_rewritten.ticket && (m_order == Order::LastTicket || m_order == Order::RecordedAtomics);
    if (m_rewritten.ticket && !checksTicket)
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
    const std::uint64_t end = m_blocks - (m_rewritten.mayTakeTickets && m_order != Order::OneCore ? 1 : 0);
    KP_TRY(m_order >= Order::RecordedAtomics ? runWithLog(dropped, end, job) : runPart(dropped, end, job));
    if (checksTicket)
        dropped.push_back(m_rewritten.ticket->check);
    if (end < m_blocks)
        finishCores();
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
    if (!goesOn() || m_nextBlock >= end)
        return {};
    Module &module = *KP_TRY(moduleWithout(dropped));
    CpuOptions options{.blocks = {m_nextBlock, end - m_nextBlock}, .probes = this};
    m_nextBlock = end;
    if (!m_skipped.empty())
        options.chooseBlock = [this](std::uint64_t next) { return nextToRun(next); };
    else if (m_setting.chooseBlock)
        options.chooseBlock = [this](std::uint64_t next) {
            const std::uint64_t chosen = m_setting.chooseBlock(next);
            m_hasSkipped |= chosen != next;
            return chosen;
        };
    append(m_result.launch, KP_TRY(launch(module, std::move(options), job)));
    return {};
}

Result<LaunchOutcome> ScreenAttempt::launch(Module &module, CpuOptions options, const Job &job)
{
    const CpuOptions &usual = m_device.options();
    options.cores = m_cores;
    options.optimise = usual.optimise;
    options.pause = usual.pause;
    options.reaching = usual.reaching;
    std::swap(m_device.options(), options);
    Result<LaunchOutcome> outcome = m_device.launch(module, m_setting.capture.launch, job);
    m_device.options() = std::move(options);
    return outcome;
}

} // namespace kernelpad::analysis
