#pragma once

#include "engine/analysis/RegionAccess.h"
#include "engine/analysis/SequenceCursor.h"
#include "engine/analysis/rows/RowFlow.h"
#include "engine/analysis/values/FlowPlan.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <set>
#include <unordered_map>

namespace kernelpad::analysis {

// Follows the row that a pointer was made from through the registers, calls and memory of a -G build.
class KeptRows {
public:
    struct Row {
        DeviceAddress start = 0;
        std::uint64_t bytes = 0;
    };

    struct Rows {
        LaneMask lanes = 0; // that have one
        std::array<Row, warpSize> each;
    };

    // `flows` is by site. With none, nothing is followed.
    KeptRows(cpu::LaunchView launch, std::vector<RowFlow> flows);

    void enter(cpu::WarpView warp);
    void leave(cpu::WarpView warp);
    void run(cpu::WarpView warp, const cpu::SequenceEvent &event);
    // Gives those that the access must stay in, or null. They are valid until the next event.
    const Rows *access(const RegionAccess &request);

private:
    struct Call {
        const FlowPlan *plan = nullptr;
        std::vector<LaneMask> lanes; // by slot; a parameter's rows are in the first of each 8 bytes
        std::unordered_map<ValueSlot, Rows> rows;
        std::pair<const cpu::Site *, LaneMask> announced; // a statement that makes a row, but had not yet run

        const Rows *find(ValueSlot slot) { return lanes[slot] != 0 ? &rows[slot] : nullptr; }
        void set(ValueSlot slot, LaneMask active, const Rows *value);
        const FlowStep &stepAt(const cpu::Site &site) const { return plan->stepAt(site); }
    };

    Call &callOf(const cpu::FrameView &frame) { return m_calls[frame.key()]; }
    Call &catchUp(cpu::WarpView warp, std::span<const cpu::Site> passed);
    void step(const cpu::FrameView &frame, Call &call, const cpu::Site &site, LaneMask lanes) const;
    static void moveParameter(Call &call, const cpu::Site &site, LaneMask lanes);
    void load(const RegionAccess &request, Call &call);
    void store(const RegionAccess &request, Call &call);

    std::vector<RowFlow> m_flows;
    SequenceCursor m_cursor;
    std::map<const ptx::Function *, FlowPlan> m_plans;
    std::unordered_map<const void *, Call> m_calls; // by FrameView::key()
    boost::unordered_flat_map<std::uintptr_t, Row> m_stored; // by where the host holds those 8 bytes
    std::set<std::pair<cpu::Space, std::uint64_t>> m_holders; // the regions that have had one, by id
};

} // namespace kernelpad::analysis
