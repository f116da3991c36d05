#include "engine/analysis/ranges/Trial.h"

#include "engine/analysis/BugFinder.h"
#include "engine/analysis/SearchBudget.h"
#include "engine/ptx/StrongAccess.h"

#include <algorithm>

namespace kernelpad::analysis {
namespace {

constexpr std::uint64_t mostWork = 1 << 20;
constexpr double workInSecond = 2e6; // on a slow core

bool mayPoll(const cpu::Site &site)
{
    return site.statement->opcode == "atom" || ptx::isStrong(*site.statement);
}

class TrialObserver : public cpu::Observer {
public:
    explicit TrialObserver(cpu::Interests interests)
        : m_interests(interests)
    {
    }

    cpu::Interests interests() const override { return m_interests; }

    void launchBegan(cpu::LaunchView launch) override
    {
        m_launch.emplace(launch);
        const ptx::Module &module = launch.module();
        const auto isDeviceRuntime = [&](const ptx::Argument &argument) {
            const auto callee = module.functionsByName.find(argument.name);
            return callee != module.functionsByName.end() && !module.functions[callee->second].hasBody
                && argument.name != "vprintf" && argument.name != "__assertfail";
        };
        trial.canDivide =
            launch.cluster().volume() == 1 && std::ranges::none_of(launch.sites(), [&](const cpu::Site &site) {
                return site.statement->opcode == "call"
                    && std::ranges::any_of(site.statement->arguments, isDeviceRuntime);
            });
        trial.statements = launch.sites().size();
        trial.mayWait = std::ranges::any_of(launch.sites(), mayPoll);
        if (!trial.canDivide)
            stop();
    }

    void accessed(cpu::WarpView, const cpu::MemoryEvent &event) override
    {
        for (const cpu::RegionLanes &part : event.targets.regions)
            if (event.kind != cpu::AccessKind::Load && part.region && part.region->space == cpu::Space::Global)
                trial.writtenArrays.insert(part.region->address);
        count(1);
    }

    void executingSequence(cpu::WarpView, const cpu::SequenceEvent &event) override
    {
        constexpr std::size_t statementsForEvent = 16; // that take as long
        count(1 + event.sites.size() / statementsForEvent);
    }

    void count(std::uint64_t events)
    {
        trial.work = std::min(trial.work + events, mostWork);
        if (trial.work == mostWork)
            stop();
    }

    Trial trial;

private:
    void stop() const { m_launch->stop(); }

    cpu::Interests m_interests;
    std::optional<cpu::LaunchView> m_launch;
};

} // namespace

std::uint64_t Trial::blocksInRange(std::uint64_t blocks, Dim3 block) const
{
    constexpr std::uint64_t mostRanges = 64;
    constexpr std::uint64_t threadsInRange = 1 << 17; // enough, however little the one block did
    // Which makes up for setting up a BugFinder.
    const std::uint64_t workInRange = std::min<std::uint64_t>(2000 + 10 * statements, 50'000);
    const std::uint64_t enough = std::min(workInRange / (work + 1), threadsInRange / block.volume());
    return work == 0 ? blocks : std::max(enough, (blocks - 1) / mostRanges) + 1;
}

std::vector<std::uint64_t> Trial::sampleOf(std::span<const std::uint64_t> blocks, Dim3 grid, double seconds) const
{
    // A power of two, since the seconds that earlier launches leave vary a little.
    const std::uint64_t affordable = std::bit_floor(static_cast<std::uint64_t>(seconds * workInSecond)) / (work + 1);
    const Dim3 shape = blocks.empty() ? grid : Dim3{static_cast<std::uint32_t>(blocks.size())};
    if (!canDivide || work == 0 || shape.volume() <= std::max<std::uint64_t>(affordable, 2))
        return {};
    const std::uint64_t first = affordable / 8 + 1;
    std::set<std::uint64_t> chosen = mayWait ? std::set<std::uint64_t>() : edgeBlocks(shape, first, first);
    for (std::uint64_t index = 0; index < first; ++index)
        chosen.insert(index);
    std::vector<std::uint64_t> sample;
    for (const std::uint64_t index : chosen)
        sample.push_back(blocks.empty() ? index : blocks[index]);
    return sample;
}

Result<Trial> tryBlock(const ScreenSetting &setting, std::optional<std::uint64_t> block, const Job &job)
{
    constexpr auto longestTime = std::chrono::seconds(1); // for a loop that has no events, or waits for another block
    const LaunchCapture &capture = setting.capture;
    if (capture.launch.cooperative
        || std::ranges::contains(capture.memory, CapturedArray::Kind::HeapBlock, &CapturedArray::kind))
        return Trial();
    WatchedArrays watched;
    TrialObserver observer(BugFinder(setting.debugInfo, setting.names, setting.tokens, watched).interests());
    const auto report = [&, end = std::chrono::steady_clock::now() + longestTime](const Progress &) {
        if (std::chrono::steady_clock::now() > end)
            observer.count(mostWork);
    };
    KP_TRY(setting.memory.restore());
    KP_TRY(
        setting.replayer.launch(capture.launch, &observer, {block.value_or(0), block ? 1U : 0U}, {job.stop, report}));
    return std::move(observer.trial);
}

} // namespace kernelpad::analysis
