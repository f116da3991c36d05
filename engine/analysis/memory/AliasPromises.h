#pragma once

#include "engine/analysis/ArrayNames.h"
#include "engine/analysis/RegionAccess.h"
#include "engine/analysis/memory/PointerTracer.h"
#include "engine/analysis/memory/RestrictPromises.h"
#include "engine/analysis/memory/SwappedPointers.h"

#include <bitset>
#include <boost/unordered_map.hpp>
#include <unordered_map>

namespace kernelpad::analysis {

// Finds __ldg() of bytes that the launch has written.
class ReadOnlyLoads {
public:
    ReadOnlyLoads(cpu::LaunchView launch, const ArrayNames &names);

    void access(const RegionAccess &request); // of global memory
    std::vector<Finding> findings() const { return resultsOf(m_staleLoads); }

private:
    static constexpr std::uint64_t pageBytes = 4096;

    struct Writes {
        std::unordered_map<std::uint64_t, std::bitset<pageBytes>> pages;
        const cpu::Site *latest = nullptr;
    };

    const ArrayNames &m_names;
    std::vector<bool> m_isReadOnlyLoad; // by site; empty when there is none
    std::unordered_map<std::uint64_t, Writes> m_writes; // by Region::id
    std::map<std::pair<int, std::uint64_t>, RepeatedFinding> m_staleLoads; // by line and Region::id
};

// Finds bytes that are written, and reached through two parameters of which one is __restrict__. A kernel promises that
// for its whole launch, and a device function, inlined or not, for one call by one thread.
class RestrictPointers {
public:
    RestrictPointers(cpu::LaunchView launch, SourceTokens &source, const debug::DebugInfo &debugInfo,
                     const ArrayNames &names, PointerTracer &pointers);

    void enter(cpu::WarpView warp);
    void run(cpu::WarpView warp, const cpu::SequenceEvent &event);
    void access(const RegionAccess &request);
    std::vector<Finding> findings() const { return resultsOf(m_aliases); }

private:
    static constexpr std::uint8_t nobody = 0xff;
    static constexpr std::uint64_t pageBytes = 64;

    struct Pointer : PointerParameter {
        const cpu::Region *region = nullptr; // that it reached last
        std::array<const cpu::Site *, 2> latest{}; // load and store
    };

    struct Function {
        std::string_view name;
        const cpu::Site *entry = nullptr; // of an inlined call
        debug::PtxRange code; // likewise
        bool isInLoop = false; // likewise
        std::vector<Pointer> pointers; // by parameter
        bool sharesAnArray = false; // two of them have pointed into one
    };

    // The parameters that a byte was reached through.
    struct Users {
        std::uint8_t writer = nobody;
        std::array<std::uint8_t, 2> readers{nobody, nobody};
    };

    // By region, lane and page.
    using Pages =
        boost::unordered_map<std::tuple<const cpu::Region *, unsigned, std::uint64_t>, std::array<Users, pageBytes>>;

    struct Access {
        const cpu::Region *region = nullptr;
        std::array<std::int64_t, warpSize> offsets;
        LaneMask lanes = 0;
        unsigned width = 0;
        std::uint8_t pointer = 0;
        bool writes = false;
    };

    struct Call {
        Pages pages;
        std::vector<Access> postponed; // its first, until the function shares an array
    };

    using Reached = std::vector<std::pair<Function *, std::uint8_t>>; // and which of its pointers

    Reached promisesAbout(const PointerUse &use);
    void accessThrough(const RegionAccess &request, const cpu::FrameView &frame, Function &function, std::uint8_t own);
    void accessThroughSwapped(RegionAccess request, const cpu::FrameView &frame, const PointerUse &use);
    // Calls visit(lane, users) for each byte, before it adds the access to them.
    static void record(Pages &pages, const Access &access, bool isKernel, const auto &visit);
    void report(const RegionAccess &request, unsigned lane, std::string_view function, const Pointer &own,
                const Pointer &other, bool otherWrote);

    const ArrayNames &m_names;
    PointerTracer &m_tracer;
    SwappedPointers m_swapped;
    std::map<const ptx::Function *, Function> m_functions;
    std::multimap<const ptx::Function *, Function> m_inlined;
    std::multimap<std::uint32_t, const Function *> m_entries; // by Site::sequence
    boost::unordered_map<const PointerUse *, Reached> m_reached;
    std::map<std::pair<const void *, const Function *>, Call> m_calls; // by FrameView::key(); null for the kernel
    std::map<std::tuple<std::string_view, std::string, std::string>, RepeatedFinding>
        m_aliases; // by function and names
};

} // namespace kernelpad::analysis
