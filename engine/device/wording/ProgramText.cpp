#include "engine/base/Text.h"
#include "engine/device/wording/Text.h"

#include <csignal>
#include <cstring>
#include <fmt/format.h>

namespace kernelpad::wording {
namespace {

std::string onHostLine(int line)
{
    return line == 0 ? "" : fmt::format(" on line {}", line);
}

std::string nameOfParty(const cause::Party &party)
{
    if (party.name.empty())
        return "the host" + onHostLine(party.line);
    return fmt::format("{} ({}{})", party.name, party.line == 0 ? "" : fmt::format("line {}, ", party.line),
                       party.stream == 0 ? "the default stream" : fmt::format("stream {}", party.stream));
}

} // namespace

Text textOf(const cause::UnreachableMemory &cause, const Finding &finding)
{
    const std::string_view verb = pastTenseOf(cause.access);
    if (cause.owner == cause.Freed)
        return {repeated(
                    finding,
                    fmt::format("{} {}, which was freed{}", verb, cause.array, onHostLine(finding.otherLocation.line))),
                "Free it after its last use. If an object frees it in its destructor, a copy of that object, such as a "
                "parameter passed by value, frees it too."};
    if (cause.owner == cause.HostSideOfVariable)
        return {repeated(finding,
                         fmt::format("{} through the host's address of the device variable {}", verb, cause.array)),
                "Name the variable in the kernel itself, or pass the address that cudaGetSymbolAddress() gives."};
    return {repeated(finding, fmt::format("{} at address {:#x}, which is in the host's memory", verb, cause.address)),
            "A kernel cannot reach memory from malloc(), new or the host's stack. Allocate with cudaMalloc() and copy "
            "the data there, also for each pointer inside a struct, or use cudaMallocManaged()."};
}

Text textOf(const cause::HostAccess &cause, const Finding &finding)
{
    const std::string action =
        fmt::format("{} {} {}{}", cause.function.empty() ? "host code" : cause.function, pastTenseOf(cause.access),
                    cause.expression, onHostLine(finding.location.line));
    if (cause.isFreed)
        return {fmt::format("{}, but it was freed{}", action, onHostLine(finding.otherLocation.line)),
                "Free it after its last use."};
    return {action + ", but that is device memory, which the host cannot reach",
            cause.function == "Thrust"
                ? "Thrust takes a plain pointer for the host's. Pass thrust::device as the first argument, or wrap "
                  "the pointer with thrust::device_pointer_cast()."
                : cause.function.starts_with("cu")
                ? "Pass the address of a host variable, or tell the library that the pointer is the device's, as with "
                  "cublasSetPointerMode()."
                : "Copy between it and a host array with cudaMemcpy(), or allocate it with cudaMallocManaged()."};
}

Text textOf(const cause::WrongDeallocator &cause, const Finding &finding)
{
    return {fmt::format("{1}{2} was given {0}, which CUDA allocated{3}", cause.array, cause.used,
                        onHostLine(finding.location.line), onHostLine(finding.otherLocation.line)),
            fmt::format("Release it with {}().", cause.right)};
}

Text textOf(const cause::ApiError &cause, const Finding &finding)
{
    if (cause.error.empty())
        return {fmt::format("{}{} reports success on a GPU, but {}", cause.call, onHostLine(finding.location.line),
                            cause.reason),
                cause.remedy};
    return {fmt::format("{}{} failed with {}, and the program never looks at the error{}{}", cause.call,
                        onHostLine(finding.location.line), cause.error, cause.reason.empty() ? "" : ": ", cause.reason),
            fmt::format("{}{}Check what each call returns, and cudaGetLastError() after each launch.", cause.remedy,
                        cause.remedy.empty() ? "" : " ")};
}

Text textOf(const cause::Crash &cause, const Finding &finding)
{
    const std::string place = onHostLine(finding.location.line);
    if (cause.stackBytes != 0)
        return {fmt::format("host code ran out of its {} of stack{}", byteCount(cause.stackBytes), place),
                "Keep large arrays off the stack: use std::vector, new or malloc(). Otherwise look for recursion that "
                "never ends."};
    constexpr std::uint64_t nearNull = 1 << 16;
    const std::string death = fmt::format("host code crashed{} ({})", place, strsignal(cause.signal));
    if (cause.address && *cause.address < nearNull)
        return {death + ": it used a null pointer",
                "Check that the pointer was set, and that the allocation or the file that it came from did not fail."};
    if (cause.address)
        return {
            fmt::format("{}: it used address {:#x}, which is not its own", death, *cause.address),
            "Look for an index past the end of a host array, a size that is too large, or a pointer that was freed."};
    if (cause.signal == SIGFPE)
        return {death, "Look for an integer division by zero."};
    if (cause.signal == SIGABRT)
        return {death,
                "Its error output says why: a failed assert(), an exception that nothing caught, or a heap that an "
                "overrun or a second free() has damaged."};
    return {death, "Look for a pointer that was never set, or a function that ends without returning its value."};
}

Text textOf(const cause::MissingWait &cause, const Finding &)
{
    const cause::Party &earlier = cause.earlier;
    return {
        fmt::format("{} {} {} without waiting for {}, which {} it", nameOfParty(cause.later),
                    pastTenseOf(cause.later.access), cause.expression, nameOfParty(earlier),
                    earlier.access == cause::AccessKind::Load ? "reads" : "writes"),
        cause.later.name.empty()
            ? "A launch or an asynchronous copy returns before it has run. Call cudaDeviceSynchronize(), or wait for "
              "its stream or an event, before the host uses that memory."
            : cause.later.stream == earlier.stream
            ? "Branches of a graph run in any order. Make the second node depend on the first."
            : "Different streams run in any order. Put both in one stream, or record an event after the first and "
              "give it to cudaStreamWaitEvent() before the second."};
}

Text textOf(const cause::UnawaitedEvent &, const Finding &finding)
{
    return {fmt::format("cudaEventElapsedTime{} reads an event that nothing has waited for; on a GPU it fails with "
                        "cudaErrorNotReady while the work before the event still runs",
                        onHostLine(finding.location.line)),
            "Call cudaEventSynchronize() on the later event first."};
}

Text textOf(const cause::UnawaitedOutput &cause, const Finding &finding)
{
    return {fmt::format("the program ended without waiting for {}, launched{}, so what it printed is lost",
                        cause.kernel, onHostLine(finding.location.line)),
            "Call cudaDeviceSynchronize() before the program ends."};
}

Text textOf(const cause::HostOverrun &cause, const Finding &finding)
{
    if (cause.call.empty())
        return {fmt::format("host code{} {} {} up to byte {}, but the allocation{} gave it {}",
                            onHostLine(finding.location.line), pastTenseOf(cause.access), cause.array, cause.bytes,
                            onHostLine(finding.otherLocation.line), cause.arrayBytes),
                "Keep the index below the number of elements, and allocate that number times their size."};
    return {fmt::format("{}{} {} {} bytes of {}, but the host allocated only {} for it", cause.call,
                        onHostLine(finding.location.line), pastTenseOf(cause.access), cause.bytes, cause.array,
                        cause.arrayBytes),
            "Pass the array itself, and not a pointer's or a std::vector's address. Both malloc() and the copy count "
            "bytes: the number of elements times their size. new, std::vector and a declaration count elements."};
}

Text textOf(const cause::UnwrittenOnHost &cause, const Finding &finding)
{
    return {fmt::format("{} read {}{}{}, but nothing had written that element",
                        cause.function.empty() ? "host code" : cause.function, cause.expression,
                        finding.otherLocation.line == 0
                            ? ""
                            : fmt::format(" (copied from the device on line {})", finding.otherLocation.line),
                        onHostLine(finding.location.line)),
            cause.isHostArray
                ? "Memory from malloc() or new starts out as garbage. Fill it first, or copy the results back with "
                  "cudaMemcpy(), whose size is the number of elements times their size."
                : "Check that the grid covers every element: round the number of blocks up, as in (n + threads - 1) / "
                  "threads. Elements that no thread writes need a cudaMemset() first."};
}

void addText(const note::Allocated &note, Finding &finding)
{
    const std::string made =
        fmt::format("The allocation{2} gave {0} {1} bytes", note.array, note.bytes, onHostLine(note.line));
    if (finding.kind != FindingKind::UninitializedRead)
        finding.advice += fmt::format(" {}; its size must be the number of elements times their size.", made);
    else if (note.pitch != 0)
        finding.advice =
            fmt::format("The rows of {} lie {} bytes apart, with unwritten padding between them. Step from "
                        "row to row by the pitch, which is in bytes, and not by the width.",
                        note.array, note.pitch);
    else if (note.writtenBytes == 0)
        finding.advice = made
            + ", and they start out as garbage. Fill them with cudaMemcpy() or cudaMemset() first, or write each "
              "element "
              "before reading it (= rather than +=).";
    else
        finding.advice =
            fmt::format("{}, and only {} of them had been written. cudaMemcpy() and cudaMemset() count bytes, "
                        "not elements; the host's loop or an earlier launch may also have left elements out.",
                        made, note.writtenBytes);
}

void addText(const note::SetOnHostOnly &note, Finding &finding)
{
    finding.advice =
        fmt::format("Host code set {0}, but kernels have their own {0}, which is still null. Put the value "
                    "in a host variable, and copy it with cudaMemcpyToSymbol().",
                    note.variable);
}

} // namespace kernelpad::wording
