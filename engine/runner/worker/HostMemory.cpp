#include "engine/runner/worker/HostMemory.h"

#include "engine/base/Fail.h"
#include "engine/base/Text.h"

#include <algorithm>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace kernelpad {
namespace {

Result<std::shared_ptr<Mapping>> mapMemory(std::uint64_t size, int protection, int flags, int file)
{
    void *address = ::mmap(nullptr, size, protection, flags, file, 0);
    if (address == MAP_FAILED)
        return fail(ErrorKind::OutOfMemory, "Cannot map {} of memory.", byteCount(size));
    return std::make_shared<Mapping>(std::span(static_cast<std::byte *>(address), size));
}

// The deleter of a segment's shared pointer, which is how segmentOf() finds the segment again.
struct SegmentKeeper {
    Segment segment;
    std::weak_ptr<std::vector<Segment>> spares;

    void operator()(const void *)
    {
        Segment released = std::move(segment);
        if (const auto list = spares.lock(); list && released.recycled)
            list->push_back(std::move(released));
    }
};

Result<Segment> createSegment(std::uint64_t size)
{
    const std::uint64_t installed = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
    Descriptor file(::memfd_create("kernelpad-array", MFD_CLOEXEC));
    if (size > installed || !file || ::ftruncate(file.get(), static_cast<off_t>(size)) != 0)
        return fail(ErrorKind::OutOfMemory, "Cannot hold {} in this computer's {} of memory.", byteCount(size),
                    byteCount(installed));
    auto mapping = KP_TRY(Mapping::of(file, size, true));
    return Segment{std::move(file), std::move(mapping)};
}

} // namespace

Result<std::shared_ptr<Mapping>> Mapping::anonymous(std::uint64_t size)
{
    return mapMemory(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

Result<std::shared_ptr<Mapping>> Mapping::of(const Descriptor &file, std::uint64_t size, bool writable)
{
    // Touching a mapping beyond its file's end would kill the process.
    if (const off_t end = ::lseek(file.get(), 0, SEEK_END); end < 0 || static_cast<std::uint64_t>(end) < size)
        return fail(ErrorKind::Worker, "The worker's shared memory is smaller than it said.");
    return mapMemory(size, writable ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED, file.get());
}

Mapping::~Mapping()
{
    ::munmap(bytes.data(), bytes.size());
}

Result<WritableBytes> HostMemory::allocate(std::uint64_t size, bool recycled)
{
    if (size < segmentBytes) {
        const auto block = std::make_shared<std::vector<std::byte>>(size);
        return WritableBytes{*block, {*block, block}};
    }
    Segment segment;
    const auto spare =
        std::ranges::find(*m_spares, size, [](const Segment &other) { return other.mapping->bytes.size(); });
    if (!recycled || spare == m_spares->end()) {
        segment = KP_TRY(createSegment(size));
        if (recycled)
            m_lacked.push_back(size);
    } else {
        segment = std::move(*spare);
        m_spares->erase(spare);
    }
    segment.recycled = recycled;
    const std::span<std::byte> bytes = segment.mapping->bytes;
    return WritableBytes{bytes, {bytes, {bytes.data(), SegmentKeeper{std::move(segment), m_spares}}}};
}

void HostMemory::restock()
{
    constexpr std::uint64_t leastWorthReadying = std::uint64_t{32} << 20;
    const std::uint64_t largest = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE) / 8;
    m_spares->clear();
    for (const std::uint64_t size : std::exchange(m_lacked, {})) {
        if (size < leastWorthReadying || size > largest)
            continue;
        if (auto spare = createSegment(size)) {
            // Reading brings the pages in, and does no harm if a download starts writing meanwhile.
            std::thread([mapping = spare->mapping] {
                for (std::size_t at = 0; at < mapping->bytes.size(); at += 4096) [[maybe_unused]]
                    const std::byte touched = static_cast<volatile std::byte &>(mapping->bytes[at]);
            }).detach();
            m_spares->push_back(*std::move(spare));
        }
    }
}

const Segment *HostMemory::segmentOf(const SharedBytes &bytes)
{
    const auto *keeper = std::get_deleter<SegmentKeeper>(bytes.owner);
    return keeper && keeper->segment.mapping->bytes.size() == bytes.bytes.size() ? &keeper->segment : nullptr;
}

} // namespace kernelpad
