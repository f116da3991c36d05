#pragma once

#include "engine/analysis/memory/PointerSources.h"
#include "engine/cpu/Observer.h"

#include <boost/unordered_map.hpp>

namespace kernelpad::analysis {

// A pointer in a register, as one statement uses it. Each is made once for a launch.
struct PointerUse {
    const cpu::Site *site = nullptr; // an access, or the store of an argument or a result
    std::string_view name;
    PointerSource source;
};

// Follows a pointer back through the calls that passed it down.
class PointerTracer {
public:
    explicit PointerTracer(cpu::LaunchView launch)
        : m_addresses(launch.sites().size())
    {
    }

    const PointerSources &sourcesIn(const ptx::Function &function);
    const PointerUse &addressOf(const cpu::Site &access);
    const PointerUse &argumentOf(const cpu::Site &call, PointerSource parameter);
    const PointerUse &storedBy(const cpu::Site &store, const ptx::Argument &value);

    // Calls visit(frame, use) from `start` outwards, and gives the last. A Parameter is then the kernel's.
    template <class Visit>
    std::pair<PointerSource, cpu::FrameView> follow(cpu::FrameView start, const PointerUse &first, Visit visit)
    {
        std::optional frame = start;
        for (const PointerUse *use = &first;; frame.emplace(*frame->caller())) {
            visit(*frame, *use);
            if (use->source.kind != PointerSource::Kind::Parameter || !frame->callSite())
                return {use->source, *frame};
            use = &argumentOf(*frame->callSite(), use->source);
        }
    }

private:
    std::map<const ptx::Function *, PointerSources> m_sources;
    std::vector<PointerUse> m_addresses; // by site
    boost::unordered_map<const ptx::Argument *, PointerUse> m_stored;
    boost::unordered_map<std::tuple<std::uint32_t, std::uint64_t, std::uint64_t>, PointerUse>
        m_arguments; // by site, argument and offset
};

// A function's sites lie side by side.
inline const cpu::Site &siteOf(const ptx::Statement &statement, const cpu::Site &inSameFunction)
{
    return (&inSameFunction)[&statement - inSameFunction.statement];
}

} // namespace kernelpad::analysis
