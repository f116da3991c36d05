#include "engine/analysis/ranges/RangeSearch.h"

#include "engine/analysis/ranges/RangeRun.h"
#include "engine/base/Log.h"

#include <utility>

namespace kernelpad::analysis {

Result<std::optional<SearchedRanges>> searchInRanges(RangeSetting setting, const Job &job)
{
    using enum RangeRun::Verdict;
    constexpr int mostRuns = 6;
    const LaunchCapture &capture = setting.search.capture;
    const bool isWhole = setting.blocks.empty();
    WatchedArrays watched;
    for (int runs = 0; runs < mostRuns && !(isWhole && setting.blocksInRange >= setting.count()); ++runs) {
        const bool isSecondLook = !watched.empty();
        RangeRun run(setting, watched);
        const RangeRun::Verdict verdict = KP_TRY(run.run(job));
        logLine("search", "the exact checks of {} blocks of {}, {} at a time: {}", setting.count(),
                capture.launch.symbol, setting.blocksInRange,
                std::array{"done", "it writes another array", "the ranges clash",
                           "the blocks must run in order"}[std::to_underlying(verdict)]);
        if (verdict == Done && (watched.empty() || isSecondLook || run.hasTimedOut()))
            return run.takeResult();
        if (verdict == NeedsOrder)
            break;
        if (verdict == NeedsOneRange)
            setting.blocksInRange = setting.count();
    }
    return std::nullopt;
}

} // namespace kernelpad::analysis
