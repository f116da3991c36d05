#include "engine/cpu/children/DeviceRuntime.h"

#include "engine/cpu/access/LaneAccess.h"
#include "engine/cpu/children/ChildQueue.h"
#include "engine/cpu/execute/Core.h"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>

namespace kernelpad::cpu {
namespace {

struct RuntimeError {
    int code;
    std::string_view name;
    std::string_view text;
};

constexpr RuntimeError invalidValue{1, "cudaErrorInvalidValue", "invalid argument"};
constexpr RuntimeError noMemory{2, "cudaErrorMemoryAllocation", "out of memory"};
constexpr RuntimeError invalidConfiguration{9, "cudaErrorInvalidConfiguration", "invalid configuration argument"};
constexpr RuntimeError invalidFunction{98, "cudaErrorInvalidDeviceFunction", "invalid device function"};
constexpr std::array runtimeErrors{RuntimeError{0, "cudaSuccess", "no error"}, invalidValue, noMemory,
                                   invalidConfiguration, invalidFunction};

// In an instruction's mode, above the function's place in the table. It is for --default-stream per-thread.
constexpr std::uint32_t perThreadBit = 1 << 16;

// One thread's call.
class RuntimeCall {
public:
    RuntimeCall(const Instruction &instruction, Warp &warp, unsigned lane, std::size_t results,
                std::string_view letters)
        : m_instruction(instruction)
        , m_warp(warp)
        , m_lane(lane)
        , m_results(results)
        , m_letters(letters)
    {
    }

    std::uint64_t operator[](std::size_t row) const
    {
        const Operand operand = m_instruction.allOperands[m_results + row];
        return m_letters[row] == 'w' ? m_warp.get<std::uint64_t>(operand, m_lane)
                                     : m_warp.get<std::uint32_t>(operand, m_lane);
    }

    // A grid and a block, of two rows each, and then the shared memory.
    LaunchShape shapeFrom(std::size_t row) const
    {
        const auto sizes = [&](std::size_t at) {
            const std::uint64_t both = (*this)[at];
            return Dim3{static_cast<std::uint32_t>(both), static_cast<std::uint32_t>(both >> 32),
                        static_cast<std::uint32_t>((*this)[at + 1])};
        };
        return {sizes(row), sizes(row + 2), (*this)[row + 4]};
    }

    // Stores through the first argument.
    template <class T>
    std::uint64_t give(T value) const
    {
        LaneAddresses addresses{};
        std::array<T, warpSize> values{};
        addresses[m_lane] = (*this)[0];
        values[m_lane] = value;
        storeLanes(m_instruction, m_warp, {Space::Generic, sizeof value, LaneMask{1} << m_lane, addresses.data()},
                   values.data());
        return 0;
    }

    std::uint64_t lastError(bool resets) const { return queue().lastError(thread(), resets); }
    ChildQueue &queue() const { return grid().children(); }

    // It is a finding if the kernel never asks for errors.
    std::uint64_t refuse(const RuntimeError &error, const std::string &call, std::string reason) const
    {
        queue().setLastError(thread(), error.code);
        const auto asks = [](const Site &site) { return site.statement->text.contains("LastError"); };
        if (!call.empty() && std::ranges::none_of(grid().code().sites, asks))
            m_warp.block().report(m_warp, {&m_instruction, &m_warp.frame(), LaneMask{1} << m_lane},
                                  cause::ApiError{call, std::string(error.name), std::move(reason)});
        return error.code;
    }

    DeviceAddress allocate(std::uint64_t bytes) const
    {
        const Region *block = grid().memory().heap().allocate(bytes);
        for (Observer *observer : block ? m_warp.observers() : std::span<Observer *const>())
            observer->allocated(*block);
        if (!block)
            refuse(noMemory, {}, {});
        return block ? block->address : 0;
    }

    bool free(DeviceAddress address) const
    {
        const Region *block = grid().memory().heap().free(address);
        for (Observer *observer : block ? m_warp.observers() : std::span<Observer *const>())
            observer->freed(*block);
        return block != nullptr;
    }

