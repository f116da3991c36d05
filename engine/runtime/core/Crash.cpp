#include "engine/runtime/core/Crash.h"

#include "engine/program/inside/Channel.h"
#include "engine/runtime/core/Reports.h"
#include "engine/runtime/core/ThreadState.h"

#include <csignal>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

namespace kernelpad::runtime {
namespace {

// A signal's handler has no other way to reach these.
struct CrashState {
    CrashExplainer explain;
    FaultResolver resolve = nullptr;
    std::uint64_t stackTop = 0;
    std::uint64_t stackBytes = 0;
    pthread_t thread = pthread_self(); // whose stack that is
    int signal = 0;
};

CrashState *crashState = nullptr;

bool overflowsStack(std::uint64_t address, std::uint64_t stackPointer)
{
    constexpr std::uint64_t slack = 1 << 18; // for the arguments and the environment, which lie above stackTop
    const CrashState &state = *crashState;
    return pthread_equal(pthread_self(), state.thread) != 0 && stackPointer < state.stackTop
        && state.stackTop - stackPointer + slack > state.stackBytes && address + slack > stackPointer
        && address < state.stackTop;
}

void dieOfFirstSignal(int)
{
    std::signal(crashState->signal, SIG_DFL);
    std::raise(crashState->signal);
    _exit(1);
}

void onFatalSignal(int signal, siginfo_t *info, void *context)
{
    constexpr greg_t writeFault = 2;
    constexpr greg_t instructionFetch = 16;
    auto &interrupted = *static_cast<ucontext_t *>(context);
    const auto &registers = interrupted.uc_mcontext.gregs;
    const bool isWrite = (registers[REG_ERR] & writeFault) != 0;
    if (signal == SIGSEGV && info->si_code == SEGV_ACCERR && crashState->resolve
        && (registers[REG_ERR] & instructionFetch) == 0
        && crashState->resolve(reinterpret_cast<std::uint64_t>(info->si_addr), isWrite, interrupted))
        return;
    if (crashState->signal != 0)
        dieOfFirstSignal(signal);
    crashState->signal = signal;
    isInsideRuntime = true;
    // Finding the line allocates, which may never return on a heap that the program has damaged.
    constexpr unsigned patienceSeconds = 20;
    std::signal(SIGALRM, dieOfFirstSignal);
    alarm(patienceSeconds);

    cause::Crash crash{.signal = signal};
    std::vector<std::uint64_t> addresses;
    if ((signal == SIGSEGV || signal == SIGBUS) && info->si_code == SI_KERNEL) {
        addresses.assign(registers + REG_R8, registers + REG_RSP);
    } else if ((signal == SIGSEGV || signal == SIGBUS) && info->si_code > 0) {
        crash.address = addresses.emplace_back(reinterpret_cast<std::uint64_t>(info->si_addr));
        if (overflowsStack(*crash.address, static_cast<std::uint64_t>(registers[REG_RSP])))
            crash.stackBytes = crashState->stackBytes;
    }
    program::send(hostFinding(crashState->explain(addresses, crash.address && isWrite).value_or(crash),
                              program::currentHostSite()));
    dieOf(signal);
}

} // namespace

bool handlesFaults()
{
    struct sigaction action = {};
    sigset_t blocked;
    return sigaction(SIGSEGV, nullptr, &action) == 0 && action.sa_sigaction == onFatalSignal
        && pthread_sigmask(SIG_BLOCK, nullptr, &blocked) == 0 && sigismember(&blocked, SIGSEGV) == 0;
}

void installCrashHandler(CrashExplainer explain, FaultResolver resolve)
{
    rlimit limit{};
    getrlimit(RLIMIT_STACK, &limit);
    crashState = new CrashState{std::move(explain), resolve,
                                reinterpret_cast<std::uint64_t>(__builtin_frame_address(0)), limit.rlim_cur};

    constexpr std::size_t handlerStackBytes = 4 << 20;
    const stack_t stack{
        .ss_sp = mmap(nullptr, handlerStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
        .ss_size = handlerStackBytes};
    if (stack.ss_sp != MAP_FAILED)
        sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_sigaction = onFatalSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT})
        sigaction(signal, &action, nullptr);
}

} // namespace kernelpad::runtime
