#pragma once

#include "engine/analysis/RegionAccess.h"
#include "engine/analysis/memory/PointerTracer.h"
#include "engine/debug/DebugInfo.h"
#include "engine/ptx/RowAccess.h"

namespace kernelpad::analysis {

struct FrameVariable {
    const debug::LocalVariable *description = nullptr;
    std::int64_t start = 0; // in the frame's Region
};

// A local frame's Region has no address, but starts at a multiple of twice the largest frame.
constexpr std::uint64_t offsetInFrame(DeviceAddress address)
{
    return address % (2 * cpu::addresses::largestLocalFrame);
}

// Of an access to local memory.
inline std::optional<cpu::FrameView> frameReachedBy(const RegionAccess &request)
{
    std::optional frame = request.view.frame();
    while (frame && frame->local(0).data() != request.event.targets.partOf(firstLane(request.lanes)).data)
        goToCaller(frame);
    return frame;
}

// Knows which local variable a pointer was made from, also after it was passed, returned or kept in local memory.
class LocalPointers {
public:
    using Variables = std::array<const FrameVariable *, warpSize>; // null where it is not known

    LocalPointers(cpu::LaunchView launch, PointerTracer &tracer, const debug::DebugInfo &debugInfo)
        : m_sites(launch.sites())
        , m_tracer(tracer)
        , m_debugInfo(debugInfo)
    {
    }

    // Of an access's address. Null when no lane's is known; valid until the next call.
    const Variables *behind(cpu::WarpView warp, const cpu::Site &access)
    {
        return behind(warp, m_tracer.addressOf(access));
    }

    // The same for an access that has happened, which also tells apart the variables that a pointer was chosen from.
    const Variables *behind(cpu::WarpView warp, const cpu::MemoryEvent &event);

    // The one that holds this byte of the frame that an access reached.
    FrameVariable around(const RegionAccess &request, std::int64_t offset) const;

    void access(cpu::WarpView warp, const cpu::MemoryEvent &event); // of local memory
    void leave(cpu::WarpView warp);

private:
    struct Declared {
        FrameVariable variable;
        Variables inAllLanes{};
    };

    // Its value shows whether anything else has been written over it.
    struct StoredPointer {
        std::uint64_t value = 0;
        const FrameVariable *variable = nullptr;
    };

    using ResultKey = std::tuple<const void *, std::uint64_t, std::uint64_t>; // the frame's, and a PointerSource
    using Results = std::map<std::uint64_t, const PointerUse *>; // by offset

    const Variables *behind(cpu::WarpView warp, const PointerUse &use);
    const Variables *variableAt(const cpu::FrameView &frame, std::uint64_t offset);
    void setResult(const ResultKey &key, LaneMask lanes, const Variables *variables);
    const Results &resultsOf(const ptx::Function &function);

    std::span<const cpu::Site> m_sites;
    PointerTracer &m_tracer;
    const debug::DebugInfo &m_debugInfo;
    std::map<std::pair<const ptx::Function *, std::uint64_t>, Declared> m_declared;
    boost::unordered_map<const std::byte *, StoredPointer> m_stored; // by where it lies
    // For a struct that is copied in smaller parts. Null for an address that was stored as that of two variables.
    boost::unordered_map<std::uint64_t, const FrameVariable *> m_values;
    boost::unordered_map<ResultKey, Variables> m_results;
    std::map<const ptx::Function *, Results> m_returned;
    std::map<const cpu::Site *, std::vector<ptx::Subscript>> m_subscripts;
    Variables m_chosen{};
};

} // namespace kernelpad::analysis
