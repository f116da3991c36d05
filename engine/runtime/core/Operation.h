#pragma once

#include "engine/device/Device.h"
#include "engine/runtime/core/Status.h"

#include <functional>
#include <variant>

// What a stream or a graph holds. Each is a value that owns all it needs, since a graph runs it later and many times.
namespace kernelpad::runtime {

class Process;
struct Kernel;

inline DeviceAddress addressOf(const volatile void *pointer)
{
    return reinterpret_cast<DeviceAddress>(pointer);
}

// `depth` slices of `height` rows of `width` bytes, in the host's memory or the device's.
struct Box {
    DeviceAddress address = 0;
    std::uint64_t width = 0;
    std::uint64_t height = 1;
    std::uint64_t pitch = 0; // from a row to the next
    std::uint64_t depth = 1;
    std::uint64_t slicePitch = 0;

    bool empty() const { return width == 0 || height == 0 || depth == 0; }
    std::uint64_t bytes() const { return width * height * depth; }

    // From the first byte to the last, or the largest number if that overflows.
    std::uint64_t span() const
    {
        using Wide [[gnu::mode(TI)]] = unsigned;
        const Wide span = empty() ? 0 : Wide{depth - 1} * slicePitch + Wide{height - 1} * pitch + width;
        return span >> 64 ? ~std::uint64_t{0} : static_cast<std::uint64_t>(span);
    }

    // Calls visit(offset) for each row.
    template <class Visit>
    void forEachRow(Visit visit) const
    {
        for (std::uint64_t slice = 0; slice < depth; ++slice)
            for (std::uint64_t row = 0; row < height; ++row)
                visit(slice * slicePitch + row * pitch);
    }
};

struct KernelWork {
    Kernel *kernel = nullptr;
    Launch launch;
};

// Both boxes have the same width, height and depth.
struct CopyWork {
    Box to;
    Box from;
};

struct FillWork {
    Box to;
    std::uint64_t value = 0;
    unsigned valueBytes = 1; // 1, 2, 4 or 8
};

struct HostWork {
    std::function<void()> run;
};

struct Use {
    enum Kind : std::uint8_t { Read, Write, Update };

    Box box;
    Kind kind = Read;
    std::string parameter; // "A", for a finding
};

// Work that the host does in a kernel's place. Its uses are checked as a kernel's accesses are: that they lie in an
// allocation, that what is read was written, and that nothing races with them.
struct LibraryWork {
    std::string name; // "cublasSgemm"
    std::vector<Use> uses;
    std::function<Status<>(Process &)> run; // reaches the bytes with Memory::bytes()
    double flops = 0; // of a matrix product, for the estimate of its time
    std::size_t flopBytes = 0; // of each of its inputs' elements
};

// The stream goes on when a word in memory has a suitable value.
struct ValueWait {
    Box word;
    std::function<bool(std::uint64_t)> isMet;
};

using Operation = std::variant<KernelWork, CopyWork, FillWork, HostWork, LibraryWork, ValueWait>;

} // namespace kernelpad::runtime
