#include "engine/runtime/process/GuardFaults.h"

#include "engine/runtime/core/ThreadState.h"
#include "engine/runtime/order/HostOrder.h"
#include "engine/runtime/process/Call.h"

#include <csignal>
#include <dlfcn.h>

namespace kernelpad::runtime {
namespace {

constexpr greg_t trapFlag = 0x100;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool isStepping = false;

// The bytes that an x86 instruction moves, for the moves by which a compiler copies a struct; otherwise 1.
std::uint64_t bytesMovedBy(const std::uint8_t *code)
{
    std::uint8_t prefix = 0;
    if (*code == 0x66 || *code == 0xf2 || *code == 0xf3)
        prefix = *code++;
    const bool isWide = (*code & 0xf0) == 0x40 && (*code++ & 8) != 0;
    const std::uint64_t integer = isWide ? 8 : prefix == 0x66 ? 2 : 4;
    if (*code == 0x89 || *code == 0x8b || *code == 0xc7 || *code == 0xa5 || *code == 0xab)
        return integer;
    if (*code == 0xff && (code[1] >> 3 & 7) == 6) // push
        return 8;
    if (*code != 0x0f)
        return 1;
    switch (code[1]) {
    case 0x10:
    case 0x11: return prefix == 0xf3 ? 4 : prefix == 0xf2 ? 8 : 16;
    case 0x28:
    case 0x29: return 16;
    case 0x6f:
    case 0x7f: return prefix == 0 ? 8 : 16;
    case 0x6e:
    case 0x7e: return isWide || prefix == 0xf3 ? 8 : 4;
    case 0x12:
    case 0x13:
    case 0x16:
    case 0x17:
    case 0xd6: return prefix == 0xf3 ? 1 : 8;
    case 0xb7:
    case 0xbf: return 2;
    default: return 1;
    }
}

const void *libraryOf(const void *code)
{
    Dl_info library{};
    return dladdr(code, &library) != 0 ? library.dli_fbase : nullptr;
}

void onStep(int signal, siginfo_t *, void *context)
{
    if (!std::exchange(isStepping, false)) {
        std::signal(signal, SIG_DFL);
        std::raise(signal);
    }
    const int savedError = errno;
    static_cast<ucontext_t *>(context)->uc_mcontext.gregs[REG_EFL] &= ~trapFlag;
    activeGuard.load()->endStep();
    errno = savedError;
}

bool canStep(const ucontext_t &context)
{
    struct sigaction action{};
    if (!host::isAlone() || sigismember(&context.uc_sigmask, SIGTRAP) == 1 || sigaction(SIGTRAP, nullptr, &action) != 0)
        return false;
    if (action.sa_handler != SIG_DFL)
        return action.sa_sigaction == onStep;
    action.sa_sigaction = onStep;
    action.sa_flags = SA_SIGINFO;
    return sigaction(SIGTRAP, &action, nullptr) == 0;
}

// Reports a race. False if the next accesses of this code cannot be judged, so that stepping is of no use.
bool judgeAccess(Process &process, const Block &block, DeviceAddress address, bool isWrite, const std::uint8_t *code)
{
    // The C library reads whole vectors around a string, so only the first byte that it touches is sure to be meant.
    // Near a page's end it starts before the string.
    constexpr std::uint64_t vectorBytes = 16;
    constexpr std::uint64_t lookedAround = 256;
    static const void *const own = libraryOf(reinterpret_cast<const void *>(onStep));
    static const void *const standard = libraryOf(dlsym(RTLD_NEXT, "strtod"));
    const void *library = libraryOf(code);
    if (library == own) // a hook's look for a marker
        return true;
    if (library != standard) {
        process.hazards.checkHost(block, address, address + bytesMovedBy(code), isWrite);
        return true;
    }
    const bool isSure = isWrite || address % vectorBytes != 0 || address % hostPageBytes < hostPageBytes - lookedAround;
    process.hazards.checkHost(block, address, address + (isSure ? 1 : 0), isWrite);
    return false;
}

} // namespace

bool resolveGuardFault(DeviceAddress address, bool isWrite, ucontext_t &context)
{
    PageGuard &guard = *activeGuard;
    if (!guard.guards(address, address + 1))
        return false;
    const int savedError = errno;
    greg_t *registers = context.uc_mcontext.gregs;
    if (isInsideRuntime) {
        guard.open(address, address + 1);
        guard.letThrough(address, false);
    } else {
        bool isWorthStepping = false;
        if (const auto lock = Call::tryLock()) {
            const Call scope("host code");
            if (const Block *block = scope.process().memory.find(address))
                isWorthStepping = judgeAccess(scope.process(), *block, address, isWrite,
                                              reinterpret_cast<const std::uint8_t *>(registers[REG_RIP]));
        }
        if (guard.letThrough(address, isWorthStepping && canStep(context))) {
            isStepping = true;
            registers[REG_EFL] |= trapFlag;
        }
    }
    errno = savedError;
    return true;
}

} // namespace kernelpad::runtime
