#include "engine/runtime/listener/GpuArrays.h"

#include "engine/runtime/core/Naming.h"

#include <ranges>
#include <utility>

namespace kernelpad::listener {

Block &GpuArrays::add(MemoryKind kind, DeviceAddress address, std::uint64_t bytes, const program::HostSite &site)
{
    const auto [name, isNew] = m_names.try_emplace(&site);
    if (isNew)
        name->second = runtime::arrayNameAt(site);
    Block &block = m_blocks[address] = Block{kind, address, bytes, name->second, &site};
    if (kind == MemoryKind::Device) {
        block.written = runtime::WrittenBytes::none(bytes);
        m_partlyWritten.insert(address);
    }
    m_usedBytes += bytes;
    return block;
}

const Block *GpuArrays::free(DeviceAddress address, const program::HostSite &site)
{
    constexpr std::size_t mostFreed = 1024;
    auto node = m_blocks.extract(address);
    if (!node)
        return nullptr;
    m_partlyWritten.erase(address);
    m_usedBytes -= node.mapped().size;
    node.mapped().freedAt = &site;
    node.mapped().written = {};
    if (m_freed.size() == mostFreed)
        m_freed.erase(m_freed.begin());
    return &(m_freed[m_frees++] = std::move(node.mapped()));
}

void GpuArrays::forgetFreed(DeviceRange reused)
{
    std::erase_if(m_freed, [&](const auto &entry) {
        const Block &block = entry.second;
        return block.address < reused.address + reused.size && reused.address < block.address + block.size;
    });
}

void GpuArrays::freeAll()
{
    m_blocks.clear();
    m_partlyWritten.clear();
    m_usedBytes = 0;
}

Block *GpuArrays::find(DeviceAddress address)
{
    const auto next = m_blocks.upper_bound(address);
    Block *block = next == m_blocks.begin() ? nullptr : &std::prev(next)->second;
    return block && address - block->address <= block->size ? block : nullptr;
}

const Block *GpuArrays::findFreed(DeviceAddress address, std::uint64_t frees) const
{
    for (const auto &[number, block] : m_freed | std::views::reverse)
        if (number < frees && address - block.address < block.size)
            return &block;
    return nullptr;
}

void GpuArrays::markWritten(DeviceAddress address, std::uint64_t bytes)
{
    if (Block *block = find(address))
        block->written.mark(address - block->address, std::min(bytes, block->address + block->size - address));
}

void GpuArrays::markAllWritten()
{
    for (const DeviceAddress address : std::exchange(m_partlyWritten, {}))
        m_blocks.at(address).written = {};
}

} // namespace kernelpad::listener
