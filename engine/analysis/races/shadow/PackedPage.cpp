#include "engine/analysis/races/shadow/PackedPage.h"

#include "engine/analysis/RegionAccess.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace kernelpad::analysis {
namespace {

constexpr std::size_t recentRuns = 4;

unsigned kindsThatRaceWith(AccessKinds kind)
{
    switch (kind) {
    case ReadKind: return AtomicKind | StoreKind | OtherKind;
    case StrongReadKind: return StoreKind | OtherKind;
    case AtomicKind: return ReadKind | StoreKind | OtherKind;
    default: return ~0U;
    }
}

// Gives whether any of the bytes was marked before.
bool markBytes(std::span<std::uint64_t> bytes, const AccessRun &run)
{
    const unsigned width = 1U << run.widthBits;
    const bool isDense = run.stride == width;
    std::uint64_t marked = 0;
    for (unsigned index = 0; index < (isDense ? 1 : run.count); ++index)
        forEachWordOf({run.offset(index), run.offset(index) + width * (isDense ? run.count : 1)},
                      [&](unsigned word, std::uint64_t bits) {
                          marked |= bytes[word] & bits;
                          bytes[word] |= bits;
                      });
    return marked != 0;
}

bool hasAnyByte(std::span<const std::uint64_t> bytes, unsigned begin, unsigned end)
{
    std::uint64_t marked = 0;
    forEachWordOf({begin, end}, [&](unsigned word, std::uint64_t bits) { marked |= bytes[word] & bits; });
    return marked != 0;
}

bool extendRun(AccessRun &run, const AccessRun &next)
{
    if ((run.first ^ next.first) % RecordFormat::nextLane != 0 || run.lanes != next.lanes
        || run.widthBits != next.widthBits || run.count + next.count > int{shadowPageBytes})
        return false;
    const unsigned stride = run.count > 1 ? run.stride : next.begin - run.begin;
    const Record step = run.count > 1 ? run.step : next.first - run.first;
    if (stride > AccessRun::largestStride || next.begin != run.begin + run.count * stride
        || next.first != run.first + run.count * step
        || (next.count > 1 && (next.stride != stride || next.step != step)))
        return false;
    run.stride = stride;
    run.step = step;
    run.count += next.count;
    return true;
}

} // namespace

std::size_t PackedPage::bytes() const
{
    return sizeof *this + m_runs.capacity() * sizeof(AccessRun) + (m_touched ? sizeof(Bytes) : 0)
        + (m_forgotten ? sizeof(Bytes) : 0);
}

PackedPage::Bytes &PackedPage::touched()
{
    if (!m_touched)
        m_touched = std::make_unique<Bytes>();
    return *m_touched;
}

bool PackedPage::tryAdd(const AccessRun &given, AccessKinds kind, const RecordFormat &format)
{
    AccessRun run = given;
    if ((m_kinds & kindsThatRaceWith(kind)) != 0
        && hasAnyByte(touched(), run.begin, run.begin + (run.count << run.widthBits))) {
        if (m_hasOverlaps || !takeOverOwnAccesses(run, format))
            return false;
        m_kinds |= (run.first & RecordFormat::updateBit) != 0 ? OtherKind : kind;
    } else {
        m_hasOverlaps |= markBytes(touched(), run);
        m_kinds |= kind;
    }
    push(run, synchronises(RecordFormat::role(run.first)) ? 1 : recentRuns);
    return true;
}

// For plain stores to bytes that the same threads have just read or written: takes those accesses out.
bool PackedPage::takeOverOwnAccesses(AccessRun &run, const RecordFormat &format)
{
    if (!isPlainWrite(RecordFormat::role(run.first)))
        return false;
    const auto recent = std::span(m_runs).last(std::min(m_runs.size(), recentRuns));
    for (AccessRun &earlier : recent | std::views::reverse) {
        const Role role = RecordFormat::role(earlier.first);
        if (earlier.lanes != 0 || earlier.widthBits != run.widthBits || earlier.count < run.count || isPending(role)
            || (run.count > 1 && (earlier.stride != run.stride || earlier.step != run.step)))
            continue;
        const unsigned index = earlier.begin == run.begin ? 0 : earlier.count - run.count;
        if (earlier.offset(index) != run.begin
            || format.distance(earlier.record(index), run.first) != Distance::SameThread)
            continue;
        if (role == Role::Read && format.time(earlier.record(index)) == format.time(run.first))
            run.first |= RecordFormat::updateBit;
        if (earlier.count == run.count) {
            m_runs.erase(m_runs.begin() + (&earlier - m_runs.data()));
            return true;
        }
        if (index == 0) {
            earlier.first = earlier.record(run.count);
            earlier.begin = earlier.offset(run.count);
        }
        earlier.count -= run.count;
        return true;
    }
    return false;
}

void PackedPage::push(const AccessRun &run, std::size_t runsToTry)
{
    for (AccessRun &earlier : std::span(m_runs).last(std::min(m_runs.size(), runsToTry)) | std::views::reverse)
        if (extendRun(earlier, run))
            return;
    m_runs.push_back(run);
}

void PackedPage::append(const AccessRun &run, AccessKinds kind)
{
    m_hasOverlaps |= markBytes(touched(), run) || run.lanes != 0;
    m_kinds |= kind;
    push(run, 1);
}

void PackedPage::clearRuns()
{
    m_runs = std::vector<AccessRun>();
    m_touched = nullptr;
    m_kinds = 0;
    m_hasOverlaps = false;
    forgetAt = 0;
}

void PackedPage::forget(const std::function<bool(const AccessRun &)> &isNeedless, const KindOf &kindOf)
{
    const auto forgotten = std::erase_if(m_runs, [&](const AccessRun &run) {
        if (!isNeedless(run))
            return false;
        if (m_forgottenKinds == 0)
            m_forgotten = std::make_unique<Bytes>();
        if (m_forgotten)
            markBytes(*m_forgotten, run);
        m_forgottenKinds |= kindOf(run.first);
        return true;
    });
    if (forgotten == 0)
        return;
    if (m_forgotten && std::ranges::count(*m_forgotten, ~std::uint64_t{0}) == std::ssize(*m_forgotten))
        m_forgotten = nullptr;
    m_runs.shrink_to_fit();
    m_touched = nullptr;
    m_kinds = 0;
    m_hasOverlaps = false;
    for (const AccessRun &run : m_runs) {
        m_hasOverlaps |= markBytes(touched(), run) || run.lanes != 0;
        m_kinds |= kindOf(run.first);
    }
}

bool PackedPage::mayRaceWithForgotten(unsigned begin, unsigned end, AccessKinds kind) const
{
    return (m_forgottenKinds & kindsThatRaceWith(kind)) != 0 && (!m_forgotten || hasAnyByte(*m_forgotten, begin, end));
}

} // namespace kernelpad::analysis
