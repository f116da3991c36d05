#pragma once

#include "engine/analysis/races/shadow/Crowd.h"

#include <functional>
#include <memory>
#include <span>

namespace kernelpad::analysis {

constexpr unsigned shadowPageBits = 10;
constexpr unsigned shadowPageBytes = 1 << shadowPageBits;

// Accesses of one width whose places in a page and whose Records both go up in equal steps.
struct AccessRun {
    static constexpr unsigned largestStride = 255;

    Record first = 0;
    Record step = 0;
    LaneMask lanes = 0; // unless it is 0, each access is a Member with these
    std::uint32_t begin : shadowPageBits = 0;
    std::uint32_t count : shadowPageBits + 1 = 1;
    std::uint32_t stride : 8 = 0;
    std::uint32_t widthBits : 3 = 0;

    Record record(unsigned index) const { return first + index * step; }
    unsigned offset(unsigned index) const { return begin + index * stride; }
};

// What accesses are, as bits of a set, for telling quickly that they cannot race.
enum AccessKinds : std::uint8_t { ReadKind = 1, StrongReadKind = 2, AtomicKind = 4, StoreKind = 8, OtherKind = 16 };

// The accesses to a page of global memory, in a form that is small and cheap to add to but has no cells to look into.
class PackedPage {
public:
    using KindOf = std::function<AccessKinds(Record)>;

    std::span<const AccessRun> runs() const { return m_runs; }
    std::size_t bytes() const;

    // Adds accesses that lie side by side, unless they might race with those that it has.
    bool tryAdd(const AccessRun &run, AccessKinds kind, const RecordFormat &format);
    void append(const AccessRun &run, AccessKinds kind); // after all that it has
    void clearRuns();

    // Of the runs for which `isNeedless` holds, keeps only the bytes and the kinds.
    void forget(const std::function<bool(const AccessRun &)> &isNeedless, const KindOf &kindOf);
    bool mayRaceWithForgotten(unsigned begin, unsigned end, AccessKinds kind) const;
    bool hasForgottenOnlyStores() const { return m_forgottenKinds == StoreKind; }

    std::uint16_t forgetAt = 0; // the number of runs from which it is worth trying again

private:
    using Bytes = std::array<std::uint64_t, shadowPageBytes / 64>; // a bit for each

    Bytes &touched();
    bool takeOverOwnAccesses(AccessRun &run, const RecordFormat &format);
    void push(const AccessRun &run, std::size_t runsToTry);

    std::uint8_t m_kinds = 0;
    std::uint8_t m_forgottenKinds = 0;
    bool m_hasOverlaps = false;
    std::vector<AccessRun> m_runs;
    std::unique_ptr<Bytes> m_touched; // by the runs; null while there are none
    std::unique_ptr<Bytes> m_forgotten; // null for none or all, as m_forgottenKinds tells
};

} // namespace kernelpad::analysis
