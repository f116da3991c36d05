#include "engine/analysis/races/Race.h"

#include "engine/base/Text.h"

#include <fmt/format.h>

namespace kernelpad::analysis {
namespace {

bool involves(const Race &race, Role role)
{
    return race.sides[0].role == role || race.sides[1].role == role;
}

std::string deedOf(Role role, std::string_view element)
{
    switch (role) {
    case Role::Read:
    case Role::StrongRead: return fmt::format("read {}", element);
    case Role::Atomic: return fmt::format("changed {} atomically", element);
    case Role::PendingCopy: return fmt::format("started a copy into {}", element);
    default: return fmt::format("wrote {}", element);
    }
}

std::string messageFor(const Race &race, const RaceSide &writer, const RaceSide &other)
{
    const std::string repeats = race.threads > 1 ? fmt::format("; {} threads do this", grouped(race.threads)) : "";
    if (race.losesUpdates) {
        return fmt::format("{} and {} both read and rewrote {} on line {}, so one update can be lost in a race{}",
                           describe(other.thread), describe(writer.thread), race.element.text, writer.location.line,
                           repeats);
    }
    const bool isSelf = race.distance == Distance::SameThread;
    return fmt::format("{} {} on line {} and {}{} on {}, {}{}", describe(writer.thread),
                       deedOf(writer.role, race.element.text), writer.location.line,
                       isSelf ? "" : describe(other.thread) + " ", deedOf(other.role, "it"),
                       describeLine(other.location, writer.location),
                       isSelf ? "without waiting for the copy" : "and either can come first in a race", repeats);
}

std::string barrierAdvice(const Race &race, const SourceLocation &listedAt)
{
    const SourceLocation &first = race.sides[0].location;
    const SourceLocation &second = race.sides[1].location;
    const std::string_view barrier = race.distance == Distance::SameWarp ? "__syncwarp()" : "__syncthreads()";
    std::string advice;
    if (first.file == second.file && first.line == second.line) {
        advice = fmt::format("Split line {}: read into a local variable, call {}, then write, and call it again "
                             "before anything reads the result.",
                             first.line, barrier);
    } else {
        const bool wraps = first.file == second.file && second.line < first.line;
        advice = fmt::format("Put {} after {} and before {}{}, where every thread reaches it.", barrier,
                             describeLine(first, listedAt), describeLine(second, listedAt), wraps ? " runs next" : "");
    }
    if (race.distance == Distance::SameWarp)
        advice += " The threads of a warp need not run in step, even with volatile.";
    return advice;
}

std::string flagAdvice(const Race &race)
{
    return fmt::format("the writer must call {} after storing the data and before it sets the flag",
                       race.distance == Distance::OtherBlock ? "__threadfence()" : "__threadfence_block()");
}

std::string usualFix(const Race &race, const SourceLocation &listedAt)
{
    if (race.losesUpdates)
        return "Update it with atomicAdd() or another atomic function, or give each thread an element of its own.";
    if (writes(race.sides[0].role) && writes(race.sides[1].role) && race.sides[0].location == race.sides[1].location) {
        return race.distance == Distance::OtherBlock && race.sides[0].thread.thread == race.sides[1].thread.thread
            ? "Different blocks write the same element: check that the index uses blockIdx, or combine their results "
              "with an atomic function."
            : "Give each thread an element of its own by checking the index, or let only one thread write this one.";
    }
    if (race.distance != Distance::OtherBlock)
        return barrierAdvice(race, listedAt);
    if (involves(race, Role::Atomic)) {
        return "Blocks run in any order, and __syncthreads() holds only one of them. Set or read this value in a "
               "launch of its own, or make both accesses atomic.";
    }
    return "Blocks run in any order, and __syncthreads() holds only one of them. Write the results to a second "
           "buffer, or split the work into two launches.";
}

std::string adviceFor(const Race &race, const SourceLocation &listedAt)
{
    if (involves(race, Role::PendingCopy)) {
        return "Wait for the copy with __pipeline_wait_prior() or cp.async.wait_group, then call __syncthreads() "
               "before other threads use the data, and again before the next copy replaces it.";
    }
    if (conflicts(race.sides[0].role, race.sides[1].role, false)
        && !conflicts(race.sides[0].role, race.sides[1].role, true))
        return "An atomic function that ends in _block is atomic only within one block. Use the plain one here.";
    const std::string fix = usualFix(race, listedAt);
    if (race.hasFlags && !involves(race, Role::Atomic))
        return fmt::format("{} If a flag, counter or lock is meant to order them, {}.", fix, flagAdvice(race));
    if (involves(race, Role::VolatileWrite) && race.distance != Distance::SameWarp)
        return fmt::format("{} Being volatile orders nothing: if this is a flag, {}.", fix, flagAdvice(race));
    return fix;
}

} // namespace

Finding findingFor(const Race &race)
{
    const bool firstWrites = writes(race.sides[0].role);
    const RaceSide &writer = race.sides[firstWrites ? 0 : 1];
    const RaceSide &other = race.sides[firstWrites ? 1 : 0];
    return {
        .kind = FindingKind::Race,
        .message = messageFor(race, writer, other),
        .advice = adviceFor(race, writer.location),
        .location = writer.location,
        .thread = writer.thread,
        .element = race.element.id,
        .otherLocation = other.location,
        .otherThread = other.thread,
        .count = race.threads,
    };
}

} // namespace kernelpad::analysis
