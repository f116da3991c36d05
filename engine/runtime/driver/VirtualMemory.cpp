// Reserved addresses, and the memory that is mapped to them. A reserved range has pages of the host's behind it, and
// is one Block that ends with its last accessible mapping.
#include "engine/runtime/driver/DriverCall.h"

#include <sys/mman.h>

namespace kernelpad::runtime {
namespace {

constexpr std::uint64_t mappingGranule = 2 << 20;
constexpr int readAndWrite = PROT_READ | PROT_WRITE;
constexpr int lazyPages = MAP_ANONYMOUS | MAP_NORESERVE;

struct PhysicalMemory {
    std::shared_ptr<std::byte> pages;
    std::uint64_t size = 0;
    CUmemAllocationProp properties{};
    unsigned timesMapped = 0;
};

struct Mapping {
    std::shared_ptr<PhysicalMemory> memory;
    std::uint64_t size = 0;
    CUmemAccess_flags access = CU_MEM_ACCESS_FLAGS_PROT_NONE;
    bool hasBeenAccessible = false;
};

struct Reservation {
    DeviceAddress address = 0;
    std::uint64_t size = 0;
    std::shared_ptr<std::byte> pages;
    std::map<std::uint64_t, Mapping> mappings; // by offset
};

struct VirtualMemory {
    Handles<void *, PhysicalMemory> handles{"handle of the memory", cudaErrorInvalidValue};
    std::map<DeviceAddress, Reservation> reservations;
};

Status<> checkGranules(std::uint64_t bytes)
{
    if (bytes == 0 || bytes % mappingGranule != 0)
        return invalid(fmt::format("{} bytes are not a multiple of the granularity, {}", bytes, mappingGranule),
                       "Round the size up to what cuMemGetAllocationGranularity() gives.");
    return {};
}

Status<std::shared_ptr<std::byte>> newPages(std::uint64_t bytes, int sharing)
{
    KP_TRY(checkGranules(bytes));
    void *pages = mmap(nullptr, bytes, readAndWrite, sharing | lazyPages, -1, 0);
    if (pages == MAP_FAILED)
        return refuse(cudaErrorMemoryAllocation, fmt::format("this machine refused {} bytes", bytes));
    return std::shared_ptr<std::byte>(static_cast<std::byte *>(pages),
                                      [bytes](std::byte *start) { munmap(start, bytes); });
}

Status<Reservation *> reservationOf(Process &process, CUdeviceptr address, std::uint64_t bytes)
{
    auto &reservations = process.part<VirtualMemory>().reservations;
    const auto after = reservations.upper_bound(address);
    Reservation *found = after == reservations.begin() ? nullptr : &std::prev(after)->second;
    if (!found || address - found->address >= found->size || bytes > found->size - (address - found->address))
        return invalid("its range is not inside one that cuMemAddressReserve() gave");
    return found;
}

// The offsets of the whole mappings that the range consists of.
Status<std::vector<std::uint64_t>> mappingsIn(const Reservation &range, CUdeviceptr address, std::uint64_t bytes)
{
    std::vector<std::uint64_t> offsets;
    const std::uint64_t end = address - range.address + bytes;
    for (std::uint64_t offset = address - range.address; offset != end; offset += range.mappings.at(offset).size) {
        if (offset > end || !range.mappings.contains(offset))
            return invalid("its range does not consist of whole mappings",
                           "Give it the addresses and sizes that cuMemMap() got.");
        offsets.push_back(offset);
    }
    return offsets;
}

Status<> updateBlock(Process &process, Reservation &range)
{
    process.finishHeldWork(process.streams.everything());
    std::uint64_t end = 0;
    std::uint64_t writable = 0;
    for (const auto &[offset, mapping] : range.mappings) {
        end = mapping.access == CU_MEM_ACCESS_FLAGS_PROT_NONE ? end : offset + mapping.size;
        writable += mapping.access == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ? mapping.size : 0;
    }
    Block &block = *KP_TRY(process.memory.remap(range.address, {range.pages.get(), end}));
    range.address = block.address;
    block.hasHoles = writable != end;
    for (auto &[offset, mapping] : range.mappings) {
        if (mapping.access == CU_MEM_ACCESS_FLAGS_PROT_NONE || offset >= end)
            continue;
        // What is written through other addresses is not followed.
        if (mapping.memory->timesMapped > 1)
            process.memory.markWritten(block, offset, mapping.size);
        else if (!std::exchange(mapping.hasBeenAccessible, true) && process.searches())
            process.memory.markUnwritten(block, offset, mapping.size);
    }
    return {};
}

Status<std::shared_ptr<PhysicalMemory>> physicalMemoryOf(Process &process, CUmemGenericAllocationHandle handle)
{
    return process.part<VirtualMemory>().handles.find(pointerTo(handle));
}

} // namespace

extern "C" {

CUresult cuMemGetAllocationGranularity(std::size_t *bytes, const CUmemAllocationProp *,
                                       CUmemAllocationGranularity_flags)
{
    return driverCall(__func__, [&](Process &) { return give(bytes, mappingGranule); }, Needs::Start);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, std::size_t bytes, const CUmemAllocationProp *properties,
                     unsigned long long)
{
    const auto create = [&](Process &process) -> Status<> {
        if (!properties || properties->type != CU_MEM_ALLOCATION_TYPE_PINNED)
            return invalid("its properties need the type CU_MEM_ALLOCATION_TYPE_PINNED");
        if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
            return unsupported("memory on the host");
        if (properties->location.id != 0)
            return refuse(cudaErrorInvalidDevice, fmt::format("there is no device {}", properties->location.id));
        if (bytes > process.memory.capacity())
            return refuse(cudaErrorMemoryAllocation, "it asks for more than this machine's memory");
        auto memory = std::make_shared<PhysicalMemory>(KP_TRY(newPages(bytes, MAP_SHARED)), bytes, *properties);
        return give(handle, addressOf(process.part<VirtualMemory>().handles.add(std::move(memory))));
    };
    return driverCall(__func__, create, Needs::Start);
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    return driverCall(
        __func__, [&](Process &process) { return process.part<VirtualMemory>().handles.remove(pointerTo(handle)); },
        Needs::Start);
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties, CUmemGenericAllocationHandle handle)
{
    const auto describe = [&](Process &process) -> Status<> {
        return give(properties, KP_TRY(physicalMemoryOf(process, handle))->properties);
    };
    return driverCall(__func__, describe, Needs::Start);
}

// The address that it asks for is a hint.
CUresult cuMemAddressReserve(CUdeviceptr *address, std::size_t bytes, std::size_t, CUdeviceptr, unsigned long long)
{
    const auto reserve = [&](Process &process) -> Status<> {
        Reservation range{.size = bytes, .pages = KP_TRY(newPages(bytes, MAP_PRIVATE))};
        KP_TRY(updateBlock(process, range));
        process.addToTimeline({.kind = program::EntryKind::Allocate,
                               .detail = process.memory.findNear(range.address)->name,
                               .bytes = bytes});
        process.part<VirtualMemory>().reservations[range.address] = range;
        return give(address, range.address);
    };
    return driverCall(__func__, reserve, Needs::Start);
}

CUresult cuMemAddressFree(CUdeviceptr address, std::size_t bytes)
{
    const auto release = [&](Process &process) -> Status<> {
        const Reservation &range = *KP_TRY(reservationOf(process, address, bytes));
        if (bytes != range.size || !range.mappings.empty())
            return invalid("its range is still mapped, or is only a part of what was reserved",
                           "Call cuMemUnmap() first, and then free the whole range.");
        KP_TRY(process.free(address, MemoryKind::Reserved));
        process.part<VirtualMemory>().reservations.erase(address);
        return {};
    };
    return driverCall(__func__, release, Needs::Start);
}

CUresult cuMemMap(CUdeviceptr address, std::size_t bytes, std::size_t start, CUmemGenericAllocationHandle handle,
                  unsigned long long)
{
    const auto map = [&](Process &process) -> Status<> {
        KP_TRY(checkGranules(bytes));
        Reservation &range = *KP_TRY(reservationOf(process, address, bytes));
        const std::shared_ptr<PhysicalMemory> memory = KP_TRY(physicalMemoryOf(process, handle));
        const std::uint64_t offset = address - range.address;
        if (start != 0 || bytes != memory->size)
            return refuse(cudaErrorNotSupported, "it maps only a part of the handle's memory, or more than all of it");
        const auto overlaps = [&](const auto &other) {
            return other.first < offset + bytes && offset < other.first + other.second.size;
        };
        if (offset % mappingGranule != 0 || std::ranges::any_of(range.mappings, overlaps))
            return invalid("its address is not a multiple of the granularity, or is mapped already");
        // With no old size this maps the same pages a second time.
        if (mremap(memory->pages.get(), 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, range.pages.get() + offset)
            == MAP_FAILED)
            return refuse(cudaErrorMemoryAllocation, "this machine refused the mapping");
        range.mappings[offset] = {memory, bytes};
        if (++memory->timesMapped > 1)
            for (auto &[first, other] : process.part<VirtualMemory>().reservations)
                KP_TRY(updateBlock(process, other));
        return {};
    };
    return driverCall(__func__, map, Needs::Start);
}

CUresult cuMemUnmap(CUdeviceptr address, std::size_t bytes)
{
    const auto unmap = [&](Process &process) -> Status<> {
        Reservation &range = *KP_TRY(reservationOf(process, address, bytes));
        const std::vector<std::uint64_t> offsets = KP_TRY(mappingsIn(range, address, bytes));
        process.finishHeldWork(process.streams.everything());
        if (mmap(range.pages.get() + (address - range.address), bytes, readAndWrite,
                 MAP_PRIVATE | MAP_FIXED | lazyPages, -1, 0)
            == MAP_FAILED)
            return invalid("its range is empty");
        for (const std::uint64_t offset : offsets)
            range.mappings.erase(offset);
        return updateBlock(process, range);
    };
    return driverCall(__func__, unmap, Needs::Start);
}

CUresult cuMemSetAccess(CUdeviceptr address, std::size_t bytes, const CUmemAccessDesc *accesses, std::size_t count)
{
    const auto allow = [&](Process &process) -> Status<> {
        Reservation &range = *KP_TRY(reservationOf(process, address, bytes));
        if (!accesses || count == 0 || accesses[count - 1].location.type != CU_MEM_LOCATION_TYPE_DEVICE
            || accesses[count - 1].location.id != 0)
            return invalid("its accesses are not those of device 0");
        for (const std::vector<std::uint64_t> offsets = KP_TRY(mappingsIn(range, address, bytes));
             const std::uint64_t offset : offsets)
            range.mappings[offset].access = accesses[count - 1].flags;
        return updateBlock(process, range);
    };
    return driverCall(__func__, allow, Needs::Start);
}

} // extern "C"

} // namespace kernelpad::runtime
