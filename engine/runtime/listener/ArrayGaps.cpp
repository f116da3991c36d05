#include "engine/runtime/listener/ArrayGaps.h"

#include "engine/program/inside/Channel.h"
#include "engine/runtime/listener/Listener.h"

namespace kernelpad::listener {
namespace {

// Gives the call its reason if so.
bool reachesPastArray(HeardCall &call, DeviceAddress address, std::uint64_t bytes)
{
    const auto listener = Listener::lock();
    const Block *block = listener->arrays.find(address);
    const std::uint64_t room = block ? block->address + block->size - address : 0;
    if (!block || block->kind != MemoryKind::Device || bytes <= room || !call.reason.empty())
        return false;
    call.reason = fmt::format("it asks for {} bytes of {}, which has {} from there", bytes, block->name, room);
    call.remedy = "Sizes are in bytes: give the allocation and this call the same count times the element's size.";
    return true;
}

void hideGap(DeviceAddress address, std::size_t *size)
{
    const auto listener = Listener::lock();
    const Block *block = listener->arrays.find(address);
    if (block && size && *size == block->size + gapAfterArrays())
        *size = block->size;
}

} // namespace

std::uint64_t gapAfterArrays()
{
    const program::Settings &settings = program::settings();
    return settings.search != program::Search::Off || settings.captureLaunch ? 256 : 0;
}

void checkLength(HeardCall &call, std::size_t pointer, std::size_t length, std::uint64_t valueBytes)
{
    if (reachesPastArray(call, call.word(pointer), call.word(length) * valueBytes))
        call.word(length) += gapAfterArrays();
}

void checkRows(HeardCall &call, std::size_t pointer, std::size_t width, std::uint64_t valueBytes)
{
    const std::uint64_t rowBytes = call.word(width) * valueBytes;
    std::uint64_t &height = call.word(width + 1);
    if (rowBytes > 0 && height > 0
        && reachesPastArray(call, call.word(pointer), (height - 1) * call.word(pointer + 1) + rowBytes))
        height += gapAfterArrays();
}

void hearAddressRange(HeardCall &call)
{
    if (call.forward())
        hideGap(call.word(2), call.argument<std::size_t *>(1));
}

void hearPointerAttributes(HeardCall &call)
{
    if (!call.forward())
        return;
    if (call.name() == "cuPointerGetAttribute") {
        if (call.argument<CUpointer_attribute>(1) == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
            hideGap(call.word(2), call.argument<std::size_t *>(0));
        return;
    }
    for (unsigned index = 0; index < call.argument<unsigned>(0); ++index)
        if (call.argument<const CUpointer_attribute *>(1)[index] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
            hideGap(call.word(3), call.argument<std::size_t **>(2)[index]);
}

} // namespace kernelpad::listener
