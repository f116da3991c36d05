#include "engine/analysis/races/KernelTraits.h"

#include "engine/analysis/LibraryKernel.h"
#include "engine/ptx/StrongAccess.h"

#include <algorithm>

namespace kernelpad::analysis {

const ptx::Argument *threadCountOf(const ptx::Statement &barrier)
{
    const bool votes = std::ranges::contains(barrier.modifiers, "red");
    return barrier.arguments.size() > (votes ? 3 : 1) ? &barrier.arguments[votes ? 2 : 1] : nullptr;
}

KernelTraits::KernelTraits(cpu::LaunchView launch)
    : isLibrary(isLibraryKernel(launch.kernel().name))
    , compactsInPlace(isLibrary && (launch.kernel().name.contains("Select") || launch.kernel().name.contains("Unique")))
    , isCachedLoad(launch.sites().size())
{
    bool releases = false;
    bool polls = false;
    for (const cpu::Site &site : launch.sites()) {
        const ptx::Statement &statement = *site.statement;
        const std::string_view opcode = statement.opcode;
        const auto has = [&](auto... names) { return (std::ranges::contains(statement.modifiers, names) || ...); };
        if (opcode == "ld" || opcode == "st" || opcode == "atom" || opcode == "red") {
            const bool isStrongLoad = opcode == "ld" && ptx::isStrong(statement);
            hasNarrowScopes |= has("cta", "cluster");
            releases |= has("release", "acq_rel");
            polls |= opcode == "atom" || isStrongLoad;
            isCachedLoad[site.index] = opcode == "ld" && !isStrongLoad && !has("cg", "nc");
        } else if (opcode == "bar" || opcode == "barrier") {
            hasPartialBarriers |= !has("warp", "cluster") && threadCountOf(statement);
        } else {
            releases |= opcode == "membar" || (opcode == "fence" && !has("proxy"));
            usesAsyncProxy |= opcode == "wgmma" || (opcode == "cp" && has("bulk"));
            hasPartialBarriers |= opcode == "mbarrier";
        }
    }
    mayPassFlags = releases && polls && !isLibrary;
}

} // namespace kernelpad::analysis
