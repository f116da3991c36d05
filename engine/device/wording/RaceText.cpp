#include "engine/base/Text.h"
#include "engine/device/wording/Text.h"

#include <filesystem>
#include <fmt/format.h>
#include <ranges>

namespace kernelpad::wording {
namespace {

using cause::Distance;
using cause::Lack;
using cause::Race;
using cause::Role;

bool involves(const Race &race, Role role)
{
    return race.role == role || race.otherRole == role;
}

std::string actionOf(Role role, std::string_view element)
{
    switch (role) {
    case Role::Read:
    case Role::StrongRead: return fmt::format("read {}", element);
    case Role::PendingRead: return fmt::format("started an asynchronous read of {}", element);
    case Role::Atomic: return fmt::format("changed {} atomically", element);
    case Role::PendingCopy: return fmt::format("started a copy into {}", element);
    default: return fmt::format("wrote {}", element);
    }
}

std::string messageFor(const Race &race, const Finding &finding)
{
    const std::string writer = describe(finding.thread.value_or(ThreadId{}));
    const std::string other = describe(finding.otherThread.value_or(ThreadId{}));
    const std::string repeats = finding.count > 1 ? fmt::format("; {} threads do this", grouped(finding.count)) : "";
    if (race.losesUpdates && race.lack != Lack::ReaderFence) {
        return fmt::format("{} and {} both read and rewrote {} on line {}, so one update can be lost in a race{}",
                           other, writer, race.expression, finding.location.line, repeats);
    }
    const std::string otherLine = describeLine(finding.otherLocation, finding.location);
    if (race.lack == Lack::ProxyFence) {
        return fmt::format("{} wrote {} on line {} and {} {} it with {} on {}, with no proxy fence between them{}",
                           writer, race.expression, finding.location.line, other,
                           writes(race.otherRole) ? "overwrote" : "read",
                           race.async == cause::Async::Mma ? "wgmma" : "a bulk copy", otherLine, repeats);
    }
    if (race.lack == Lack::BarrierInit) {
        return fmt::format(
            "{} initialised the barrier {} on line {} and {} used it on {}, and either can come first in "
            "a race{}",
            writer, race.expression, finding.location.line, other, otherLine, repeats);
    }
    if (race.lack == Lack::ReaderFence && !race.isOtherFirst && !writes(race.otherRole)) {
        return fmt::format("{} {} on line {} and {} read it on {}, and can get the old value in a race{}{}", writer,
                           actionOf(race.role, race.expression), finding.location.line, other, otherLine,
                           race.cachedLine != 0
                               ? fmt::format(": the load on line {} has left it in the L1 cache", race.cachedLine)
                               : "",
                           repeats);
    }
    const bool isSelf = race.distance == Distance::SameThread;
    return fmt::format("{} {} on line {} and {}{} on {}, {}{}", writer, actionOf(race.role, race.expression),
                       finding.location.line, isSelf ? "" : other + " ", actionOf(race.otherRole, "it"), otherLine,
                       isSelf ? "without waiting for the copy" : "and either can come first in a race", repeats);
}

struct Gap {
    SourceLocation first;
    SourceLocation second;

    bool isOneLine() const { return first.file == second.file && first.line == second.line; }

