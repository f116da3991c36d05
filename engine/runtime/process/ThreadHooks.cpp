// What passes between the host's threads when they start, end, or use a lock.
#include "engine/program/build/ThreadCalls.h"
#include "engine/runtime/core/Reports.h"
#include "engine/runtime/order/HostOrder.h"

#include <dlfcn.h>
#include <pthread.h>
#include <tuple>

namespace kernelpad::runtime {

// The same as std::thread::_State, which is private but part of libstdc++'s ABI. In an unnamed namespace, the
// compiler would take our subclass for its only one.
struct StdThreadState {
    virtual ~StdThreadState() = default;
    virtual void run() = 0;
};

namespace {

// All of these functions take and give integers or pointers, so one type can pass any of their calls on.
using Slot = void *;
using Slots = std::array<Slot, 12>;
using ThreadFunction = Slot (*)(Slot, Slot, Slot, Slot, Slot, Slot, Slot, Slot, Slot, Slot, Slot, Slot);

// The linker leaves OpenMP's library out if all that the program calls of it is here.
ThreadFunction threadFunctionNamed(const char *symbol)
{
    void *found = dlsym(RTLD_DEFAULT, symbol);
    if (void *openMp = found ? nullptr : dlopen("libgomp.so.1", RTLD_NOW))
        found = dlsym(openMp, symbol);
    if (!found)
        endProgram({ErrorKind::Unsupported, fmt::format("No library of this program has {}.", symbol)});
    return reinterpret_cast<ThreadFunction>(found);
}

Slot meetAt(const void *object, ThreadFunction real, const Slots &arguments)
{
    host::release(object);
    const Slot result = std::apply(real, arguments);
    host::acquire(object);
    return result;
}

Slot meetAtFirst(ThreadFunction real, const Slots &arguments)
{
    return meetAt(arguments[0], real, arguments);
}

// A std::thread starts with its pthread_t.
Slot meetInsideFirst(ThreadFunction real, const Slots &arguments)
{
    return meetAt(*static_cast<Slot *>(arguments[0]), real, arguments);
}

Slot awaitCondition(ThreadFunction real, const Slots &arguments)
{
    const Slot result = meetAt(arguments[1], real, arguments);
    host::acquire(arguments[0]);
    return result;
}

// A std::unique_lock starts with its mutex's address.
Slot awaitStdCondition(ThreadFunction real, const Slots &arguments)
{
    const Slot result = meetAt(*static_cast<Slot *>(arguments[1]), real, arguments);
    host::acquire(arguments[0]);
    return result;
}

Slot runOnce(ThreadFunction real, Slots arguments)
{
    static thread_local std::pair<Slot, Slot> pending; // pthread_once() gives its function no argument
    pending = {arguments[0], arguments[1]};
    void (*const run)() = [] {
        const auto [flag, function] = pending;
        reinterpret_cast<void (*)()>(function)();
        host::release(flag);
    };
    arguments[1] = reinterpret_cast<Slot>(run);
    return meetAtFirst(real, arguments);
}

Slot meetTeam(ThreadFunction real, const Slots &arguments)
{
    static constexpr char anyTeam = 0;
    return meetAt(&anyTeam, real, arguments);
}

Slot leaveOrderUnseen(ThreadFunction real, const Slots &arguments)
{
    host::noteUnseenOrder();
    return std::apply(real, arguments);
}

// Its creator makes it, and the thread destroys it, also in pthread_exit().
class NewThread {
public:
    NewThread()
    {
        host::countThreads(1);
        host::release(this);
    }
    NewThread(const NewThread &) = delete;
    ~NewThread()
    {
        host::release(reinterpret_cast<void *>(pthread_self()));
        host::countThreads(-1);
    }
};

Slot startPthread(ThreadFunction real, Slots arguments)
{
    struct Start {
        void *(*function)(void *);
        void *argument;
        NewThread thread;
    };
    void *(*const run)(void *) = [](void *data) {
        const std::unique_ptr<Start> start(static_cast<Start *>(data));
        const host::StartedThread started(&start->thread);
        return start->function(start->argument);
    };
    auto *start = new Start{reinterpret_cast<void *(*)(void *)>(arguments[2]), arguments[3]};
    arguments[2] = reinterpret_cast<Slot>(run);
    arguments[3] = start;
    const Slot result = std::apply(real, arguments);
    if (static_cast<int>(reinterpret_cast<std::intptr_t>(result)) != 0)
        delete start;
    return result;
}

Slot startStdThread(ThreadFunction real, const Slots &arguments)
{
    using State = std::unique_ptr<StdThreadState>;
    struct Start final : StdThreadState {
        void run() override
        {
            started.emplace(&thread);
            state->run();
        }

        NewThread thread;
        std::optional<host::StartedThread> started;
        State state; // last, since its destructor is the program's code
    };
    State &given = *static_cast<State *>(arguments[1]);
    auto start = std::make_unique<Start>();
    start->state = std::move(given);
    given = std::move(start);
    return std::apply(real, arguments);
}

Slot startTeam(ThreadFunction real, Slots arguments)
{
    struct Team {
        void (*function)(void *);
        void *data;
    } team{reinterpret_cast<void (*)(void *)>(arguments[0]), arguments[1]};
    // The start and the end are two objects, so that a member that is late to start learns nothing from the others.
    void (*const run)(void *) = [](void *data) {
        const Team &own = *static_cast<Team *>(data);
        const host::StartedThread started(&own.function);
        own.function(own.data);
        host::release(&own.data);
    };
    arguments[0] = reinterpret_cast<Slot>(run);
    arguments[1] = &team;
    host::countThreads(1);
    host::release(&team.function);
    const Slot result = std::apply(real, arguments);
    host::acquire(&team.data);
    host::countThreads(-1);
    return result;
}

} // namespace

#define KP_THREAD_HOOK(hook, symbol)                                                                                   \
    extern "C" Slot __wrap_##symbol(Slot a, Slot b, Slot c, Slot d, Slot e, Slot f, Slot g, Slot h, Slot i, Slot j,    \
                                    Slot k, Slot l)                                                                    \
    {                                                                                                                  \
        static const ThreadFunction real = threadFunctionNamed(#symbol);                                               \
        return hook(real, {a, b, c, d, e, f, g, h, i, j, k, l});                                                       \
    }
KP_THREAD_CALLS(KP_THREAD_HOOK)
#undef KP_THREAD_HOOK

} // namespace kernelpad::runtime
