// The host compiler makes each load and store of a program call these, and the linker sends its calls of some of the C
// library here. They run millions of times a second, so all but a table's look-up is out of line.

#include "engine/program/inside/Channel.h"
#include "engine/runtime/core/Reports.h"
#include "engine/runtime/core/ThreadState.h"
#include "engine/runtime/launch/KernelRunner.h"
#include "engine/runtime/memory/Marker.h"
#include "engine/runtime/order/HostOrder.h"
#include "engine/runtime/process/Call.h"
#include "engine/runtime/process/HostHeap.h"
#include "engine/runtime/process/HostWatch.h"

#include <csignal>
#include <cstdio>
#include <cstring>
#include <istream>
#include <mutex>
#include <ostream>
#include <unistd.h>

namespace kernelpad::runtime {
namespace {

// Ranges in watched pages that this thread has been told need no look.
struct QuietRanges {
    std::uint64_t epoch;
    std::array<HostWatch::Range, 8> ranges;
    unsigned next;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local std::array<QuietRanges, 2> quietRanges{};

[[gnu::noinline]] void askHostWatch(const HostWatch::HostUse &use, const char *function)
{
    const int savedError = errno;
    {
        const Call scope("host code");
        Process &process = scope.process();
        if (std::optional<Finding> finding = process.hostWatch().unreachable(use, function)) {
            process.errors.reportUnseen();
            program::send(*std::move(finding));
            dieOf(SIGSEGV);
        }
        if (!isDeviceAddress(use.address)) {
            const HostWatch::Range range = process.hostWatch().check(use);
            QuietRanges &quiet = quietRanges[use.isWrite];
            if (quiet.epoch != watchedPages.epoch)
                quiet = {watchedPages.epoch};
            if (range.second > use.address + use.bytes)
                quiet.ranges[quiet.next++ % quiet.ranges.size()] = range;
        }
    }
    errno = savedError;
}

[[gnu::always_inline]] inline void lookCloser(DeviceAddress address, std::uint64_t bytes, bool isWrite, bool usesValue,
                                              const char *function)
{
    const QuietRanges &quiet = quietRanges[isWrite];
    if (quiet.epoch == watchedPages.epoch.load(std::memory_order_relaxed))
        for (const HostWatch::Range &range : quiet.ranges)
            if (address >= range.first && address + bytes <= range.second)
                return;
    if (!isInsideRuntime)
        askHostWatch({address, bytes, isWrite, usesValue}, function);
}

constexpr std::uint64_t page = hostPageBytes;

// In some pages, the word whose marker this thread has replaced last. Whatever it holds is data, though markers follow.
struct FilledWords {
    std::array<DeviceAddress, 16> words;