    DeviceAddress parameterBuffer(const ChildQueue::Configuration &configuration) const
    {
        const ptx::Function *kernel = queue().kernelAt(configuration.kernel);
        if (!kernel) {
            refuse(invalidFunction, "a child launch", "its function is not a kernel");
            return 0;
        }
        std::uint64_t bytes = 0;
        for (const ptx::Variable &parameter : kernel->parameters)
            bytes = alignedUp(bytes, parameter.alignment) + parameter.bytes;
        const DeviceAddress buffer = allocate(bytes);
        if (buffer != 0)
            queue().configure(buffer, configuration);
        return buffer;
    }

    std::uint64_t launch(const ChildQueue::Configuration &configuration, DeviceAddress buffer,
                         std::uint64_t stream) const
    {
        const ptx::Function *kernel = queue().kernelAt(configuration.kernel);
        if (!kernel)
            return refuse(invalidFunction, "a child launch", "its function is not a kernel");
        const std::string name = sourceNameOf(kernel->name);
        ChildLaunch child{.launch = {std::string(kernel->name), configuration.shape},
                          .name = name.substr(0, name.find('('))};
        for (std::uint64_t offset = 0; const ptx::Variable &parameter : kernel->parameters) {
            offset = alignedUp(offset, parameter.alignment);
            ArgumentBytes &bytes = child.launch.arguments.emplace_back(parameter.bytes);
            WarpView(m_warp).peek(m_lane, buffer + offset, bytes);
            offset += parameter.bytes;
        }
        free(buffer);
        const KernelAttributes attributes{.maxThreadsPerBlock = kernel->maxThreads != 0 ? kernel->maxThreads : 1024};
        const DeviceLimits limits{.sharedBytesPerBlock = 48 * 1024};
        if (const Result<> fits = checkShape(configuration.shape, limits, attributes); !fits)
            return refuse(invalidConfiguration, "the launch of " + child.name, fits.error().message);
        return submit(std::move(child), stream);
    }

    // An H200 writes zeros whatever the value, with the device runtimes of CUDA 12.9 and 13.0, and reports success.
    std::uint64_t fillRows(const std::string &name, DeviceAddress to, std::uint64_t pitch, std::uint64_t value,
                           std::uint64_t width, std::uint64_t height, std::uint64_t stream) const
    {
        if (value % 256 != 0 && width != 0 && height != 0)
            m_warp.block().report(
                m_warp, {&m_instruction, &m_warp.frame(), LaneMask{1} << m_lane},
                cause::ApiError{.call = name,
                                .reason =
                                    fmt::format("called from a kernel, it writes zeros and not {:#04x}", value % 256),
                                .remedy = "Fill the memory in a child kernel, or call it from the host."});
        return moveRows(name, to, pitch, 0, 0, width, height, stream);
    }

    // With a source of 0 it writes zeros.
    std::uint64_t moveRows(std::string name, DeviceAddress to, std::uint64_t toPitch, DeviceAddress from,
                           std::uint64_t fromPitch, std::uint64_t width, std::uint64_t height,
                           std::uint64_t stream) const
    {
        using kernelpad::bytesOf;
        if (width == 0 || height == 0)
            return 0;
        return submit({.launch = {"moveRows",
                                  covering(width * height),
                                  {bytesOf(to), bytesOf(toPitch), bytesOf(from), bytesOf(fromPitch), bytesOf(width),
                                   bytesOf(height)}},
                       .isBuiltIn = true,
                       .name = std::move(name)},
                      stream);
    }

    std::uint64_t numberOfStream(std::uint64_t stream) const
    {
        const auto [block, inBlock] = thread();
        const bool isOwn = stream == 2 || (stream == 0 && (m_instruction.mode & perThreadBit) != 0);
        return stream > 2 ? stream : ~(block << 11 | (isOwn ? inBlock + 1 : 0));
    }

    void tell(const std::function<void(ChildObserver &)> &event) const
    {
        for (Observer *observer : m_warp.observers())
            if (auto *interested = dynamic_cast<ChildObserver *>(observer))
                event(*interested);
    }

private:
    Grid &grid() const { return m_warp.core().grid(); }
    ChildQueue::Thread thread() const { return {m_warp.block().index(), m_warp.index() * warpSize + m_lane}; }

