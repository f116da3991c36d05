#pragma once

#include "engine/analysis/RegionAccess.h"
#include "engine/analysis/SequenceCursor.h"
#include "engine/analysis/memory/PointerTracer.h"

namespace kernelpad::analysis {

// Says which parameter a pointer comes from where only the run can tell, as after `t = a; a = b; b = t;` in a loop.
class SwappedPointers {
public:
    using Parameters = std::array<std::uint8_t, warpSize>; // each lane's index
    static constexpr std::uint8_t unknown = 63;

    explicit SwappedPointers(cpu::LaunchView launch)
        : m_cursor(launch.sites())
    {
    }

    void watch(const ptx::Function &function, const PointerSources &sources);
    void run(cpu::WarpView warp, const cpu::SequenceEvent &event);
    void reach(cpu::WarpView warp, const cpu::Site &access);
    // Null unless the register may come from several.
    const Parameters *find(const cpu::FrameView &frame, std::string_view pointer) const;

private:
    struct Copy {
        std::size_t to = 0;
        std::optional<std::size_t> from;
        std::uint8_t parameter = unknown; // without `from`
    };

    struct Plan {
        std::map<std::string_view, std::size_t> slots; // of the registers with several sources
        std::vector<std::optional<Copy>> copies; // by statement
    };

    void step(const cpu::FrameView &frame, const Plan &plan, std::span<const cpu::Site> sites, LaneMask lanes);

    SequenceCursor m_cursor;
    std::map<const ptx::Function *, Plan> m_plans;
    std::map<const void *, std::vector<Parameters>> m_calls; // by FrameView::key() and slot
};

} // namespace kernelpad::analysis
