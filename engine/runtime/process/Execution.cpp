// How a Process runs each kind of Operation.

#include "engine/base/Text.h"
#include "engine/program/inside/Channel.h"
#include "engine/runtime/core/Reports.h"
#include "engine/runtime/core/ThreadState.h"
#include "engine/runtime/launch/KernelRunner.h"
#include "engine/runtime/order/HostOrder.h"
#include "engine/runtime/process/HostWatch.h"
#include "engine/runtime/process/Process.h"

#include <cstring>

namespace kernelpad::runtime {
namespace {

using cause::AccessKind;
using program::EntryKind;

// Calls visit(toOffset, fromOffset, bytes) for each part that is contiguous on both sides.
template <class Visit>
void forEachRowPair(const Box &to, const Box &from, Visit visit)
{
    if (to.span() == to.bytes() && from.span() == from.bytes())
        return visit(0, 0, to.bytes());
    for (std::uint64_t slice = 0; slice < to.depth; ++slice)
        for (std::uint64_t row = 0; row < to.height; ++row)
            visit(slice * to.slicePitch + row * to.pitch, slice * from.slicePitch + row * from.pitch, to.width);
}

// One side of a copy.
struct CopySide {
    Block *block = nullptr; // null for pageable memory
    std::byte *data = nullptr;
    std::uint64_t offset = 0; // in the block
};

Status<CopySide> sideOf(Memory &memory, const Box &box, bool isWritten)
{
    if (!isDeviceAddress(box.address) && !memory.findNear(box.address))
        return CopySide{.data = reinterpret_cast<std::byte *>(box.address)};
    Block *block = KP_TRY(memory.holding(box.address, box.span(), isWritten ? "its destination" : "its source"));
    return CopySide{block, KP_TRY(memory.bytes(box.address, box.span(), isWritten)), box.address - block->address};
}

void fillRow(std::byte *row, std::uint64_t bytes, const FillWork &work)
{
    if (work.valueBytes == 1)
        std::memset(row, static_cast<int>(work.value), bytes);
    else
        for (std::uint64_t offset = 0; offset < bytes; offset += work.valueBytes)
            std::memcpy(row + offset, &work.value, work.valueBytes);
}

} // namespace

Status<> Process::run(Stream &target, const Operation &operation, const program::HostSite &at)
{
    // A graph's nodes have the lines at which they were added, where the call in progress means nothing.
    const char *name = &at == m_site                  ? m_callName
        : std::holds_alternative<CopyWork>(operation) ? "a graph's copy"
        : std::holds_alternative<FillWork>(operation) ? "a graph's memset"
                                                      : m_callName;
    Actor actor{name, &at, target.number, streams.advance(target)};
    if (held.holdsUp(target.clock)) {
        hold(operation, actor, target.clock);
        return {};
    }
    KP_TRY(start(operation, actor, target.clock));
    if (std::holds_alternative<HostWork>(operation))
        awaitCallback(actor.moment);
    return {};
}

// What a failed call should have written stays unwritten. While the failure itself is a finding, that is the same
// mistake.
void Process::excuseUnwrittenAfterFailure()
{
    if (errors.takeNewUnseen())
        memory.markAllWritten();
}

Status<> Process::start(const Operation &operation, Actor &actor, const Clock &after)
{
    excuseUnwrittenAfterFailure();
    const auto *launch = std::get_if<KernelWork>(&operation);
    if (errors.hasFault() && !launch)
        return {};
    if (m_unfollowed && !after.covers(*m_unfollowed) && !streams.awaited().covers(*m_unfollowed))
        m_kernels->noteUnsearchedWork();
    const bool isFill = std::holds_alternative<FillWork>(operation);
    if (m_searches && !streams.hasSeveral() && !isFill)
        m_unfollowed = actor.moment;
    if (!isFill && !std::holds_alternative<CopyWork>(operation))
        guard.openAll();
    if (launch && launch->kernel->mayPoll && (streams.hasSeveral() || memory.hasBlocksOnHost()))
        return startPausable(actor.moment, [this, work = *launch, own = actor, after](const Pause &pause) mutable {
            return execute(work, own, after, pause);
        });
    return std::visit([&](const auto &work) { return execute(work, actor, after); }, operation);
}

void Process::touch(const Block &block, const Actor &actor, const Clock &after, Access access)
{
    const Box leftOut = access.ranges.leftOut();
    const AccessKind kind = access.kind;
    hazards.check(block, actor, after, access);
    hazards.add(block, actor, std::move(access));
    if (!leftOut.empty())
        touch(block, actor, after, {kind, ByteRanges(leftOut), {}, true});
}

bool Process::mayRace(const Block &block) const
{
    return m_searches && (streams.hasSeveral() || block.isOnHost());
}

Status<> Process::execute(const KernelWork &work, Actor &actor, const Clock &after, const Pause &pause)
{
    const std::set<DeviceAddress> marked = memory.removeAllMarkers();
    actor.name = work.kernel->name;
    actor.launch = m_kernels->nextNumber();
    program::TimelineEntry entry{.kind = EntryKind::Launch,
                                 .call = actor.name,
                                 .detail = m_kernels->nameArrays(work),
                                 .location = actor.site->location,
                                 .stream = actor.stream,
                                 .shape = work.launch.shape,
                                 .launch = actor.launch};
    const bool canRace = streams.hasSeveral() || memory.hasBlocksOnHost();
    Status<KernelResult> result =
        errors.hasFault() ? KernelResult{errors.fault()} : m_kernels->run(work, actor, canRace, pause);
    // Another thread could be writing where the markers go.
    if (!marked.empty() && !pause && host::isAlone())
        memory.restoreMarkers(marked);
    if (const cudaError_t code = result ? result->fault : result.error().code; code != cudaSuccess)
        entry.error = errorName(code);
    entry.milliseconds = result ? result->milliseconds : 0;
    entry.estimateMilliseconds = result ? result->estimateMilliseconds : 0;
    m_kernels->estimates().clock.occupy(GpuClock::Engine::Compute, actor.moment, after, entry.estimateMilliseconds);
    addToTimeline(std::move(entry));
    if (!result) {
        result.error().kernel = actor.name;
        return std::unexpected(result.error());
    }

    errors.fault(result->fault);
    // The verdict is partial already, and a long loop of launches is not to pay for closing the pages each time.
    if (m_kernels->hasUnsearchedWork())
        guard.keepOpen();
    for (auto &[address, access] : result->accesses)
        if (const Block *block = memory.find(address); block && mayRace(*block))
            touch(*block, actor, after, std::move(access));
    if (!result->output.empty() || !result->errorOutput.empty()) {
        m_outputBytes += result->output.size() + sizeof(HeldOutput);
        m_output.push_back({actor, std::move(result->output), std::move(result->errorOutput)});
    }
    constexpr std::size_t mostHeldBytes = 4 << 20;
    if (m_outputBytes > mostHeldBytes || result->hangs)
        printOutput(streams.everything());
    if (result->hangs) {
        errors.reportUnseen();
        endProgram();
    }
    return {};
}

Status<> Process::execute(const CopyWork &work, Actor &actor, const Clock &after)
{
    if (work.to.empty())
        return {};
    const CopySide to = KP_TRY(sideOf(memory, work.to, true));
    const CopySide from = KP_TRY(sideOf(memory, work.from, false));
    const auto nameOf = [](const CopySide &side) { return side.block ? side.block->name : "the host"; };
    const auto start = m_kernels->deviceTime();
    for (const Box &box : {work.to, work.from})
        guard.open(box.address, box.address + box.span());

    bool changes = false;
    std::vector<HostWatch::Range> unwrittenOnHost;
    forEachRowPair(work.to, work.from, [&](std::uint64_t toOffset, std::uint64_t fromOffset, std::uint64_t bytes) {
        // The gaps, as offsets in the row.
        std::vector<HostWatch::Range> gaps;
        if (from.block) {
            if (from.block->isOnHost() && !from.block->written.hasAll(from.offset + fromOffset, bytes))
                memory.noticeUnseenWrites(*from.block);
            from.block->written.forEachGap(
                from.offset + fromOffset, bytes, [&](std::uint64_t offset, std::uint64_t size) {
                    gaps.emplace_back(offset - from.offset - fromOffset, offset + size - from.offset - fromOffset);
                });
        } else if (m_searches) {
            for (const auto &[begin, end] : m_hostWatch->unwrittenIn(work.from.address + fromOffset, bytes))
                gaps.emplace_back(begin - work.from.address - fromOffset, end - work.from.address - fromOffset);
        }
        if (to.block && !gaps.empty())
            memory.removeMarkers(*to.block);
        if (to.block && mayRace(*to.block) && !changes)
            changes = !to.block->written.hasAll(to.offset + toOffset, bytes)
                || std::memcmp(to.data + toOffset, from.data + fromOffset, bytes) != 0;

        std::memmove(to.data + toOffset, from.data + fromOffset, bytes);
        if (to.block)
            memory.markWritten(*to.block, to.offset + toOffset, bytes);
        else
            m_hostWatch->forgetUnwritten(work.to.address + toOffset, bytes);
        for (const auto &[begin, end] : gaps) {
            std::memset(to.data + toOffset + begin, 0, end - begin);
            if (to.block)
                memory.markUnwritten(*to.block, to.offset + toOffset + begin, end - begin);
            else
                unwrittenOnHost.emplace_back(work.to.address + toOffset + begin, work.to.address + toOffset + end);
        }
    });
    // A flag has no room for a marker, and is copied only to be looked at.
    if (!unwrittenOnHost.empty() && from.block && work.to.bytes() == 1)
        program::send(
            hostFinding(cause::UnwrittenOnHost{from.block->nameAt(work.from.address), actor.name}, *actor.site));
    else if (!unwrittenOnHost.empty() && from.block)
        m_hostWatch->addUnwritten(work.to.address, unwrittenOnHost, *from.block, *actor.site);

    if (from.block && mayRace(*from.block))
        touch(*from.block, actor, after, {AccessKind::Load, ByteRanges(work.from)});
    if (changes)
        touch(*to.block, actor, after, {AccessKind::Store, ByteRanges(work.to)});
    const auto [engine, estimated] = m_kernels->estimates().ofCopy(to.block, from.block, work.to.bytes());
    m_kernels->estimates().clock.occupy(engine, actor.moment, after, estimated);
    addToTimeline({.kind = EntryKind::Copy,
                   .detail = fmt::format("{} to {}", nameOf(from), nameOf(to)),
                   .location = actor.site->location,
                   .stream = actor.stream,
                   .bytes = work.to.bytes(),
                   .milliseconds = (m_kernels->deviceTime() - start).count()});
    return {};
}

Status<> Process::execute(const FillWork &work, Actor &actor, const Clock &after)
{
    if (work.to.empty())
        return {};
    Block &block = *KP_TRY(memory.holding(work.to.address, work.to.span(), "its destination"));
    std::byte *data = KP_TRY(memory.bytes(work.to.address, work.to.span(), true));
    guard.open(block.address, block.address + block.size);
    forEachRowPair(work.to, work.to, [&](std::uint64_t offset, std::uint64_t, std::uint64_t bytes) {
        fillRow(data + offset, bytes, work);
        memory.markWritten(block, work.to.address - block.address + offset, bytes);
    });
    // A stream that is created later may not wait for it.
    if (m_searches)
        touch(block, actor, after, {AccessKind::Store, ByteRanges(work.to)});
    Estimates &estimates = m_kernels->estimates();
    estimates.clock.occupy(GpuClock::Engine::Compute, actor.moment, after, estimates.ofFill(work.to.bytes()));
    addToTimeline({.kind = EntryKind::Fill,
                   .detail = block.name,
                   .location = actor.site->location,
                   .stream = actor.stream,
                   .bytes = work.to.bytes()});
    return {};
}

// Gives a finding for a read of what nothing wrote, and then counts it as written.
Status<Block *> Process::checkUse(const Use &use, const Actor &actor)
{
    Block *block = KP_TRY(memory.holding(use.box.address, use.box.span(), use.parameter));
    if (use.kind == Use::Write || block->written.isComplete())
        return block;
    if (block->isOnHost())
        memory.noticeUnseenWrites(*block);
    forEachRowPair(use.box, use.box, [&](std::uint64_t row, std::uint64_t, std::uint64_t bytes) {
        const std::uint64_t start = use.box.address - block->address + row;
        const std::uint64_t unwritten = block->written.next(start, start + bytes, false);
        if (unwritten == start + bytes)
            return;
        Finding finding =
            hostFinding(cause::UnwrittenOnHost{block->nameAt(block->address + unwritten), actor.name}, *actor.site);
        addNote(finding,
                note::Allocated{block->name, block->site ? block->site->location.line : 0, block->size,
                                block->written.count(), block->pitch});
        program::send(std::move(finding));
        memory.setWritten(*block, nullptr);
    });
    return block;
}

Status<> Process::execute(const LibraryWork &work, Actor &actor, const Clock &after)
{
    actor.name = work.name;
    std::vector<std::pair<Block *, const Use *>> uses;
    for (const Use &use : work.uses)
        if (!use.box.empty())
            uses.emplace_back(KP_TRY(checkUse(use, actor)), &use);
    const auto start = m_kernels->deviceTime();
    KP_TRY(work.run(*this));

    std::string names;
    for (const auto &[block, use] : uses) {
        if (use->kind != Use::Read)
            forEachRowPair(use->box, use->box, [&](std::uint64_t row, std::uint64_t, std::uint64_t bytes) {
                memory.markWritten(*block, use->box.address - block->address + row, bytes);
            });
        if (mayRace(*block))
            touch(*block, actor, after,
                  {use->kind == Use::Read ? AccessKind::Load : AccessKind::Store, ByteRanges(use->box)});
        if (!mentions(names, block->name))
            names.append(names.empty() ? "" : ", ").append(block->name);
    }
    const double estimated = m_kernels->estimates().ofLibrary(work);
    m_kernels->estimates().clock.occupy(GpuClock::Engine::Compute, actor.moment, after, estimated);
    addToTimeline({.kind = EntryKind::Library,
                   .call = work.name,
                   .detail = std::move(names),
                   .location = actor.site->location,
                   .stream = actor.stream,
                   .milliseconds = (m_kernels->deviceTime() - start).count(),
                   .estimateMilliseconds = estimated});
    return {};
}

} // namespace kernelpad::runtime