    std::uint64_t submit(ChildLaunch child, std::uint64_t stream) const
    {
        for (ArgumentBytes &bytes : child.launch.arguments) {
            for (std::size_t offset = 0; offset + sizeof(DeviceAddress) <= bytes.size();
                 offset += sizeof(DeviceAddress)) {
                std::uint64_t word = 0;
                std::memcpy(&word, &bytes[offset], sizeof word);
                word = asSeenByChild(word);
                std::memcpy(&bytes[offset], &word, sizeof word);
            }
        }
        child.stream = numberOfStream(stream);
        child.location = m_warp.userSite(m_warp.siteOf(m_instruction), &m_warp.frame()).location();
        child.launch.deadline = grid().launch().deadline;
        child.launch.limits = grid().launch().limits;
        child.launch.objects = grid().launch().objects;
        queue().add(child);
        tell([&](ChildObserver &observer) { observer.childQueued(WarpView(m_warp), m_lane, child); });
        return 0;
    }

    const Instruction &m_instruction;
    Warp &m_warp;
    unsigned m_lane;
    std::size_t m_results;
    std::string_view m_letters;
};

std::uint64_t launchConfigured(const RuntimeCall &call)
{
    const auto configuration = call.queue().takeConfiguration(call[0]);
    return configuration ? call.launch(*configuration, call[0], call[1])
                         : call.refuse(invalidValue, "a child launch", "it has no parameter buffer");
}

template <std::string_view RuntimeError::*words>
std::uint64_t describeError(const RuntimeCall &call)
{
    const auto *error = std::ranges::find(runtimeErrors, static_cast<int>(call[0]), &RuntimeError::code);
    return call.queue().addressOfText(error == runtimeErrors.end() ? "unrecognized error code" : error->*words);
}

std::uint64_t allocateForKernel(const RuntimeCall &call)
{
    const DeviceAddress address = call.allocate(call[1]);
    return address == 0 ? noMemory.code : call.give(address);
}

std::uint64_t recordEvent(const RuntimeCall &call)
{
    call.tell([&](ChildObserver &observer) { observer.eventRecorded(call[0], call.numberOfStream(call[1])); });
    return 0;
}

std::uint64_t waitForEvent(const RuntimeCall &call)
{
    call.tell([&](ChildObserver &observer) { observer.eventAwaited(call[1], call.numberOfStream(call[0])); });
    return 0;
}

struct DeviceFunction {
    std::string_view name;
    std::string_view results;
    std::string_view arguments;
    std::uint64_t (*run)(const RuntimeCall &);
};

#define KP_CALL(...) []([[maybe_unused]] const RuntimeCall &call) -> std::uint64_t { return __VA_ARGS__; }
constexpr auto deviceFunctions = std::to_array<DeviceFunction>({
    {"GetParameterBufferV2", "w", "wwwwwn", KP_CALL(call.parameterBuffer({call[0], call.shapeFrom(1)}))},
    {"LaunchDeviceV2", "n", "ww", launchConfigured},
    {"GetParameterBuffer", "w", "ww", KP_CALL(call.allocate(call[1]))},
    {"LaunchDevice", "n", "wwwwwwnw", KP_CALL(call.launch({call[0], call.shapeFrom(2)}, call[1], call[7]))},
    {"GetLastError", "n", "", KP_CALL(call.lastError(true))},
    {"PeekAtLastError", "n", "", KP_CALL(call.lastError(false))},
    {"GetErrorString", "w", "n", describeError<&RuntimeError::text>},
    {"GetErrorName", "w", "n", describeError<&RuntimeError::name>},
    {"GetDevice", "n", "w", KP_CALL(call.give(0))},
    {"GetDeviceCount", "n", "w", KP_CALL(call.give(1))},
    {"StreamCreateWithFlags", "n", "wn",
     KP_CALL(call[1] == 1 ? call.give(call.queue().newHandle())
                          : call.refuse(invalidValue, "cudaStreamCreateWithFlags",
                                        "a kernel's stream must be cudaStreamNonBlocking"))},
    {"StreamDestroy", "n", "w", KP_CALL(0)},
    {"StreamWaitEvent", "n", "wwn", waitForEvent},
    {"EventCreateWithFlags", "n", "wn", KP_CALL(call.give(call.queue().newHandle()))},
    {"EventRecord", "n", "ww", recordEvent},
    {"EventRecordWithFlags", "n", "wwn", recordEvent},
    {"EventDestroy", "n", "w", KP_CALL(0)},
    {"GraphSetConditional", "", "wn", KP_CALL(call.give(static_cast<std::uint32_t>(call[1])))},
    {"Malloc", "n", "ww", allocateForKernel},
    {"Free", "n", "w",
     KP_CALL(call[0] == 0 || call.free(call[0])
                 ? 0
                 : call.refuse(invalidValue, "cudaFree", "a kernel can free only what a kernel allocated"))},
    {"MemcpyAsync", "n", "wwwnw",
     KP_CALL(call.moveRows("cudaMemcpyAsync", call[0], 0, call[1], 0, call[2], 1, call[4]))},
    {"Memcpy2DAsync", "n", "wwwwwwnw",
     KP_CALL(call.moveRows("cudaMemcpy2DAsync", call[0], call[1], call[2], call[3], call[4], call[5], call[7]))},
    {"MemsetAsync", "n", "wnww", KP_CALL(call.fillRows("cudaMemsetAsync", call[0], 0, call[1], call[2], 1, call[3]))},
    {"Memset2DAsync", "n", "wwnwww",
     KP_CALL(call.fillRows("cudaMemset2DAsync", call[0], call[1], call[2], call[3], call[4], call[5]))},
});
#undef KP_CALL

const Instruction *runDeviceFunction(const Instruction &instruction, Lanes &lanes)
{
    const DeviceFunction &function = deviceFunctions[instruction.mode & ~perThreadBit];
    for (const unsigned lane : eachLane(lanes.active)) {
        const std::uint64_t result =
            function.run({instruction, warpOf(lanes), lane, function.results.size(), function.arguments});
        if (function.results == "w")
            lanes.set(instruction.operands[0], lane, result);
        else if (function.results == "n")
            lanes.set(instruction.operands[0], lane, static_cast<std::uint32_t>(result));
    }
    return &instruction + 1;
}

} // namespace

std::optional<RuntimeFunction> deviceRuntimeFunction(std::string_view symbol)
{
    const std::string_view prefix = symbol.starts_with("cuda") ? "cuda" : "__cudaCDP2";
    const std::string_view suffix = symbol.ends_with("_ptsz") ? "_ptsz" : "";
    if (!symbol.starts_with(prefix))
        return std::nullopt;
    symbol.remove_prefix(prefix.size());
    symbol.remove_suffix(suffix.size());
    const auto *found = std::ranges::find(deviceFunctions, symbol, &DeviceFunction::name);
    if (found == deviceFunctions.end())
        return std::nullopt;
    const auto place = static_cast<std::uint32_t>(found - deviceFunctions.begin());
    return RuntimeFunction{found->name, found->results, found->arguments, runDeviceFunction,
                           suffix.empty() ? place : place | perThreadBit};
}

// A thread for each byte. Without a source, its pitch of 0 is what is written.
std::string_view builtInChildPtx()
{
    return R"(.version 8.0
.target sm_90
.address_size 64
.entry moveRows(.param .u64 to, .param .u64 toPitch, .param .u64 from, .param .u64 fromPitch, .param .u64 width,
                .param .u64 height)
{
    .reg .u32 %block, %thread;
    .reg .u64 %index, %row, %column, %size, %pitch, %address, %value;
    .reg .pred %outside, %copies;
    mov.u32 %block, %ctaid.x;
    mov.u32 %thread, %tid.x;
    cvt.u64.u32 %index, %thread;
    mad.wide.u32 %index, %block, 256, %index;
    ld.param.u64 %size, [width];
    div.u64 %row, %index, %size;
    rem.u64 %column, %index, %size;
    ld.param.u64 %size, [height];
    setp.ge.u64 %outside, %row, %size;
    @%outside ret;
    ld.param.u64 %value, [fromPitch];
    ld.param.u64 %address, [from];
    setp.ne.u64 %copies, %address, 0;
    mad.lo.u64 %address, %row, %value, %address;
    add.u64 %address, %address, %column;
    @%copies ld.u8 %value, [%address];
    ld.param.u64 %pitch, [toPitch];
    ld.param.u64 %address, [to];
    mad.lo.u64 %address, %row, %pitch, %address;
    add.u64 %address, %address, %column;
    st.u8 [%address], %value;
    ret;
}
)";
}

} // namespace kernelpad::cpu
