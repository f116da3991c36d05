// The functions that hand a buffer to the system, which fails on a page that the PageGuard has closed. These take the
// place of the C library's in the whole process, so that they serve code that nvcc did not compile too.

#include "engine/runtime/core/ThreadState.h"
#include "engine/runtime/process/Call.h"

#include <cerrno>
#include <csignal>
#include <dlfcn.h>

namespace kernelpad::runtime {
namespace {

// All of them take and give integers or pointers.
using Argument = std::uint64_t;
using SystemFunction = Argument (*)(Argument, Argument, Argument, Argument, Argument, Argument);

enum class Buffer : std::uint8_t { Read, Written, Unknown, UsedLater };

// Without the runtime's handler a fault would be taken for a crash.
void noteHandler(Argument signal, Argument handler)
{
    if (PageGuard *guard = activeGuard;
        guard && static_cast<int>(signal) == SIGSEGV && handler != 0 && !isInsideRuntime && !PageGuard::isInterrupted())
        guard->stop();
}

class OpenBuffer {
public:
    OpenBuffer(Buffer buffer, DeviceAddress begin, std::uint64_t bytes)
    {
        PageGuard *guard = PageGuard::isInterrupted() ? nullptr : activeGuard.load();
        const DeviceAddress end = begin + bytes;
        if (guard && buffer == Buffer::UsedLater)
            guard->stop();
        if (!guard || !guard->guards(begin, end))
            return;
        m_guard = guard;
        guard->countSystemCalls(1);
        if (!guard->isClosed(begin, end))
            return;
        m_isToBeClosed = !isInsideRuntime;
        if (m_isToBeClosed && buffer != Buffer::Unknown) {
            const Call scope("host code");
            if (const Block *block = scope.process().memory.find(begin))
                scope.process().hazards.checkHost(*block, begin, end, buffer == Buffer::Written);
        }
        guard->open(begin, end);
    }

    OpenBuffer(const OpenBuffer &) = delete;

    ~OpenBuffer()
    {
        const int savedError = errno;
        if (m_guard)
            m_guard->countSystemCalls(-1);
        // The call that has the lock may be waiting for this thread, and closes them too.
        if (m_isToBeClosed)
            if (const auto lock = Call::tryLock())
                const Call closesPagesAtItsEnd("host code");
        errno = savedError;
    }

private:
    PageGuard *m_guard = nullptr;
    bool m_isToBeClosed = false;
};

} // namespace

// The arguments are a to f.
#define KP_REPLACE(name, before)                                                                                       \
    Argument guarded_##name(Argument, Argument, Argument, Argument, Argument, Argument) asm(#name);                    \
    Argument guarded_##name(Argument a, Argument b, Argument c, Argument d, Argument e, Argument f)                    \
    {                                                                                                                  \
        static const auto real = reinterpret_cast<SystemFunction>(dlsym(RTLD_NEXT, #name));                            \
        before;                                                                                                        \
        return real(a, b, c, d, e, f);                                                                                 \
    }
#define KP_SYSTEM_CALL(name, buffer, begin, bytes) KP_REPLACE(name, const OpenBuffer open(Buffer::buffer, begin, bytes))
#define KP_TRANSFERS(in, out, begin, bytes)                                                                            \
    KP_SYSTEM_CALL(in, Written, begin, bytes) KP_SYSTEM_CALL(out, Read, begin, bytes)
#define KP_ANYWHERE(buffer, in, out)                                                                                   \
    KP_SYSTEM_CALL(in, buffer, 0, ~Argument{0}) KP_SYSTEM_CALL(out, buffer, 0, ~Argument{0})
KP_TRANSFERS(read, write, b, c)
KP_TRANSFERS(pread, pwrite, b, c)
KP_TRANSFERS(pread64, pwrite64, b, c)
KP_TRANSFERS(recv, send, b, c)
KP_TRANSFERS(recvfrom, sendto, b, c)
KP_TRANSFERS(fread, fwrite, a, (b * c))
KP_TRANSFERS(fread_unlocked, fwrite_unlocked, a, (b * c))
KP_SYSTEM_CALL(getrandom, Written, a, b)
KP_ANYWHERE(Unknown, readv, writev)
KP_ANYWHERE(Unknown, preadv, pwritev)
KP_ANYWHERE(Unknown, preadv64, pwritev64)
KP_ANYWHERE(Unknown, recvmsg, sendmsg)
KP_ANYWHERE(UsedLater, aio_read, aio_write)
KP_ANYWHERE(UsedLater, aio_read64, aio_write64)
KP_ANYWHERE(UsedLater, lio_listio, lio_listio64)
KP_REPLACE(signal, noteHandler(a, b))
KP_REPLACE(sigaction, noteHandler(a, b))
#undef KP_ANYWHERE
#undef KP_TRANSFERS
#undef KP_SYSTEM_CALL
#undef KP_REPLACE

// A fault kills a thread that has blocked all signals.
extern "C" int __wrap_sigfillset(sigset_t *signals)
{
    Call("host code").process().guard.stop();
    return sigfillset(signals);
}

} // namespace kernelpad::runtime