    DeviceAddress &ofPage(DeviceAddress word) { return words[word / page * 0x9e3779b97f4a7c15 >> 60]; }
    void add(DeviceAddress word) { ofPage(word) = word; }
    bool contains(DeviceAddress word) { return ofPage(word) == word; }
};

[[gnu::tls_model("initial-exec")]] constinit thread_local FilledWords filledWords{};

// A store of a part of a word, or of a bit field, may leave it equal to the marker, and must not then be taken for one.
[[gnu::noinline]] void clearBeforeStore(DeviceAddress word)
{
    const DeviceAddress start = word / page * page;
    const auto [begin, end] =
        markersAround(word, std::max(start, word - wordBytes), std::min(start + page, word + 2 * wordBytes));
    if (end - begin >= 2 * wordBytes)
        clearMarkers(word, word + wordBytes);
    filledWords.add(word);
}

[[gnu::always_inline]] inline void notePartialStore(DeviceAddress address)
{
    if (const DeviceAddress word = address / wordBytes * wordBytes; wordAt(word) == unwrittenMarker) [[unlikely]]
        clearBeforeStore(word);
}

// One marker alone may be the program's own number.
[[gnu::noinline]] void meetMarker(DeviceAddress address, std::uint64_t bytes, bool usesValue, const char *function)
{
    const DeviceAddress word = address / wordBytes * wordBytes;
    const auto [begin, end] = markersAround(word, word / page * page, word / page * page + page);
    if (end - begin < 2 * wordBytes || isInsideRuntime || filledWords.contains(word))
        return;
    // A library that fills an array may have got this far, with last bytes that equal the marker's first.
    if (word == begin && address + bytes < word + wordBytes && !filledWords.contains(word - wordBytes)
        && (address == word || !hostHeap.startingAt(word)))
        return;
    if (end - begin >= smallestArrayBytes) {
        const int savedError = errno;
        const Call scope("host code");
        scope.process().hostWatch().checkHeap(word, usesValue && scope.process().kernels().hasLaunched(), function);
        errno = savedError;
    }
    clearMarkers(begin, end);
}

template <std::uint64_t bytes, bool isWrite>
[[gnu::always_inline]] inline void lookForMarker(DeviceAddress address)
{
    const DeviceAddress word = address / wordBytes * wordBytes;
    const Word marker = unwrittenMarker;
    if (wordAt(word) != marker) [[likely]]
        return;
    if constexpr (!isWrite) {
        meetMarker(address, bytes, bytes <= 8, nullptr);
    } else if (bytes >= wordBytes && address == word && (word + wordBytes) % page != 0
               && wordAt(word + wordBytes) == marker) [[likely]] {
        wordAt(word) = 0;
        filledWords.add(word);
    } else {
        clearBeforeStore(word);
    }
}

template <std::uint64_t bytes, bool isWrite>
[[gnu::noinline]] void noteWatchedAccess(DeviceAddress address)
{
    lookCloser(address, bytes, isWrite, bytes <= 8, nullptr);
    lookForMarker<bytes, isWrite>(address);
}

// Nothing follows a call in it, so it saves no register.
template <std::uint64_t bytes, bool isWrite>
[[gnu::always_inline]] inline void noteAccess(DeviceAddress address)
{
    if ((address >> hostAddressBits | watchedPages.countOf(address, isWrite)) != 0) [[unlikely]]
        noteWatchedAccess<bytes, isWrite>(address);
    else
        lookForMarker<bytes, isWrite>(address);
}

enum class Accessor : std::uint8_t { Program, Library, LibraryThatUsesValue };

void noteRange(const void *start, std::uint64_t bytes, bool isWrite, const char *function,
               Accessor accessor = Accessor::Library)
{
    const DeviceAddress address = addressOf(start);
    if (bytes == 0 || isDeviceAddress(bytes))
        return;
    bool isWatched = isDeviceAddress(address);
    for (DeviceAddress at = address / page * page; at < address + bytes && !isWatched; at += page)
        isWatched = watchedPages.countOf(at, isWrite) != 0;
    if (!isWatched)
        return;
    lookCloser(address, bytes, isWrite, accessor == Accessor::LibraryThatUsesValue, function);
    if (PageGuard *guard = activeGuard; guard && accessor != Accessor::Program)
        guard->openPages(address, address + bytes);
}

void noteFill(const void *start, std::uint64_t bytes, const char *function, Accessor accessor = Accessor::Library)
{
    noteRange(start, bytes, true, function, accessor);
    for (const DeviceAddress edge : {addressOf(start), addressOf(start) + bytes})
        if (bytes > 0 && edge % wordBytes != 0)
            notePartialStore(edge);
}

// An input may end early, with last bytes that equal the marker's first.
void noteEndOfInput(void *start, std::uint64_t bytes)
{
    const DeviceAddress end = addressOf(start) + bytes;
    if (bytes > 0 && end % wordBytes != 0 && wordAt(end / wordBytes * wordBytes) == unwrittenMarker)
        std::memset(static_cast<char *>(start) + bytes, 0, wordBytes - end % wordBytes);
}

// The function compares these bytes, or writes them to a file.
void noteUse(const void *start, std::uint64_t bytes, const char *function)
{
    noteRange(start, bytes, false, function, Accessor::LibraryThatUsesValue);
    const DeviceAddress first = addressOf(start) / wordBytes * wordBytes;
    for (DeviceAddress word = first; bytes >= smallestArrayBytes && word + wordBytes <= first + bytes;
         word += smallestArrayBytes)
        if (wordAt(word) == unwrittenMarker)
            meetMarker(word, wordBytes, true, function);
}

using Bits128 [[gnu::mode(TI)]] = unsigned;
constinit std::mutex wideAtomics; // spares the runtime libatomic

// Stores what `change` makes of the value, if anything, and gives the value that was there.
template <class Value, class Change>
Value changeAtomically(volatile Value *object, bool isWrite, Change change)
{
    auto &place = *const_cast<Value *>(object);
    if (isWrite) {
        noteAccess<sizeof(Value), true>(addressOf(object));
        host::release(object);
    }
    Value before{};
    if constexpr (sizeof(Value) > sizeof(std::uint64_t)) {
        const std::scoped_lock lock(wideAtomics);
        before = place;
        if (const std::optional<Value> after = change(before))
            place = *after;
    } else {
        const std::atomic_ref atomic(place);
        before = atomic.load();
        std::optional<Value> after = change(before);
        while (after && !atomic.compare_exchange_weak(before, *after))
            after = change(before);
    }
    host::acquire(object);
    return before;
}

template <class Value>
Value loadAtomically(volatile Value *object)
{
    noteAccess<sizeof(Value), false>(addressOf(object));
    return changeAtomically(object, false, [](Value) { return std::optional<Value>(); });
}

template <class Value>
bool compareAndExchange(volatile Value *object, Value *expected, Value wanted)
{
    const Value before = changeAtomically(
        object, true, [&](Value there) { return there == *expected ? std::optional(wanted) : std::nullopt; });
    return std::exchange(*expected, before) == before;
}

void noteRelease(const void *pointer, const char *function)
{
    // Most of the heap's pointers are less aligned than any of CUDA's.
    if (!pointer || addressOf(pointer) % blockAlignment != 0 || isInsideRuntime)
        return;
    const Call scope(function);
    Process &process = scope.process();
    const Block *block = process.memory.findNear(addressOf(pointer));
    if (!block || block->kind == MemoryKind::Registered)
        return;
    process.errors.reportUnseen();
    program::send(hostFinding(
        cause::WrongDeallocator{block->name, function, block->kind == MemoryKind::Pinned ? "cudaFreeHost" : "cudaFree"},
        process.site(), block->site));
    dieOf(SIGSEGV);
}

} // namespace

extern "C" {

#define KP_ATOMIC_CHANGE(bits, Value, name, ...)                                                                       \
    Value __tsan_atomic##bits##_##name(volatile Value *object, Value given)                                            \
    {                                                                                                                  \
        return changeAtomically(object, true, [&]([[maybe_unused]] Value there) {                                      \
            return std::optional(static_cast<Value>(__VA_ARGS__));                                                     \
        });                                                                                                            \
    }
// A volatile variable may be a flag between threads. Atomics count as sequentially consistent, whatever they ask for.
// A hook that straddles two lines of the cache is slower by a tenth.
#define KP_ACCESS_HOOKS(bytes, bits, Value)                                                                            \
    [[gnu::aligned(64)]] void __tsan_read##bytes(DeviceAddress address)                                                \
    {                                                                                                                  \
        noteAccess<bytes, false>(address);                                                                             \
    }                                                                                                                  \
    [[gnu::aligned(64)]] void __tsan_write##bytes(DeviceAddress address)                                               \
    {                                                                                                                  \
        noteAccess<bytes, true>(address);                                                                              \
    }                                                                                                                  \
    void __tsan_volatile_read##bytes(const void *object)                                                               \
    {                                                                                                                  \
        noteAccess<bytes, false>(addressOf(object));                                                                   \
        host::poll(object);                                                                                            \
    }                                                                                                                  \
    void __tsan_volatile_write##bytes(const void *object)                                                              \
    {                                                                                                                  \
        noteAccess<bytes, true>(addressOf(object));                                                                    \
        host::release(object);                                                                                         \
    }                                                                                                                  \
    Value __tsan_atomic##bits##_load(volatile Value *object)                                                           \
    {                                                                                                                  \
        return loadAtomically(object);                                                                                 \
    }                                                                                                                  \
    bool __tsan_atomic##bits##_compare_exchange_strong(volatile Value *object, Value *expected, Value wanted)          \
    {                                                                                                                  \
        return compareAndExchange(object, expected, wanted);                                                           \
    }                                                                                                                  \
    bool __tsan_atomic##bits##_compare_exchange_weak(volatile Value *object, Value *expected, Value wanted)            \
    {                                                                                                                  \
        return compareAndExchange(object, expected, wanted);                                                           \
    }                                                                                                                  \
    KP_ATOMIC_CHANGE(bits, Value, store, given)                                                                        \
    KP_ATOMIC_CHANGE(bits, Value, exchange, given)                                                                     \
    KP_ATOMIC_CHANGE(bits, Value, fetch_add, there + given)                                                            \
    KP_ATOMIC_CHANGE(bits, Value, fetch_sub, there - given)                                                            \
    KP_ATOMIC_CHANGE(bits, Value, fetch_and, there &given)                                                             \
    KP_ATOMIC_CHANGE(bits, Value, fetch_or, there | given)                                                             \
    KP_ATOMIC_CHANGE(bits, Value, fetch_xor, there ^ given)                                                            \
    KP_ATOMIC_CHANGE(bits, Value, fetch_nand, ~(there & given))
KP_ACCESS_HOOKS(1, 8, std::uint8_t)
KP_ACCESS_HOOKS(2, 16, std::uint16_t)
KP_ACCESS_HOOKS(4, 32, std::uint32_t)
KP_ACCESS_HOOKS(8, 64, std::uint64_t)
KP_ACCESS_HOOKS(16, 128, Bits128)
#undef KP_ACCESS_HOOKS
#undef KP_ATOMIC_CHANGE

void __tsan_read_range(const void *start, std::size_t bytes)
{
    noteRange(start, bytes, false, nullptr, Accessor::Program);
}

void __tsan_write_range(const void *start, std::size_t bytes)
{
    noteFill(start, bytes, nullptr, Accessor::Program);
}

void __tsan_vptr_update(DeviceAddress address)
{
    noteAccess<sizeof(void *), true>(address);
}

void __tsan_atomic_thread_fence()
{
    __sync_synchronize();
}

void __tsan_atomic_signal_fence() {}
void __tsan_init() {}
void __tsan_func_entry() {}
void __tsan_func_exit() {}

void *__wrap_memcpy(void *to, const void *from, std::size_t bytes)
{
    noteRange(from, bytes, false, "memcpy");
    noteFill(to, bytes, "memcpy");
    return std::memcpy(to, from, bytes);
}

void *__wrap_memmove(void *to, const void *from, std::size_t bytes)
{
    noteRange(from, bytes, false, nullptr);
    noteFill(to, bytes, nullptr);
    return std::memmove(to, from, bytes);
}

void *__wrap_memset(void *to, int value, std::size_t bytes)
{
    noteFill(to, bytes, "memset");
    return std::memset(to, value, bytes);
}

int __wrap_memcmp(const void *a, const void *b, std::size_t bytes)
{
    noteUse(a, bytes, "memcmp");
    noteUse(b, bytes, "memcmp");
    return std::memcmp(a, b, bytes);
}

std::size_t __wrap_fread(void *to, std::size_t size, std::size_t count, std::FILE *file)
{
    noteFill(to, size * count, "fread");
    const std::size_t read = std::fread(to, size, count, file);
    noteEndOfInput(to, size * read);
    return read;
}

ssize_t __wrap_read(int file, void *to, std::size_t bytes)
{
    noteFill(to, bytes, "read");
    const ssize_t count = read(file, to, bytes);
    noteEndOfInput(to, count < 0 ? 0 : static_cast<std::uint64_t>(count));
    return count;
}

std::size_t __wrap_fwrite(const void *from, std::size_t size, std::size_t count, std::FILE *file)
{
    noteUse(from, size * count, "fwrite");
    return std::fwrite(from, size, count, file);
}

// std::istream::read() and std::ostream::write()
std::istream &__wrap__ZNSi4readEPcl(std::istream &stream, char *to, std::streamsize bytes)
{
    noteFill(to, static_cast<std::uint64_t>(bytes), "read");
    noteEndOfInput(to, static_cast<std::uint64_t>(stream.read(to, bytes).gcount()));
    return stream;
}

std::ostream &__wrap__ZNSo5writeEPKcl(std::ostream &stream, const char *from, std::streamsize bytes)
{
    noteUse(from, static_cast<std::uint64_t>(bytes), "write");
    return stream.write(from, bytes);
}

void *__wrap_malloc(std::size_t bytes)
{
    filledWords = {};
    return hostHeap.addArray(std::malloc(bytes), bytes, __builtin_return_address(0));
}

void *__wrap_calloc(std::size_t count, std::size_t size)
{
    return hostHeap.add(std::calloc(count, size), count * size, __builtin_return_address(0));
}

void *__wrap_realloc(void *pointer, std::size_t bytes)
{
    noteRelease(pointer, "realloc()");
    hostHeap.remove(pointer);
    return hostHeap.add(std::realloc(pointer, bytes), bytes, __builtin_return_address(0));
}

// operator new, and the same for arrays
void *__wrap__Znwm(std::size_t bytes)
{
    // A large one is mostly a std::vector's, whose reserve() leaves its end unwritten.
    constexpr std::size_t markedBytes = 128;
    void *block = operator new(bytes);
    if (bytes >= 2 * markedBytes)
        HostHeap::mark(static_cast<char *>(block) + (bytes - markedBytes) / wordBytes * wordBytes, markedBytes);
    return hostHeap.add(block, bytes, __builtin_return_address(0));
}

void *__wrap__Znam(std::size_t bytes)
{
    filledWords = {};
    return hostHeap.addArray(operator new[](bytes), bytes, __builtin_return_address(0));
}

void __wrap_free(void *pointer)
{
    noteRelease(pointer, "free()");
    hostHeap.releaseSoon(pointer, std::free, __builtin_return_address(0));
}

// operator delete: plain, with a size, and for arrays
void __wrap__ZdlPv(void *pointer)
{
    noteRelease(pointer, "delete");
    hostHeap.releaseSoon(pointer, operator delete, __builtin_return_address(0));
}

void __wrap__ZdlPvm(void *pointer, std::size_t)
{
    noteRelease(pointer, "delete");
    hostHeap.releaseSoon(pointer, operator delete, __builtin_return_address(0));
}

void __wrap__ZdaPv(void *pointer)
{
    noteRelease(pointer, "delete[]");
    hostHeap.releaseSoon(pointer, operator delete[], __builtin_return_address(0));
}
}

} // namespace kernelpad::runtime
