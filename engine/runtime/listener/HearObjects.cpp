// Arrays, textures, surfaces and tensor maps.

#include "engine/runtime/core/TensorMapSpecs.h"
#include "engine/runtime/listener/Handlers.h"
#include "engine/runtime/listener/Listener.h"

namespace kernelpad::listener {
namespace {

std::vector<CUarray> arraysOf(HeardCall &call, void *handle)
{
    return call.name().contains("Mipmapped") ? levelsOf(static_cast<CUmipmappedArray>(handle))
                                             : std::vector{static_cast<CUarray>(handle)};
}

// Calls `describe` with the call's arguments after the first.
template <class... Arguments>
runtime::Status<TensorMapSpec> specFrom(HeardCall &call, runtime::Status<TensorMapSpec> (&describe)(Arguments...))
{
    return [&]<std::size_t... index>(std::index_sequence<index...>) {
        return describe(call.argument<Arguments>(index + 1)...);
    }(std::index_sequence_for<Arguments...>());
}

} // namespace

void hearArrayAllocation(HeardCall &call)
{
    if (!call.forward())
        return;
    for (const CUarray array : arraysOf(call, *call.argument<void **>(0)))
        if (const auto listener = Listener::lock();
            const Block *block = listener->textures.addArray(array, call.site()))
            addEntry(call, program::EntryKind::Allocate, nullptr, block->name, block->size);
}

void hearArrayFree(HeardCall &call)
{
    for (const CUarray array : arraysOf(call, call.argument<void *>(0)))
        if (const auto listener = Listener::lock();
            const Block *block = listener->textures.freeArray(array, call.site()))
            addEntry(call, program::EntryKind::Free, nullptr, block->name, block->size);
    call.isOnTimeline &= call.forward();
}

void hearTextureCreation(HeardCall &call)
{
    if (!call.forward())
        return;
    const bool isSurface = call.name().contains("Surf");
    const std::uint64_t handle = *call.argument<std::uint64_t *>(0);
    if (const bool hasView = !isSurface && call.word(3) != 0; hasView)
        Listener::lock()->textures.addLackingObject(handle);
    else
        Listener::lock()->textures.addObject(handle, isSurface);
}

void hearTextureDestruction(HeardCall &call)
{
    Listener::lock()->textures.removeObject(call.word(0));
    call.forward();
}

void hearTensorMap(HeardCall &call)
{
    const void *map = call.argument<void *>(0);
    runtime::Status<TensorMapSpec> spec = runtime::unsupported();
    if (call.name().ends_with("Tiled")) {
        spec = specFrom(call, runtime::tiledMapSpec);
    } else if (call.name().ends_with("Im2col")) {
        spec = specFrom(call, runtime::im2colMapSpec);
    } else if (const auto listener = Listener::lock(); map && listener->tensorMaps.find(map)) {
        spec = *listener->tensorMaps.find(map);
        spec->address = call.word(1);
    }
    if (call.forward() && spec)
        Listener::lock()->tensorMaps.add(map, *std::move(spec));
}

} // namespace kernelpad::listener
