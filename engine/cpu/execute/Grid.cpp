#include "engine/cpu/execute/Grid.h"

#include "engine/base/Fail.h"
#include "engine/base/Interrupt.h"
#include "engine/compiler/Occupancy.h"
#include "engine/cpu/execute/Core.h"
#include "engine/cpu/execute/CorePool.h"
#include "engine/cpu/execute/Probes.h"

#include <algorithm>
#include <utility>

namespace kernelpad::cpu {
namespace {

using namespace std::chrono_literals;

constexpr auto timeOnOneCore = 200us; // several times what it costs to wake a thread
constexpr std::uint64_t manyThreads = 1 << 14;
constexpr auto timeBetweenReports = 100ms;

double secondsOf(Clock::duration duration)
{
    return std::chrono::duration<double>(duration).count();
}

} // namespace

void OutputLog::add(std::uint64_t block, std::string text)
{
    const std::scoped_lock lock(m_mutex);
    m_bytes += text.size();
    m_texts[block] = std::move(text);
    while (m_bytes - m_texts.rbegin()->second.size() > maxOutputBytes) {
        m_bytes -= m_texts.rbegin()->second.size();
        m_texts.erase(std::prev(m_texts.end()));
    }
    if (m_bytes > maxOutputBytes)
        m_lastUsefulBlock = m_texts.rbegin()->first;
}

void OutputLog::writeTo(LaunchOutcome &outcome, std::uint64_t lastBlock) const
{
    for (const auto &[block, text] : m_texts)
        if (block <= lastBlock)
            outcome.output += text;
    outcome.outputCut = outcome.output.size() > maxOutputBytes;
    if (outcome.outputCut)
        outcome.output.resize(maxOutputBytes);
}

Grid::Grid(const LaunchSetting &setting)
    : m_setting(setting)
    , m_sharedVariables(code().sharedVariables)
    , m_sharedBytes(m_sharedVariables.front().sharedOffset + launch().shape.sharedBytes)
    , m_parameterMemory(code().parameterBytes)
    , m_parameters{.space = Space::Param,
                   .size = code().parameterBytes,
                   .data = m_parameterMemory.data(),
                   .address = addresses::startOfSlot(addresses::ParameterSlot)}
    , m_clusters{launch().shape.grid, setting.cluster}
{
    m_sharedVariables.front().size = launch().shape.sharedBytes;
    for (std::size_t index = 0; index < launch().arguments.size(); ++index)
        std::ranges::copy(launch().arguments[index], m_parameters.data + code().parameterOffsets[index]);
    if (setting.options.pause)
        memory().reserveExtents();
    memory().setParameters(&m_parameters);

    const std::uint64_t total = launch().shape.grid.volume();
    m_blocks.first = std::min(setting.options.blocks.first, total);
    m_blocks.count = std::min(setting.options.blocks.count, total - m_blocks.first);
    m_blocks = m_clusters.turnsOf(m_blocks);
    if (m_clusters.size() > 1 || code().usesCluster)
        addPeerVariables();
}

Grid::~Grid()
{
    awaitOtherCores();
    memory().setParameters(nullptr);
}

ThreadId Grid::threadId(std::uint64_t block, std::uint32_t thread) const
{
    return {positionIn(launch().shape.grid, block), positionIn(launch().shape.block, thread)};
}

std::uint32_t Grid::barrierState() const
{
    return m_setting.workspace ? std::atomic_ref(reinterpret_cast<std::uint32_t *>(m_setting.workspace->data)[1]).load()
                               : 0;
}

Result<LaunchOutcome> Grid::run()
{
    for (Observer *observer : observers())
        observer->launchBegan(LaunchView(*this));
    m_start = Clock::now();
    m_nextReport = m_start + timeBetweenReports;
    if (probes() && cores() > 1 && m_blocks.count >= manyThreads / launch().shape.block.volume())
        startOtherCores();
    work(0);
    awaitOtherCores();
    if (m_error)
        return std::unexpected(*m_error);
    KP_TRY(m_setting.job.checkStop());

    LaunchOutcome outcome = gatherOutcome();
    for (Observer *observer : observers())
        observer->launchEnded(LaunchView(*this), outcome);
    return outcome;
}

LaunchOutcome Grid::gatherOutcome()
{
    LaunchOutcome outcome{.milliseconds = 1000 * secondsOf(Clock::now() - m_start),
                          .findings = m_findings.findings(m_lastReportedBlock)};
    m_output.writeTo(outcome, m_lastReportedBlock);
    for (Finding &finding : outcome.findings) {
        const auto *invalid = std::get_if<cause::InvalidAddress>(&finding.cause);
        if (invalid && m_hasHeapRunOut && invalid->address >> 32 == 0) {
            finding.cause = cause::HeapExhausted{invalid->access, launch().limits.heapBytes};
            finding = withText(std::move(finding));
        }
    }
    const bool isComplete = m_finishedBlocks == m_blocks.count;
    outcome.finished = isComplete && !hasFailed();
    if (m_isPastDeadline && !isComplete && !m_failure) {
        const auto first = std::ranges::find_if(code().sites, [](const Site &site) { return site.line != 0; });
        m_failure = {.cause = cause::Timeout{}};
        if (first != code().sites.end()) {
            m_failure->location = first->location();
            m_failure->stack = callStack(*first, nullptr);
        }
    }
    if (auto *timeout = m_failure ? std::get_if<cause::Timeout>(&m_failure->cause) : nullptr) {
        timeout->finishedBlocks = m_finishedBlocks;
        timeout->blocks = m_blocks.count;
    }
    if (m_failure)
        outcome.findings.push_back(withText(*m_failure));
    return outcome;
}

void Grid::work(unsigned core)
{
    {
        const std::scoped_lock lock(m_mutex);
        m_stuckSince[core] = never;
    }
    try {
        Core worker(*this, core);
        worker.run();
        const std::scoped_lock lock(m_mutex);
        m_findings.merge(worker.findings());
    } catch (const std::bad_alloc &) {
        fail({ErrorKind::OutOfMemory, "This machine ran out of memory while the kernel ran."});
    }
    const std::scoped_lock lock(m_mutex);
    m_stuckSince.erase(core);
    noteActivity();
}

void Grid::startOtherCores()
{
    const std::uint64_t waiting = m_blocks.count - std::min(m_takenBlocks.load(), m_blocks.count);
    m_isConcurrent = waiting > 0;
    m_usesPool = m_setting.pool.start(static_cast<unsigned>(std::min<std::uint64_t>(cores(), waiting + 1)),
                                      [this](unsigned core) { work(core); });
}

void Grid::awaitOtherCores()
{
    if (std::exchange(m_usesPool, false))
        m_setting.pool.wait();
}

BlockRange Grid::takeBlocks(std::uint64_t wanted)
{
    const auto &choose = m_setting.options.chooseBlock;
    const auto lock = choose ? std::unique_lock(m_mutex) : std::unique_lock<std::mutex>();
    if (choose && hasWaitingBlocks()) {
        const std::uint64_t chosen = std::min(choose(m_blocks.first + m_takenBlocks) - m_blocks.first, m_blocks.count)
            / m_clusters.size() * m_clusters.size();
        m_finishedBlocks += chosen - m_takenBlocks.exchange(chosen);
        wanted = probes() ? std::min(wanted, probes()->blocksFrom(m_blocks.first + chosen)) : 1;
    }
    std::uint64_t taken = m_takenBlocks;
    std::uint64_t count = 0;
    do {
        const std::uint64_t left = m_blocks.count - taken;
        count = alignedUp(std::min({wanted, left, left / (4 * cores()) + 1}), m_clusters.size());
    } while (count > 0 && !m_takenBlocks.compare_exchange_weak(taken, taken + count));
    return {m_blocks.first + taken, count};
}

std::uint64_t Grid::residentBlocks() const
{
    constexpr std::uint64_t multiprocessors = 132;
    const auto occupancy =
        occupancyOf("sm_90", {.registers = code().gpuRegisters, .sharedBytes = code().staticSharedBytes},
                    static_cast<std::uint32_t>(launch().shape.block.volume()), launch().shape.sharedBytes);
    return multiprocessors * std::max(occupancy ? occupancy->blocks : 32, 1U);
}

void Grid::noteFinished(std::uint64_t blocks)
{
    m_finishedBlocks += blocks;
    noteActivity();
}

bool Grid::mayRun(std::uint64_t block)
{
    const Clock::time_point now = Clock::now();
    if (!m_isConcurrent && cores() > 1 && now - m_start > timeOnOneCore)
        startOtherCores();
    if (isInterrupted() || (launch().deadline && now > *launch().deadline))
        m_isPastDeadline = true;
    if (now > m_nextReport.load(std::memory_order_relaxed))
        reportProgress(now);
    return !m_isStopped && !m_isPastDeadline && !m_setting.job.stop.stop_requested() && block < m_failedBlock;
}

bool Grid::pause(bool isSpinning)
{
    if (!m_setting.options.pause)
        return false;
    const bool mayBeEnded = m_setting.options.pause(isSpinning);
    memory().setParameters(&m_parameters); // another launch may have run
    return mayBeEnded;
}

void Grid::reportProgress(Clock::time_point now)
{
    const std::unique_lock lock(m_progressMutex, std::try_to_lock);
    if (!lock)
        return;
    m_nextReport = now + timeBetweenReports;
    const std::string name = sourceNameOf(launch().symbol);
    Progress progress{.activity = "Running " + name.substr(0, name.find('('))};
    if (const auto finished = static_cast<double>(m_finishedBlocks.load()); finished > 0) {
        progress.fraction = finished / static_cast<double>(m_blocks.count);
        progress.secondsLeft = secondsOf(now - m_start) * (1 / progress.fraction - 1);
    }
    m_setting.job.report(progress);
    if (probes() && probes()->wantsStop())
        stop();
    pause(false);
}

bool Grid::isEveryCoreStuck(unsigned core, std::uint64_t sinceActivity)
{
    const std::scoped_lock lock(m_mutex);
    m_stuckSince[core] = sinceActivity;
    return std::ranges::all_of(m_stuckSince, [&](const auto &entry) { return entry.second == m_activity; });
}

void Grid::fail(std::uint64_t block, std::optional<Finding> finding)
{
    const std::scoped_lock lock(m_mutex);
    // An earlier block may be waiting for the one that failed, which is then the cause.
    const bool mayWait = finding
        && (finding->kind == FindingKind::Deadlock || finding->kind == FindingKind::Timeout
            || finding->kind == FindingKind::ResourceLimit);
    const bool isConsequence = mayWait && m_failedBlock != never && (!m_failure || finding->kind != m_failure->kind);
    if (!mayWait)
        m_lastReportedBlock = std::min(m_lastReportedBlock, block);
    if (block >= m_failedBlock)
        return;
    m_failedBlock = block;
    if (!isConsequence)
        m_failure = std::move(finding);
}

void Grid::fail(Error error)
{
    const std::scoped_lock lock(m_mutex);
    if (!m_error)
        m_error = std::move(error);
    stop();
}

} // namespace kernelpad::cpu
