#include "engine/base/Text.h"
#include "engine/device/wording/Text.h"

#include <filesystem>
#include <fmt/format.h>

namespace kernelpad::wording {
namespace {

using cause::Distance;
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
    if (race.losesUpdates) {
        return fmt::format("{} and {} both read and rewrote {} on line {}, so one update can be lost in a race{}",
                           other, writer, race.expression, finding.location.line, repeats);
    }
    if (race.lack == cause::Lack::ProxyFence) {
        return fmt::format("{} wrote {} on line {} and {} {} on {}, with no proxy fence between them{}", writer,
                           race.expression, finding.location.line, other,
                           race.async == cause::Async::Mma ? "read it with wgmma" : "read it with a bulk copy",
                           describeLine(finding.otherLocation, finding.location), repeats);
    }
    const bool isSelf = race.distance == Distance::SameThread;
    return fmt::format("{} {} on line {} and {}{} on {}, {}{}", writer, actionOf(race.role, race.expression),
                       finding.location.line, isSelf ? "" : other + " ", actionOf(race.otherRole, "it"),
                       describeLine(finding.otherLocation, finding.location),
                       isSelf ? "without waiting for the copy" : "and either can come first in a race", repeats);
}

std::string barrierAdvice(const Race &race, const Finding &finding)
{
    const SourceLocation &first = race.isOtherFirst ? finding.otherLocation : finding.location;
    const SourceLocation &second = race.isOtherFirst ? finding.location : finding.otherLocation;
    const bool isInOneWarp = race.distance == Distance::SameWarp && !race.isAlsoAcrossWarps;
    const std::string_view barrier = isInOneWarp ? "__syncwarp()" : "__syncthreads()";
    std::string advice;
    if (first.file == second.file && first.line == second.line) {
        advice = fmt::format("Split line {}: read into a local variable, call {}, then write, and call it again "
                             "before anything reads the result.",
                             first.line, barrier);
    } else {
        const bool wraps = first.file == second.file && second.line < first.line;
        advice = fmt::format("Put {} after {} and before {}{}, where every thread reaches it.", barrier,
                             describeLine(first, finding.location), describeLine(second, finding.location),
                             wraps ? " runs next" : "");
    }
    if (isInOneWarp)
        advice += " The threads of a warp need not run in step, even with volatile.";
    return advice;
}

std::string flagAdvice(const Race &race)
{
    return fmt::format("the writer must call {} after storing the data and before it sets the flag",
                       race.distance == Distance::OtherBlock ? "__threadfence()" : "__threadfence_block()");
}

std::string usualFix(const Race &race, const Finding &finding)
{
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
        return barrierAdvice(race, finding);
    if (involves(race, Role::Atomic)) {
        return "Blocks run in any order, and __syncthreads() holds only one of them. Set or read this value in a "
               "launch of its own, or make both accesses atomic.";
    }
    return "Blocks run in any order, and __syncthreads() holds only one of them. Write the results to a second "
           "buffer, or split the work into two launches.";
}

std::string asyncAdvice(const Race &race)
{
    switch (race.async) {
    case cause::Async::BulkLoad:
        return "A bulk load is complete only when the phase of its mbarrier is: every thread that uses the data must "
               "first wait on that barrier with mbarrier.try_wait. Before the next load replaces the data, call "
               "__syncthreads().";
    case cause::Async::BulkStore:
        return fmt::format(
            "The thread that starts a bulk store must commit it and wait with cp.async.bulk.wait_group{}, "
            "then call __syncthreads(), before any thread {}.",
            involves(race, Role::PendingRead) ? ".read" : "",
            involves(race, Role::PendingRead) ? "overwrites its source" : "uses what it wrote");
    case cause::Async::Mma:
        return "Commit the wgmma and wait with wgmma.wait_group, then call __syncthreads(), before any thread "
               "overwrites its operands.";
    default:
        return "Wait for the copy with __pipeline_wait_prior() or cp.async.wait_group, or on the barrier that it was "
               "given, then call __syncthreads() before other threads use the data, and again before the next copy "
               "replaces it.";
    }
}

std::string adviceFor(const Race &race, const Finding &finding)
{
    if (race.lack == cause::Lack::ProxyFence) {
        return fmt::format("Bulk copies and wgmma read through the async proxy, which a barrier alone does not order. "
                           "After line {} and before the barrier, let each writer execute fence.proxy.async.",
                           finding.location.line);
    }
    if (race.isInSharedMemory && race.distance == Distance::OtherBlock && !race.losesUpdates) {
        return "__syncthreads() holds only one block. Put cluster.sync() between these accesses, or let the first "
               "block arrive on an mbarrier that the second waits on.";
    }
    if (race.async != cause::Async::None || involves(race, Role::PendingCopy))
        return asyncAdvice(race);
    if (race.lack == cause::Lack::Scope)
        return "An atomic function that ends in _block is atomic only within one block. Use the plain one here.";
    const std::string fix = usualFix(race, finding);
    if (race.hasFlags && !involves(race, Role::Atomic))
        return fmt::format("{} If a flag, counter or lock is meant to order them, {}.", fix, flagAdvice(race));
    if (involves(race, Role::VolatileWrite) && race.distance != Distance::SameWarp)
        return fmt::format("{} Being volatile orders nothing: if this is a flag, {}.", fix, flagAdvice(race));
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
    // Only a library's kernel has no line.
    if (finding.location.line == 0 || finding.otherLocation.line == 0) {
        return {fmt::format("in Thrust or CUB, one thread {} and another {}, and either can come first in a race",
                            actionOf(race.role, race.expression), actionOf(race.otherRole, "it")),
                "The library treats all elements at once. Its output may not overlap its input, except exactly, and no "
                "two elements may go to one place."};
    }
    return {messageFor(race, finding), adviceFor(race, finding)};
}

} // namespace kernelpad::wording
