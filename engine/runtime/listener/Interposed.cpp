#include "engine/runtime/listener/Interposed.h"

#include "engine/base/SharedLibrary.h"
#include "engine/device/CurandLibrary.h"
#include "engine/program/inside/Channel.h"
#include "engine/runtime/core/SourceName.h"
#include "engine/runtime/listener/Handlers.h"
#include "engine/runtime/listener/Listener.h"

#include <atomic>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <unistd.h>

// Each function passes its Symbol to one piece of code, which saves the argument registers for kernelpadHear().
asm(R"(
.pushsection .text
.Lhear:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $80, %rsp
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    mov %rcx, 24(%rsp)
    mov %r8, 32(%rsp)
    mov %r9, 40(%rsp)
    movsd %xmm0, 48(%rsp)
    movsd %xmm1, 56(%rsp)
    movsd %xmm2, 64(%rsp)
    movsd %xmm3, 72(%rsp)
    mov %r11, %rdi
    mov %rsp, %rsi
    lea 16(%rbp), %rdx
    call kernelpadHear
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc

.macro hear name
    .globl \name
    .type \name, @function
\name:
    lea .Lsymbol\name(%rip), %r11
    jmp .Lhear
    .pushsection .data
    .balign 8
.Lsymbol\name:
    .quad 0
    .quad .Lname\name
.Lname\name:
    .asciz "\name"
    .popsection
.endm
)"
#include "HeardFunctions.inc"
    ".purgem hear\n.popsection");

namespace kernelpad::listener {
namespace {

struct Symbol {
    std::atomic<const HeardFunction *> function; // null until the first call
    const char *name;
};

Api apiOf(std::string_view symbol)
{
    return symbol.starts_with("cublas")  ? Api::Blas
        : symbol.starts_with("curand")   ? Api::Random
        : symbol.starts_with("cufft")    ? Api::Fft
        : symbol.starts_with("cusparse") ? Api::Sparse
        : symbol.starts_with("nvrtc")    ? Api::Nvrtc
        : symbol.contains("cuda")        ? Api::Runtime
                                         : Api::Driver;
}

const HeardFunction &functionOf(Symbol &symbol)
{
    if (const HeardFunction *known = symbol.function)
        return *known;
    const std::string_view name = symbol.name;
    auto *function = new HeardFunction{nvidiaFunction(symbol.name), symbol.name, runtime::sourceNameOfCall(name),
                                       apiOf(name), name.ends_with("_ptsz") || name.ends_with("_ptds")};
    if (!function->real) {
        program::send(Error{ErrorKind::Unsupported,
                            fmt::format("None of NVIDIA's libraries on this machine has {}.", function->name)});
        std::fflush(nullptr);
        ::_exit(1);
    }
    function->handler = handlerOf(*function);
    symbol.function = function;
    return *function;
}

} // namespace

void *nvidiaFunction(const char *symbol)
{
    if (void *next = ::dlsym(RTLD_NEXT, symbol))
        return next;
    // The runtime loads the driver without making its names global.
    const auto driver = SharedLibrary::open("libcuda.so.1");
    return driver ? driver->find<void>(symbol) : nullptr;
}

cudaStream_t HeardCall::stream(std::optional<std::size_t> index)
{
    const cudaStream_t given = index ? argument<cudaStream_t>(*index) : nullptr;
    return given ? given : m_function.isPerThread ? cudaStreamPerThread : cudaStreamLegacy;
}

const program::HostSite &HeardCall::site()
{
    if (!m_site)
        m_site = &program::currentHostSite();
    return *m_site;
}

bool HeardCall::forward()
{
    using Word = std::uint64_t;
    using Function = int(Word, Word, Word, Word, Word, Word, double, double, double, double, ArgumentStack);
    const auto &[words, floats] = m_registers;
    const auto start = std::chrono::steady_clock::now();
    m_status = reinterpret_cast<Function *>(m_function.real)(words[0], words[1], words[2], words[3], words[4], words[5],
                                                             floats[0], floats[1], floats[2], floats[3], m_stack);
    m_milliseconds = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    return m_status == 0;
}

std::string HeardCall::errorName() const
{
    if (m_status == 0)
        return {};
    const auto askForName = [&](const char *function) {
        return reinterpret_cast<const char *(*)(int)>(nvidiaFunction(function))(m_status);
    };
    const char *name = nullptr;
    switch (m_function.api) {
    case Api::Runtime: name = KP_NVIDIA(cudaGetErrorName)(static_cast<cudaError_t>(m_status)); break;
    case Api::Driver: KP_NVIDIA(cuGetErrorName)(static_cast<CUresult>(m_status), &name); break;
    case Api::Blas:
        name = askForName(m_function.name.starts_with("cublasLt") ? "cublasLtGetStatusName" : "cublasGetStatusName");
        break;
    case Api::Sparse: name = askForName("cusparseGetErrorName"); break;
    case Api::Nvrtc: name = askForName("nvrtcGetErrorString"); break;
    case Api::Fft: return fmt::format("cuFFT's error {}", m_status);
    case Api::Random: return std::string(curandFailureOf(m_status).name);
    }
    return name ? name : fmt::format("error {}", m_status);
}

extern "C" [[gnu::visibility("hidden"), gnu::used]] int kernelpadHear(void *symbol, const ArgumentRegisters *registers,
                                                                      const ArgumentStack *stack)
{
    static thread_local bool isInside = false; // NVIDIA's libraries call each other
    HeardCall call(functionOf(*static_cast<Symbol *>(symbol)), *registers, *stack);
    if (isInside) {
        call.forward();
        return call.status();
    }
    isInside = true;
    call.function().handler(call);
    Listener::lock()->finishCall(call);
    isInside = false;
    return call.status();
}

} // namespace kernelpad::listener