    std::string text(const Finding &finding) const
    {
        const bool wraps = first.file == second.file && second.line <= first.line;
        return fmt::format("after {} and before {}{}", describeLine(first, finding.location),
                           describeLine(second, finding.location), wraps ? " runs next" : "");
    }
};

// Where a barrier belongs: between the accesses, or between the calls in which their paths part.
Gap gapBetween(const Race &race, const Finding &finding)
{
    Gap gap{finding.location, finding.otherLocation};
    for (const auto &[ours, theirs] :
         std::views::zip(finding.stack | std::views::reverse, finding.otherStack | std::views::reverse)) {
        if (ours.isLibrary || theirs.isLibrary || ours.function != theirs.function)
            break;
        if (const Gap calls{ours.location, theirs.location}; !calls.isOneLine()) {
            gap = calls;
            break;
        }
    }
    return race.isOtherFirst ? Gap{gap.second, gap.first} : gap;
}

bool isInLibrary(const CallStack &stack)
{
    return !stack.empty() && stack.front().isLibrary;
}

std::string barrierAdvice(const Race &race, const Finding &finding, std::string_view barrier)
{
    const Gap gap = gapBetween(race, finding);
    const std::string advice = gap.isOneLine()
        ? fmt::format("Split line {}: read into a local variable, call {}, then write, and call it again before "
                      "anything reads the result.",
                      gap.first.line, barrier)
        : fmt::format("Put {} {}, where every thread reaches it.", barrier, gap.text(finding));
    return race.isInBranch
        ? advice + " A branch that only some threads take must end before it, and begin again after it."
        : advice;
}

std::string adviceWithinBlock(const Race &race, const Finding &finding)
{
    const Gap gap = gapBetween(race, finding);
    if (race.distance == Distance::SameWarp && !race.isAlsoAcrossWarps)
        return barrierAdvice(race, finding, "__syncwarp()")
            + " The threads of a warp need not run in step, even with volatile.";
    if (!race.hasPartialBarriers || gap.isOneLine())
        return barrierAdvice(race, finding, "__syncthreads()");
    return fmt::format("Let the threads that run {} arrive at a barrier after it, and those that run {} wait for that "
                       "barrier, or for that phase of it, before. If every thread runs both, __syncthreads() will do.",
                       describeLine(gap.first, finding.location), describeLine(gap.second, finding.location));
}

std::string_view fenceFor(const Race &race)
{
    return race.distance == Distance::OtherBlock ? "__threadfence()" : "__threadfence_block()";
}

std::string usualFix(const Race &race, const Finding &finding)
{
    if (race.isInSharedMemory && isInLibrary(finding.stack) && isInLibrary(finding.otherStack)
        && !involves(race, Role::Atomic)) {
        return fmt::format("A collective's temporary storage is in use until all its threads have left it. Put "
                           "__syncthreads() {}, and give groups that run side by side a storage each.",
                           gapBetween(race, finding).text(finding));
    }
    if (race.losesUpdates && race.hasFlags)
        return "Update it with an atomic function, or let every thread that updates it hold one and the same lock.";
    if (race.losesUpdates)
        return "Update it with atomicAdd() or another atomic function, or give each thread an element of its own.";
    if (writes(race.otherRole) && finding.location == finding.otherLocation) {
        return race.distance == Distance::OtherBlock && finding.thread && finding.otherThread
                && finding.thread->thread == finding.otherThread->thread
            ? "Different blocks write the same element: check that the index uses blockIdx, or combine their results "
              "with an atomic function."
            : "Give each thread an element of its own by checking the index, or let only one thread write this one.";
    }
    if (race.distance != Distance::OtherBlock)
        return adviceWithinBlock(race, finding);
    if (race.hasGridBarrier && race.flagLine != 0) {
        return fmt::format("Only one thread of the block signals and waits around line {}, and the others go on. Call "
                           "__syncthreads() before that thread begins, and again when it has waited.",
                           race.flagLine);
    }
    if (race.hasGridBarrier)
        return barrierAdvice(race, finding, "the barrier for the whole grid");
    if (involves(race, Role::Atomic)) {
        return "Blocks run in any order, and __syncthreads() holds only one of them. Set or read this value in a "
               "launch of its own, or make both accesses atomic.";
    }
    return "Blocks run in any order, and __syncthreads() holds only one of them. Write the results to a second "
           "buffer, or split the work into two launches.";
}

// For the later access of two, which must not begin before the other is done.
std::string adviceBeforeCopy(const Race &race, const Finding &finding)
{
    const bool needsProxyFence = race.async != cause::Async::Copy && !race.isOtherFirst;
    return fmt::format("The {} can begin before {} is done. {}{}", race.async == cause::Async::Mma ? "wgmma" : "copy",
                       describeLine(gapBetween(race, finding).first, finding.location),
                       adviceWithinBlock(race, finding),
                       needsProxyFence ? " Each writer must execute fence.proxy.async before that barrier." : "");
}

std::string adviceAfterCopy(const Race &race, const Finding &finding)
{
    const Gap gap = gapBetween(race, finding);
    const std::string copy = describeLine(gap.first, finding.location);
    const std::string use = describeLine(gap.second, finding.location);
    const std::string_view barrier = race.distance == Distance::SameThread ? ""
        : race.distance != Distance::OtherBlock && race.hasPartialBarriers
        ? ", and only then arrive at a barrier that the other threads wait for"
        : race.distance == Distance::OtherBlock ? ", and only then tell the other block"
                                                : ", and then call __syncthreads()";
    const bool isSource = race.isOtherFirst;
    const std::string_view reuse = race.distance == Distance::SameThread || isSource
        ? ""
        : " The next copy into that place must wait at a barrier for those who use it.";
    switch (race.async) {
    case cause::Async::BulkLoad:
        return fmt::format(
            "A bulk load {} until the phase of its mbarrier is complete. Expect all of its bytes in that "
            "phase, and let each thread wait for it in a loop on mbarrier.try_wait before {}.{}",
            isSource ? "reads its source" : "goes on", use, reuse);
    case cause::Async::BulkStore:
        return fmt::format("Before {}, the thread that starts the bulk store on {} must commit it and wait with a "
                           "cp.async.bulk.wait_group{} that leaves no more groups pending than came after it{}.",
                           use, copy, isSource ? ".read" : ", without .read,", barrier);
    case cause::Async::Mma:
        return fmt::format("Before {}, commit the wgmma on {} and wait with a wgmma.wait_group that leaves no more "
                           "groups pending than came after it{}.",
                           use, copy, barrier);
    default:
        return fmt::format("Before {}, each thread must commit its copy on {} and wait with a __pipeline_wait_prior() "
                           "or cp.async.wait_group that leaves no more groups pending than came after it, or on the "
                           "copy's barrier{}.{}",
                           use, copy, barrier, reuse);
    }
}

std::string adviceFor(const Race &race, const Finding &finding)
{
    const SourceLocation &first = race.isOtherFirst ? finding.otherLocation : finding.location;
    switch (race.lack) {
    case Lack::ProxyFence:
        return fmt::format("Bulk copies and wgmma go through the async proxy, which a barrier alone does not order. "
                           "After line {} and before the barrier, let each writer execute fence.proxy.async{}.",
                           finding.location.line, race.isInSharedMemory ? "" : ".global");
    case Lack::BarrierInit:
        return fmt::format("Put {} after line {}, before any other thread uses the barrier.",
                           race.distance == Distance::OtherBlock ? "cluster.sync()" : "__syncthreads()",
                           finding.location.line);
    case Lack::Scope:
        return "An atomic function that ends in _block, or has the scope of a block or a cluster, is atomic only "
               "within that. Use the plain one here, which has the device's scope.";
    case Lack::ReaderFence:
        return fmt::format("Seeing a flag does not refresh what the thread reads next. Call {} after line {} has seen "
                           "it, or read it with acquire ordering.",
                           fenceFor(race), race.flagLine);
    case Lack::WriterFence:
        return fmt::format(
            "The flag, counter or lock on line {0} can be seen before {1} is done. Set it only after {1} "
            "and a {2}, with __syncthreads() between if another thread sets it, and call {2} again "
            "where it has been seen.",
            race.flagLine, describeLine(first, finding.location), fenceFor(race));
    case Lack::Order: break;
    }
    if (race.isInSharedMemory && race.distance == Distance::OtherBlock && !race.losesUpdates) {
        return "__syncthreads() holds only one block. Put cluster.sync() between these accesses, or let the first "
               "block arrive on an mbarrier that the second waits on.";
    }
    if (race.async != cause::Async::None && race.distance != Distance::OtherBlock)
        return race.isAsyncSecond ? adviceBeforeCopy(race, finding) : adviceAfterCopy(race, finding);
    if (race.async == cause::Async::BulkStore && !race.isAsyncSecond && race.hasFlags)
        return adviceAfterCopy(race, finding);
    const std::string fix = usualFix(race, finding);
    if (race.hasFlags && !race.losesUpdates && !race.hasGridBarrier && !isInLibrary(finding.stack)
        && !gapBetween(race, finding).isOneLine()) {
        const Gap gap = gapBetween(race, finding);
        return fmt::format("No flag, counter or lock orders these two. Let {} wait for one that is set only after {} "
                           "and a {}. Otherwise: {}",
                           describeLine(gap.second, finding.location), describeLine(gap.first, finding.location),
                           fenceFor(race), fix);
    }
    if (involves(race, Role::VolatileWrite) && race.distance != Distance::SameWarp) {
        return fmt::format("{} Being volatile orders nothing: if this is a flag, the writer must call {} after storing "
                           "the data and before it sets the flag.",
                           fix, fenceFor(race));
    }
    return fix;
}

} // namespace

std::string describeLine(const SourceLocation &line, const SourceLocation &listedAt)
{
    if (line.file == listedAt.file)
        return fmt::format("line {}", line.line);
    return fmt::format("line {} of {}", line.line, std::filesystem::path(line.file).filename().string());
}

Text textOf(const Race &race, const Finding &finding)
{
    const std::string rules =
        "The library treats all elements at once. Its output may not overlap its input, except "
        "exactly, no two elements may go to one place, and its temporary storage must be its own.";
    // Only a library's kernel has no line.
    if (finding.location.line == 0 || finding.otherLocation.line == 0) {
        return {fmt::format("in Thrust or CUB, one thread {} and another {}, and either can come first in a race",
                            actionOf(race.role, race.expression), actionOf(race.otherRole, "it")),
                rules};
    }
    const std::string_view kernel = finding.stack.empty() ? std::string_view() : finding.stack.back().function;
    if (!race.losesUpdates && (kernel.starts_with("cub::") || kernel.starts_with("thrust::")))
        return {messageFor(race, finding), rules + " A functor needs atomic functions for what the elements share."};
    return {messageFor(race, finding), adviceFor(race, finding)};
}

} // namespace kernelpad::wording
