#include "engine/runtime/memory/Memory.h"

#include "engine/base/Text.h"
#include "engine/cpu/memory/Region.h"
#include "engine/runtime/core/Naming.h"
#include "engine/runtime/memory/Marker.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <ranges>
#include <sys/mman.h>
#include <utility>

namespace kernelpad::runtime {
namespace {

static_assert(hostAddressBits == cpu::addresses::hostAddressBits);

Block *blockHolding(std::map<DeviceAddress, Block> &blocks, DeviceAddress address)
{
    const auto after = blocks.upper_bound(address);
    Block *block = after == blocks.begin() ? nullptr : &std::prev(after)->second;
    return block && address - block->address < block->size ? block : nullptr;
}

std::string lineOf(const program::HostSite *site)
{
    return site && site->location.line != 0 ? fmt::format(" on line {}", site->location.line) : "";
}

std::uint64_t markedBytesOf(const Block &block)
{
    constexpr std::uint64_t mostBytes = 256;
    return std::min(block.size / wordBytes * wordBytes, mostBytes);
}

void protectIfOwnPages(const Block &block, int protection)
{
    if (block.hasOwnPages)
        mprotect(reinterpret_cast<void *>(block.address), block.size, protection);
}

std::string_view releaserOf(MemoryKind kind)
{
    return kind == MemoryKind::Pinned    ? "cudaFreeHost"
        : kind == MemoryKind::Registered ? "cudaHostUnregister"
        : kind == MemoryKind::Reserved   ? "cuMemAddressFree"
                                         : "cudaFree";
}

} // namespace

bool isMappedOnHost(DeviceAddress address)
{
    unsigned char isResident = 0;
    return !isDeviceAddress(address)
        && mincore(reinterpret_cast<void *>(address / hostPageBytes * hostPageBytes), 1, &isResident) == 0;
}

Memory::Memory(CpuDevice &device, Locator locate, bool followsWrites)
    : m_device(device)
    , m_locate(std::move(locate))
    , m_followsWrites(followsWrites)
{
}

const std::string &Memory::nameAt(const program::HostSite &site)
{
    const auto [entry, isNew] = m_names.try_emplace(&site);
    if (isNew)
        entry->second = arrayNameAt(site);
    return entry->second;
}

Status<Block> Memory::makeBlock(MemoryKind kind, std::uint64_t bytes, const std::string &name)
{
    const auto refuseSize = [&] {
        return refuse(cudaErrorMemoryAllocation,
                      fmt::format("it asks for {}, and the CPU device has {} of this machine's {} left",
                                  byteCount(bytes), byteCount(capacity() - std::min(m_usedBytes, capacity())),
                                  byteCount(capacity())),
                      "Check that the size is not negative, or use smaller sizes.");
    };
    if (bytes > capacity())
        return refuseSize();
    Block block{.kind = kind, .size = bytes, .name = name};
    Result<std::unique_ptr<Allocation>> allocation;
    if (kind == MemoryKind::Device) {
        allocation = m_device.allocate(bytes, {name});
    } else {
        // The margins keep the host's other data out of the addresses that name this block.
        const std::uint64_t margin = cpu::addresses::marginOf(bytes);
        // The nodes of a large list or tree would take too much.
        constexpr std::size_t mostSmallWithOwnPages = 1024;
        block.hasOwnPages = bytes >= hostPageBytes || m_blocks.size() < mostSmallWithOwnPages;
        const std::uint64_t alignment = block.hasOwnPages ? hostPageBytes : blockAlignment;
        block.hostMemory.reset(std::calloc(roundedUp(bytes, alignment) + 2 * margin + alignment, 1), std::free);
        if (!block.hostMemory)
            return refuseSize();
        const std::uint64_t start =
            roundedUp(reinterpret_cast<std::uint64_t>(block.hostMemory.get()) + margin, alignment);
        allocation = m_device.map({reinterpret_cast<std::byte *>(start), bytes}, {name});
    }
    if (!allocation)
        return refuseSize();
    block.allocation = *std::move(allocation);
    block.address = block.allocation->address();
    return block;
}

Status<Block *> Memory::allocate(MemoryKind kind, std::uint64_t bytes)
{
    const program::HostSite &site = m_locate();
    Block block = KP_TRY(makeBlock(kind, bytes, nameAt(site)));
    block.site = &site;
    if (m_followsWrites)
        block.written = WrittenBytes::none(bytes);
    if (m_followsWrites && block.isOnHost())
        addMarkers(block);
    return &add(std::move(block));
}

Status<Block *> Memory::remap(DeviceAddress address, std::span<std::byte> bytes)
{
    Block block{.kind = MemoryKind::Reserved};
    if (auto node = m_blocks.extract(address)) {
        block = std::move(node.mapped());
        block.allocation = nullptr;
        m_usedBytes -= block.size;
        m_incomplete.erase(address);
    } else {
        block.site = &m_locate();
        block.name = nameAt(*block.site);
    }
    auto allocation = m_device.mapAt(address, bytes, {block.name});
    if (!allocation)
        return refuse(cudaErrorMemoryAllocation, "this machine has too little memory left");
    std::exchange(block.written, {})
        .forEachGap(0, std::min(block.size, bytes.size()), [&](std::uint64_t offset, std::uint64_t size) {
            block.written.unmark(offset, size, bytes.size());
        });
    block.allocation = *std::move(allocation);
    block.address = block.allocation->address();
    block.size = bytes.size();
    if (block.element.size != 0)
        setElement(block, block.element);
    return &add(std::move(block));
}

void Memory::setHeldByGraph(Block &block, bool isHeld)
{
    if (std::exchange(block.isHeldByGraph, isHeld) == isHeld)
        return;
    auto &[used, mostUsed, reserved, mostReserved] = graphBytes;
    used += isHeld ? block.size : -block.size;
    mostUsed = std::max(mostUsed, used);
    reserved = std::max(reserved, used);
    mostReserved = std::max(mostReserved, reserved);
    if (!isHeld && m_followsWrites)
        markUnwritten(block, 0, block.size);
}

Status<Block *> Memory::registerHost(void *start, std::uint64_t bytes)
{
    const program::HostSite &site = m_locate();
    const auto address = reinterpret_cast<DeviceAddress>(start);
    if (!start || bytes == 0 || bytes > capacity() || isDeviceAddress(address))
        return invalid("it is not given a range of the host's memory");
    std::string name = program::argumentTextAt(site, "cudaHostRegister", 0);
    if (name.empty())
        name = nameAt(site);
    auto allocation = m_device.map({static_cast<std::byte *>(start), bytes}, {name});
    if (!allocation)
        return refuse(cudaErrorHostMemoryAlreadyRegistered, "a part of that memory is pinned already");
    return &add({.kind = MemoryKind::Registered,
                 .address = address,
                 .size = bytes,
                 .name = std::move(name),
                 .site = &site,
                 .allocation = *std::move(allocation)});
}

Block &Memory::addVariable(DeviceRange range, const std::string &name)
{
    return add({.kind = MemoryKind::Variable, .address = range.address, .size = range.size, .name = name});
}

Status<Block *> Memory::addManagedVariable(std::uint64_t bytes, const std::string &name)
{
    return &add(KP_TRY(makeBlock(MemoryKind::Managed, bytes, name)));
}

Block &Memory::add(Block block)
{
    const DeviceAddress address = block.address;
    forgetFreed(address);
    m_usedBytes += block.size;
    Block &added = m_blocks[address] = std::move(block);
    noteChange(added);
    return added;
}

void Memory::noteChange(const Block &block)
{
    if (block.written.isComplete())
        m_incomplete.erase(block.address);
    else
        m_incomplete.insert(block.address);
    if (block.isOnHost())
        onHostBlockChanged(block.address);
}

Status<Block *> Memory::blockToFree(DeviceAddress address, MemoryKind kind)
{
    Block *block = findNear(address);
    if (!block)
        return refuse(kind == MemoryKind::Registered ? cudaErrorHostMemoryNotRegistered : cudaErrorInvalidValue,
                      fmt::format("{:#x} is not memory that CUDA allocated", address),
                      "Release memory from malloc() with free(), and memory from new with delete.");
    if (block->freedAt)
        return invalid(fmt::format("{} was freed already{}", block->name, lineOf(block->freedAt)),
                       "Free each allocation once.");
    if (!block->site)
        return invalid(fmt::format("{} is a variable, which is never freed", block->name));
    if (releaserOf(block->kind) != releaserOf(kind))
        return invalid(fmt::format("{}, allocated{}, is another kind of memory", block->name, lineOf(block->site)),
                       fmt::format("Release it with {}().", releaserOf(block->kind)));
    if (block->address != address)
        return invalid(fmt::format("it is given {}, and not the start of {}", block->nameAt(address), block->name),
                       "Free the pointer that the allocation gave.");
    return block;
}

Status<> Memory::free(DeviceAddress address, MemoryKind kind)
{
    if (Block *block = KP_TRY(blockToFree(address, kind)); !block->belongsToGraph)
        retire(*block);
    else
        setHeldByGraph(*block, false);
    return {};
}

void Memory::retire(Block &block)
{
    constexpr std::size_t mostFreedBlocks = 4096;
    constexpr std::uint64_t mostFreedHostBytes = 256 << 20;
    const DeviceAddress address = block.address;
    setHeldByGraph(block, false);
    m_marked.erase(address);
    m_usedBytes -= block.size;
    block.allocation = nullptr;
    block.written = {};
    block.freedAt = &m_locate();
    auto node = m_blocks.extract(address);
    if (block.kind != MemoryKind::Registered) {
        // The host's addresses stay ours for a while, so that a later use is known for what it is. Their pages go.
        if (block.isOnHost()) {
            m_freedHostBytes += block.size;
            madvise(reinterpret_cast<void *>(address), block.size / hostPageBytes * hostPageBytes, MADV_DONTNEED);
        }
        m_freed.insert(std::move(node));
        m_freedInOrder.push_back(address);
    }
    noteChange(block);
    protectIfOwnPages(block, PROT_NONE);
    while (!m_freedInOrder.empty()
           && (m_freedInOrder.size() > mostFreedBlocks || m_freedHostBytes > mostFreedHostBytes)) {
        forgetFreed(m_freedInOrder.front());
        m_freedInOrder.pop_front();
    }
}

void Memory::forgetFreed(DeviceAddress address)
{
    if (const auto node = m_freed.extract(address); node && node.mapped().isOnHost()) {
        m_freedHostBytes -= node.mapped().size;
        protectIfOwnPages(node.mapped(), PROT_READ | PROT_WRITE);
        onHostBlockChanged(address);
    }
}

void Memory::freeAll()
{
    for (auto next = m_blocks.begin(); next != m_blocks.end();)
        if (Block &block = next++->second; block.site || block.kind == MemoryKind::Variable)
            retire(block);
}

Block *Memory::find(DeviceAddress address)
{
    return blockHolding(m_blocks, address);
}

Block *Memory::findNear(DeviceAddress address)
{
    for (auto *blocks : {&m_blocks, &m_freed}) {
        if (!isDeviceAddress(address)) {
            if (Block *block = blockHolding(*blocks, address))
                return block;
        } else if (const auto found = blocks->find(cpu::addresses::startOfSlot(address >> cpu::addresses::slotBits));
                   found != blocks->end()) {
            return &found->second;
        }
    }
    return nullptr;
}

const Block *Memory::onlyBlockNamed(std::string_view name) const
{
    const Block *found = nullptr;
    for (const auto &[address, block] : m_blocks)
        if (block.name == name && std::exchange(found, &block))
            return nullptr;
    return found;
}

std::pair<DeviceAddress, DeviceAddress> Memory::gapAround(DeviceAddress address) const
{
    std::pair<DeviceAddress, DeviceAddress> gap{0, DeviceAddress{1} << hostAddressBits};
    for (const auto *blocks : {&m_blocks, &m_freed}) {
        const auto after = blocks->upper_bound(address);
        if (after != blocks->end())
            gap.second = std::min(gap.second, after->first);
        if (after != blocks->begin())
            gap.first = std::max(gap.first, std::prev(after)->first + std::prev(after)->second.size);
    }
    return gap;
}

Status<Block *> Memory::holding(DeviceAddress address, std::uint64_t bytes, std::string_view role)
{
    Block *block = findNear(address);
    if (address == 0)
        return invalid(fmt::format("{} is a null pointer", role), "Allocate it first, and check that this succeeded.");
    if (!block)
        return invalid(fmt::format("{}, {:#x}, is not device memory", role, address),
                       "Pass a pointer that cudaMalloc() gave.");
    if (block->freedAt)
        return invalid(fmt::format("{}, {}, was freed{}", role, block->name, lineOf(block->freedAt)),
                       "Free it after its last use.");
    if (const std::uint64_t offset = address - block->address; offset > block->size || bytes > block->size - offset)
        return invalid(
            fmt::format("it needs {} bytes of {}{}, but {} has {}", bytes, role,
                        offset == 0 ? "" : fmt::format(" from byte {}", static_cast<std::int64_t>(offset)), block->name,
                        block->size),
            fmt::format("Both this call and the allocation{} count bytes: the number of elements times their size.",
                        lineOf(block->site)));
    return block;
}

Status<std::byte *> Memory::bytes(DeviceAddress address, std::uint64_t bytes, bool isWritten)
{
    if (const Result<std::byte *> data = m_device.bytesAt(address, bytes, isWritten))
        return *data;
    KP_TRY(holding(address, bytes, "its memory"));
    return invalid("its memory is not inside one allocation");
}

void Memory::setElement(Block &block, const Type &element)
{
    block.element = element;
    const bool hasRows = block.pitch != 0 && block.pitch % element.size == 0;
    m_device.relabel(
        block.address,
        {block.name, element,
         hasRows ? Shape{block.size / block.pitch, block.pitch / element.size} : Shape{block.size / element.size}});
}

void Memory::markWritten(Block &block, std::uint64_t offset, std::uint64_t bytes)
{
    if (block.written.isComplete())
        return;
    block.written.mark(offset, bytes);
    if (block.written.isComplete())
        noteChange(block);
}

void Memory::markUnwritten(Block &block, std::uint64_t offset, std::uint64_t bytes)
{
    // Registered memory may be on the stack, which the program writes unseen.
    if (block.kind == MemoryKind::Registered)
        return;
    const bool wasComplete = block.written.isComplete();
    block.written.unmark(offset, bytes, block.size);
    if (wasComplete)
        noteChange(block);
}

void Memory::setWritten(Block &block, std::shared_ptr<const WrittenBits> bits)
{
    removeMarkers(block);
    block.written.assign(std::move(bits), block.size);
    noteChange(block);
}

bool Memory::hasHadBlockOf(std::uint64_t bytes) const
{
    const auto hasSize = [&](const auto &entry) { return entry.second.size == bytes; };
    return std::ranges::any_of(m_blocks, hasSize) || std::ranges::any_of(m_freed, hasSize);
}

void Memory::markAllWritten()
{
    while (!m_incomplete.empty())
        setWritten(m_blocks.at(*m_incomplete.begin()), nullptr);
}

void Memory::removeMarkers(Block &block)
{
    if (m_marked.erase(block.address) == 0)
        return;
    bool isChanged = false;
    const auto marker = std::bit_cast<std::array<std::byte, wordBytes>>(unwrittenMarker);
    for (std::uint64_t word = 0; word < markedBytesOf(block); word += wordBytes) {
        auto *data = reinterpret_cast<std::byte *>(block.address + word);
        const auto isUnwritten = [&](std::uint64_t byte) { return !block.written.hasAny(word + byte, 1); };
        auto bytes = std::views::iota(0UZ, wordBytes) | std::views::filter(isUnwritten);
        // The hook of a store to a part of a word clears the rest.
        const bool mayBeZero = block.written.hasAny(word, wordBytes);
        const auto differs = [&](std::uint64_t byte) {
            return data[byte] != marker[byte] && !(mayBeZero && data[byte] == std::byte{0});
        };
        if (std::ranges::any_of(bytes, differs))
            isChanged = true;
        else
            std::ranges::for_each(bytes, [&](std::uint64_t byte) { data[byte] = {}; });
    }
    if (isChanged)
        setWritten(block, nullptr);
}

void Memory::clearMarkersIn(const Block &block, std::uint64_t offset, std::uint64_t bytes)
{
    if (m_marked.contains(block.address))
        clearMarkers(block.address + roundedUp(offset, wordBytes),
                     block.address + std::min((offset + bytes) / wordBytes * wordBytes, markedBytesOf(block)));
}

void Memory::addMarkers(const Block &block)
{
    const std::span words(&wordAt(block.address), markedBytesOf(block) / wordBytes);
    if (std::ranges::any_of(words, std::identity()))
        return;
    std::ranges::fill(words, unwrittenMarker);
    m_marked.insert(block.address);
}

std::set<DeviceAddress> Memory::removeAllMarkers()
{
    std::set<DeviceAddress> marked = m_marked;
    for (const DeviceAddress address : marked)
        removeMarkers(m_blocks.at(address));
    return marked;
}

void Memory::restoreMarkers(const std::set<DeviceAddress> &blocks)
{
    for (const DeviceAddress address : blocks)
        if (const Block *block = find(address); block && !block->written.hasAny(0, block->size))
            addMarkers(*block);
}

void Memory::noticeUnseenWrites(Block &block)
{
    removeMarkers(block);
    bool isChanged = false;
    block.written.forEachGap(0, block.size, [&](std::uint64_t offset, std::uint64_t bytes) {
        const auto *data = reinterpret_cast<const std::byte *>(block.address + offset);
        isChanged = isChanged || data[0] != std::byte{0} || std::memcmp(data, data + 1, bytes - 1) != 0;
    });
    if (isChanged)
        setWritten(block, nullptr);
}

} // namespace kernelpad::runtime
