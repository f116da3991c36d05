#include "engine/analysis/screen/Screen.h"

#include "engine/analysis/screen/FactFinder.h"
#include "engine/analysis/screen/ScreenAttempt.h"
#include "engine/base/Log.h"
#include "engine/base/Text.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace kernelpad::analysis {

struct ScreenCache {
    std::map<std::string, ScreenedKernel> kernels; // by symbol
};

namespace {

// A launch of no blocks gives it the kernel's Sites.
class KernelRewriter : public cpu::Observer {
public:
    KernelRewriter(const ScreenSetting &setting, ScreenedKernel &kernel)
        : m_setting(setting)
        , m_kernel(kernel)
    {
    }

    // A BugFinder's, so that one decoding serves both.
    cpu::Interests interests() const override
    {
        const bool isDebugBuild = !m_setting.debugInfo.functions.empty();
        return {.sequences = isDebugBuild, .operands = isDebugBuild};
    }

    void launchBegan(cpu::LaunchView launch) override
    {
        FactFinder finder(launch, m_setting.tokens, m_setting.debugInfo, m_setting.names);
        const rewrite::SourceFacts facts = finder.facts();
        m_kernel.rewritten = rewrite::RewrittenKernel::make(launch.module(), launch.kernel(), facts);
        std::ranges::transform(launch.kernel().parameters, std::back_inserter(m_kernel.parameterBytes),
                               &ptx::Variable::bytes);
        m_kernel.isRestrict = facts.restrictParameters(launch.kernel());
    }

private:
    const ScreenSetting &m_setting;
    ScreenedKernel &m_kernel;
};

} // namespace

Screen::Screen(const ScreenSetting &setting)
    : m_setting(setting)
{
}

Screen::~Screen() = default;

Result<std::optional<ScreenedLaunch>> Screen::run(const Job &job)
{
    constexpr int mostAttempts = 8;
    const Launch &launch = m_setting.capture.launch;
    if (launch.cooperative || launch.shape.cluster.volume() > 1)
        return std::nullopt;
    std::shared_ptr<ScreenCache> &cache = m_setting.replayer.screenCache();
    if (!cache)
        cache = std::make_shared<ScreenCache>();
    const auto [entry, isNew] = cache->kernels.try_emplace(launch.symbol);
    ScreenedKernel &kernel = *(m_kernel = &entry->second);
    if (KernelRewriter rewriter(m_setting, kernel); isNew)
        KP_TRY(m_setting.replayer.launch(launch, &rewriter, {0, 0}, job));
    if (!kernel.rewritten || !std::ranges::equal(launch.arguments, kernel.parameterBytes, {}, &ArgumentBytes::size))
        return std::nullopt;

    const auto newPlan = [&] {
        return std::make_unique<ScreenPlan>(*kernel.rewritten, m_setting.capture, m_setting.names,
                                            m_setting.needsMemory);
    };
    m_plan = newPlan();
    for (int attempts = 1; !kernel.hasFailed; ++attempts) {
        KP_TRY(m_setting.memory.restore());
        ScreenAttempt attempt(m_setting, kernel, *m_plan, {});
        Result<std::optional<ScreenedLaunch>> screened = attempt.run(job);
        KP_TRY(job.checkStop());
        logLine("search", "attempt {} to screen {}: {}", attempts, launch.symbol,
                !screened                          ? screened.error().message
                    : !*screened                   ? "unclear"
                    : (*screened)->doubted.empty() ? (*screened)->isSharedOut ? "clean" : "clean, on one core"
                                                   : "it doubts " + counted((*screened)->doubted.size(), "block"));
        if (screened && *screened)
            return screened;
        kernel.hasFailed = !screened || attempts == mostAttempts || !attempt.isWorthRepeating();
        if (kernel.hasFailed && screened && attempt.mayPassOnOneCore()) {
            kernel.hasFailed = false;
            kernel.needsOneCore = true;
            m_plan = newPlan();
            attempts = 0;
        }
    }
    kernel.modules.clear();
    return std::nullopt;
}

Result<std::optional<ScreenedLaunch>> Screen::runOthers(std::span<const std::uint64_t> doubted,
                                                        const Footprint &footprint, const Job &job)
{
    // No probes would bring in the pages of such an array.
    for (const auto &[address, plan] : m_plan->arrays)
        if (plan.sharing == Sharing::ReadOnly && m_setting.memory.copyOf(address))
            return std::nullopt;
    if (!m_setting.needsMemory)
        KP_TRY(m_setting.memory.restore());
    ScreenAttempt attempt(m_setting, *m_kernel, *m_plan, doubted);
    std::optional<ScreenedLaunch> others = KP_TRY(attempt.run(job));
    if (!others || !attempt.arrays().areApartFrom(footprint))
        return std::nullopt;
    footprint.markWritten(others->written);
    return others;
}

bool Screen::doBlocksClash() const
{
    return m_plan && std::ranges::contains(m_plan->arrays | std::views::values, Sharing::Unclear, &ArrayPlan::sharing);
}

bool Screen::doAtomicsCommute() const
{
    return m_plan && m_kernel->rewritten->isWhole && !needsBlockOrder(*m_kernel->rewritten, m_setting);
}

std::set<DeviceAddress> Screen::writtenArrays() const
{
    std::set<DeviceAddress> written;
    for (const auto &[address, plan] : m_plan ? m_plan->arrays : ArrayPlans())
        if (plan.sharing > Sharing::ReadOnly)
            written.insert(address);
    return written;
}

} // namespace kernelpad::analysis
