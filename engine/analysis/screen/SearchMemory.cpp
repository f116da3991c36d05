#include "engine/analysis/screen/SearchMemory.h"

#include "engine/base/Fail.h"

#include <ranges>

namespace kernelpad::analysis {
namespace {

DeviceAddress endOf(const CapturedArray &array)
{
    return array.address + array.contents.bytes.size();
}

} // namespace

SearchMemory::SearchMemory(CpuDevice &device, std::span<const CapturedArray> captured)
    : m_device(device)
    , m_captured(captured)
{
    for (const CapturedArray &array : captured)
        if (array.contents.bytes.size() >= PartialCopy::smallestArray && array.kind != CapturedArray::Kind::HeapBlock)
            m_large.try_emplace(endOf(array), array);
    if (!m_large.empty())
        device.options().reaching = std::bind_front(&SearchMemory::reach, this);
}

SearchMemory::~SearchMemory()
{
    m_device.options().reaching = {};
}

Result<> SearchMemory::restore()
{
    KP_TRY(m_device.restoreMemory(m_captured));
    for (LargeArray &array : m_large | std::views::values)
        array.copy.reset();
    return {};
}

Result<bool> SearchMemory::copyPartly(const CapturedArray &array)
{
    const auto large = m_large.find(endOf(array));
    if (large == m_large.end() || &large->second.captured != &array)
        return false;
    std::optional<PartialCopy> &copy = large->second.copy;
    const std::span<const std::byte> bytes = array.contents.bytes;
    try {
        if (!copy && KP_TRY(m_device.bytesAt(array.address, bytes.size(), false)) == bytes.data())
            copy.emplace(m_device, array);
    } catch (const std::bad_alloc &) {
        return fail(ErrorKind::OutOfMemory, "This machine has too little memory left for the search.");
    }
    return copy.has_value();
}

Result<> SearchMemory::makeWritable(const CapturedArray &array)
{
    if (!KP_TRY(copyPartly(array)))
        KP_TRY(m_device.bytesAt(array.address, array.contents.bytes.size(), true));
    return {};
}

void SearchMemory::finish()
{
    for (LargeArray &array : m_large | std::views::values)
        if (array.copy)
            array.copy->finish();
}

PartialCopy *SearchMemory::copyOf(DeviceAddress array)
{
    const auto large = m_large.upper_bound(array);
    return large != m_large.end() && large->second.captured.address == array && large->second.copy
        ? &*large->second.copy
        : nullptr;
}

void SearchMemory::reach(DeviceAddress address, std::uint64_t bytes, bool isWrite)
{
    for (auto large = m_large.upper_bound(address);
         large != m_large.end() && large->second.captured.address < address + bytes; ++large) {
        auto &[captured, copy] = large->second;
        if (isWrite && !copy)
            std::ignore = copyPartly(captured); // if that fails, the store tries a whole copy
        if (copy && !copy->isComplete())
            copy->cover({std::max(address, captured.address) - captured.address,
                         std::min(address + bytes, large->first) - captured.address});
    }
}

} // namespace kernelpad::analysis
