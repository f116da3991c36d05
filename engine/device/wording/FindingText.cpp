#include "engine/base/Text.h"
#include "engine/device/wording/Text.h"

#include <bit>
#include <fmt/ranges.h>
#include <span>

namespace kernelpad::wording {
namespace {

// "lanes 0-3 and 8". `numbers` are in rising order.
std::string describeNumbers(std::string_view noun, std::span<const unsigned> numbers)
{
    constexpr std::size_t mostRuns = 4;
    std::vector<std::string> runs;
    std::size_t next = 0;
    while (next < numbers.size() && runs.size() < mostRuns) {
        const unsigned first = numbers[next++];
        while (next < numbers.size() && numbers[next] == numbers[next - 1] + 1)
            ++next;
        const unsigned last = numbers[next - 1];
        runs.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    }
    if (next < numbers.size())
        runs.push_back(fmt::format("{} more", numbers.size() - next));
    if (runs.size() < 2)
        return fmt::format("{}{} {}", noun, numbers.size() == 1 ? "" : "s", fmt::join(runs, ""));
    return fmt::format("{}s {} and {}", noun, fmt::join(runs.begin(), runs.end() - 1, ", "), runs.back());
}

std::string lineText(cause::Line line)
{
    return line.source == 0 ? fmt::format("line {} of the PTX", line.ptx) : fmt::format("line {}", line.source);
}

// For a mistake that ends the launch, so that it is not repeated.
std::string once(const Finding &finding, std::string_view action)
{
    return fmt::format("{} {}, on {}", describe(finding.thread.value_or(ThreadId{})), action,
                       lineText({finding.location.line, finding.ptxLine}));
}

std::string_view verbFor(cause::Activity activity, bool isPlural)
{
    switch (activity) {
    case cause::Activity::Running: return isPlural ? "are still running" : "is still running";
    case cause::Activity::Spinning: return isPlural ? "wait for memory to change on" : "waits for memory to change on";
    case cause::Activity::AtBarrier: return isPlural ? "wait at the barrier on" : "waits at the barrier on";
    default: return isPlural ? "wait for other lanes on" : "waits for other lanes on";
    }
}

// ": in block (0,0,0), threads 0-31 wait for memory to change on line 7; threads 32-63 wait at the barrier on line 9"
std::string describeGroups(std::span<const cause::ThreadGroup> groups, const Finding &finding)
{
    constexpr std::size_t mostGroups = 4;
    if (!finding.thread)
        return {};
    std::vector<std::string> parts;
    for (const cause::ThreadGroup &group : groups.first(std::min(groups.size(), mostGroups)))
        parts.push_back(fmt::format("{} {} {}", describeNumbers("thread", group.threads),
                                    verbFor(group.activity, group.threads.size() > 1), lineText(group.line)));
    return fmt::format(": in block {}, {}{}", describe(finding.thread->block), fmt::join(parts, "; "),
                       groups.size() > mostGroups ? "; and so on" : "");
}

std::string describePhase(const std::optional<cause::MbarrierPhase> &phase)
{
    if (!phase)
        return {};
    if (phase->expectedArrivals == 0)
        return ". The mbarrier was never initialised";
    const std::string arrivals =
        fmt::format(". The mbarrier has had {} of {} in this phase", phase->expectedArrivals - phase->arrivals,
                    counted(phase->expectedArrivals, "arrival"));
    if (phase->bytes == 0)
        return arrivals;
    return fmt::format("{}, and {} bytes {} than were expected", arrivals, std::abs(phase->bytes),
                       phase->bytes > 0 ? "fewer" : "more");
}

std::string adviceAtMbarrier(const cause::MbarrierPhase &phase)
{
    if (phase.expectedArrivals == 0)
        return "Let one thread initialise it with the number of arrivals in a phase, then call __syncthreads().";
    if (phase.arrivals == 0)
        return "This phase never completes. Expect exactly the bytes that are copied in it.";
    if (phase.arrivals == phase.expectedArrivals) {
        return "Nothing arrives in this phase. Let the threads that it counts arrive before they wait, or wait for the "
               "other parity: it is 0 for the first phase and flips with each, and a wait for 1 passes at the start.";
    }
    return "This phase never completes. Initialise the mbarrier or cuda::barrier with the number of arrivals that "
           "there are, or let the other threads arrive too.";
}

} // namespace

// An unnamed namespace would hide these overloads behind those of Text.h.
static Text textOf(const cause::SkippedBarrier &cause, const Finding &finding)
{
    return {
        repeated(finding,
                 fmt::format("waited at a barrier, but thread {} skipped it and {} {}",
                             describe(finding.otherThread.value_or(ThreadId{}).thread),
                             cause.reachedBarrier ? "waited at another, on" : "went on to", lineText(cause.reached))),
        "Every thread of a block must reach the same __syncthreads(), as often as the others. Move it out of the "
        "branch that only some threads take; in a loop, give all threads the same turns and guard only the work "
        "inside."};
}

static Text textOf(const cause::LaneNotInMask &cause, const Finding &finding)
{
    return {repeated(finding,
                     fmt::format("called {} with the mask {:#010x}, which leaves out its own lane, {}", cause.function,
                                 cause.mask, cause.lane)),
            "The mask needs a bit for every lane that makes the call; for a whole warp it is 0xffffffff."};
}

static Text textOf(const cause::MissingLanes &cause, const Finding &finding)
{
    std::vector<unsigned> lanes;
    for (std::uint32_t rest = cause.missing; rest != 0; rest &= rest - 1)
        lanes.push_back(static_cast<unsigned>(std::countr_zero(rest)));
    return {repeated(finding,
                     fmt::format("waited in {}{} for {} of its warp, which never came", cause.function,
                                 cause.mask ? fmt::format(" with the mask {:#010x}", *cause.mask) : "",
                                 lanes.empty() ? "other lanes" : describeNumbers("lane", lanes))),
            "Every lane that the mask names must make the same call with the same mask. Move the call out "
            "of the branch, or take the mask from __ballot_sync() before it."};
}

static Text textOf(const cause::InvalidBarrier &cause, const Finding &finding)
{
    constexpr std::uint32_t lastBarrier = 15;
    // With valid operands, what is wrong is the time of the arrival.
    if (cause.barrier <= lastBarrier && cause.threads % 32 == 0) {
        return {once(finding,
                     fmt::format("arrived at barrier {} again, with nothing to show that the barrier had completed "
                                 "since its warp last did",
                                 cause.barrier)),
                "A GPU may count both arrivals for one use of the barrier. Between them, wait at a second barrier that "
                "the other warps reach after this one, or give each arrival a barrier of its own."};
    }
    return {once(finding,
                 cause.barrier > lastBarrier
                     ? fmt::format("used barrier {}, but a block has only barriers 0 to {}", cause.barrier, lastBarrier)
                     : fmt::format("gave a barrier {} threads, which is not a multiple of 32", cause.threads))};
}

static Text textOf(const cause::Deadlock &cause, const Finding &finding)
{
    if (cause.isEmptyLoop) {
        return {describe(finding.thread.value_or(ThreadId{}))
                    + " is in a loop that can never end: the compiler has left nothing in it",
                "A plain variable is read only once in a loop that does not write it. To wait for another thread, read "
                "the flag through a volatile pointer or with an atomic function, and set it with atomicExch()."};
    }
    return {"No thread can go on" + describeGroups(cause.groups, finding) + describePhase(cause.phase),
            cause.isAtMbarrier && cause.phase ? adviceAtMbarrier(*cause.phase)
                : cause.isSpinning
                ? "These threads wait for a value that no running thread will write. Check that "
                  "a lock is always released, and that no barrier holds back its writer."
                : "A barrier waits for more threads than can reach it. Check its number and its count of threads."};
}

static Text textOf(const cause::BlocksNotResident &cause, const Finding &finding)
{
    return {fmt::format("An H100 holds {} of these {} at once, and they wait for one that cannot start{}",
                        grouped(cause.resident), counted(cause.blocks, "block"), describeGroups(cause.groups, finding)),
            "Launch no more blocks than the GPU holds and let each loop over the work, or split the kernel into two "
            "launches at this wait. If no later block ends the wait, it is a deadlock: check what it waits for."};
}

static Text textOf(const cause::TooManyPrintfArguments &cause, const Finding &finding)
{
    return {repeated(finding,
                     fmt::format("gave printf() {} values, but a GPU takes at most {} and prints garbage for the rest",
                                 cause.arguments, cause.limit)),
            "Split it into several calls."};
}

static Text textOf(const cause::Timeout &cause, const Finding &finding)
{
    return {fmt::format("The time limit ended the kernel{}; {} of {} had finished",
                        describeGroups(cause.groups, finding), grouped(cause.finishedBlocks),
                        counted(cause.blocks, "block")),
            cause.finishedBlocks == 0 ? "Check that this loop's condition can become false. If the kernel only needs "
                                        "longer, raise the time limit."
                                      : "Use smaller sizes, raise the time limit, or run it on a GPU."};
}

static Text textOf(const cause::TimeoutBetweenLaunches &cause, const Finding &)
{
    return {cause.kernel.empty() ? fmt::format("the time limit came before round {} of the loop", cause.number)
                                 : fmt::format("the time limit came before pass {} of {}", cause.number, cause.kernel),
            "Allow more time, or run fewer passes."};
}

static Text textOf(const cause::ProgramTimeout &cause, const Finding &)
{
    return {fmt::format("the program had not ended after {:g} s", cause.seconds),
            "Look for a loop that never ends or for input that it waits for, or allow more time."};
}

static Text textOf(const cause::FailedAssert &cause, const Finding &finding)
{
    const std::string action = fmt::format("failed assert({})", cause.condition);
    if (cause.isOnGpu)
        return {fmt::format("{} {}", describe(finding.thread.value_or(ThreadId{})), action),
                "Check the values that this thread was given against what the assert expects."};
    return {repeated(finding, action),
            "Follow this thread's values to see why the condition is false. On a GPU, this ends the kernel."};
}

static Text textOf(const cause::StackOverflow &cause, const Finding &finding)
{
    if (cause.limitBytes != 0) {
        return {once(finding,
                     fmt::format("ran out of stack when it called {}, {} deep, since a GPU thread's stack has {}",
                                 cause.callee, counted(cause.depth, "call"), byteCount(cause.limitBytes))),
                "Check that the recursion reaches its base case. For a larger stack set stack_bytes in the project, "
                "or call cudaDeviceSetLimit(cudaLimitStackSize, bytes) in a program."};
    }
    return {once(finding,
                 fmt::format("ran out of stack when it called {}, {} deep with {} of local variables", cause.callee,
                             counted(cause.depth, "call"), byteCount(cause.localBytes))),
            "Check that the recursion reaches its base case. A GPU thread's stack is far smaller than this, so deep "
            "recursion needs to become a loop."};
}

static Text textOf(const cause::InvalidFree &, const Finding &finding)
{
    return {repeated(finding, "freed a pointer that is not from malloc(), or was freed already"),
            "Let exactly one thread free each block."};
}

static Text textOf(const cause::InvalidFunctionPointer &, const Finding &finding)
{
    return {once(finding, "called through a pointer that is not to a device function of that type"),
            "Set the function pointer, or construct the object with virtual functions, in device code."};
}

static Text textOf(const cause::InvalidBranchIndex &, const Finding &finding)
{
    return {once(finding, "jumped past the end of a table of labels")};
}

static Text textOf(const cause::Trap &, const Finding &finding)
{
    return {once(finding, "reached a trap"),
            "__trap() ends the kernel, and so does a library's own check or code that was declared unreachable."};
}

static Text textOf(const cause::GpuTimeout &, const Finding &)
{
    return {"the kernel was still running on the GPU at the time limit",
            "Look for a loop whose condition never changes; the CPU device shows where the threads are."};
}

static Text textOf(const cause::GpuError &cause, const Finding &)
{
    return {fmt::format("the kernel faulted on the GPU: {} ({})", cause.description, cause.name),
            "Run it on the CPU device, which names the thread and the line."};
}

static void addText(const note::Guessed &note, Finding &finding)
{
    finding.message += note.buffer.empty() ? " (the launch and its data were guessed, and the guess may be at fault)"
                                           : fmt::format(" (the size of {} was guessed: if it is larger, or always "
                                                         "fills whole blocks, the kernel is not at fault)",
                                                         note.buffer);
}

static void addText(const note::FoundByReplay &note, Finding &finding)
{
    finding.advice += " Found by a replay on the CPU device, after the GPU reported: " + note.gpuMessage;
}

static void addText(const note::ReplayFailed &note, Finding &finding)
{
    if (!note.error.empty())
        finding.advice = "The CPU device could not replay it: " + note.error;
    else if (note.timeLimitSeconds > 0)
        finding.advice = fmt::format("A replay on the CPU device did not reach it in {} s; choose that device, or "
                                     "smaller sizes, to find the line.",
                                     note.timeLimitSeconds);
    else
        finding.advice = "A replay on the CPU device did not fault; an analysis may find a race or an uninitialised "
                         "index behind it.";
}

std::string repeated(const Finding &finding, std::string_view action)
{
    return fmt::format("{} {}; {} {} this{}", describe(finding.thread.value_or(ThreadId{})), action,
                       counted(finding.count, "thread"), finding.count == 1 ? "does" : "do",
                       finding.location.line == 0 ? "" : fmt::format(" on line {}", finding.location.line));
}

} // namespace kernelpad::wording

namespace kernelpad {

Finding withText(Finding finding)
{
    auto [message, advice] =
        std::visit([&](const auto &cause) { return wording::textOf(cause, finding); }, finding.cause);
    finding.kind = kindOf(finding.cause);
    finding.message = std::move(message);
    finding.advice = std::move(advice);
    return finding;
}

void addNote(Finding &finding, FindingNote note)
{
    std::visit([&](const auto &held) { wording::addText(held, finding); }, note);
    finding.notes.push_back(std::move(note));
}

} // namespace kernelpad
