#pragma once

#include "engine/program/inside/HostCalls.h"

#include <array>
#include <cstring>
#include <driver_types.h>

// On a GPU a program links this library ahead of NVIDIA's. Each of their functions arrives here as the registers and
// the stack that the x86-64 calling convention gives, so one piece of code serves all signatures and CUDA versions.
namespace kernelpad::listener {

// NVIDIA's own function of that name, or null.
void *nvidiaFunction(const char *symbol);

#define KP_NVIDIA_QUOTED(symbol) #symbol
#define KP_NVIDIA(function)                                                                                            \
    ([] {                                                                                                              \
        static void *const found = ::kernelpad::listener::nvidiaFunction(KP_NVIDIA_QUOTED(function));                  \
        return reinterpret_cast<decltype(&::function)>(found);                                                         \
    }())

class HeardCall;
using Handler = void (*)(HeardCall &);

enum class Api : std::uint8_t { Runtime, Driver, Blas, Random, Fft, Sparse, Nvrtc };

struct HeardFunction {
    void *real = nullptr;
    const char *symbol = nullptr;
    std::string name; // as programs write it
    Api api = Api::Runtime;
    bool isPerThread = false; // its default stream is the calling thread's
    Handler handler = nullptr;
};

struct ArgumentRegisters {
    std::array<std::uint64_t, 6> integers;
    std::array<double, 4> floats;
};

struct ArgumentStack {
    std::array<std::uint64_t, 32> words;
};

// One call of the program's.
class HeardCall {
public:
    HeardCall(const HeardFunction &function, const ArgumentRegisters &registers, const ArgumentStack &stack)
        : m_function(function)
        , m_registers(registers)
        , m_stack(stack)
    {
    }

    const HeardFunction &function() const { return m_function; }
    const std::string &name() const { return m_function.name; }

    // The integer and pointer arguments, counted in words of 8 bytes: a dim3 takes two.
    std::uint64_t &word(std::size_t index)
    {
        return index < m_registers.integers.size() ? m_registers.integers[index]
                                                   : m_stack.words[index - m_registers.integers.size()];
    }

    template <class T>
    T argument(std::size_t index)
    {
        const std::array words{word(index), word(index + 1)};
        static_assert(sizeof(T) <= sizeof words);
        T value;
        std::memcpy(static_cast<void *>(&value), words.data(), sizeof(T));
        return value;
    }

    // The default stream where there is no such argument.
    cudaStream_t stream(std::optional<std::size_t> index = {});
    // For a call that takes a stream only in its Async form.
    cudaStream_t streamIfAsync(std::size_t index) { return name().contains("Async") ? stream(index) : stream(); }

    const program::HostSite &site();
    void setSite(const program::HostSite &site) { m_site = &site; }

    // Calls NVIDIA's function. True when it succeeds.
    bool forward();
    int status() const { return m_status; }
    double milliseconds() const { return m_milliseconds; }
    std::string errorName() const; // empty for success

    // For the finding, should the program drop a failure.
    std::string subject; // "the launch of add"; empty for the function's name
    std::string reason;
    std::string remedy;
    bool hasNoResult = false; // a <<<>>> launch
    bool isOnTimeline = false;

private:
    const HeardFunction &m_function;
    ArgumentRegisters m_registers;
    ArgumentStack m_stack;
    const program::HostSite *m_site = nullptr;
    int m_status = 0;
    double m_milliseconds = 0;
};

} // namespace kernelpad::listener
