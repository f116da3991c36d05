#include "engine/workflows/SpelledObject.h"

#include "engine/base/Fail.h"
#include "engine/program/ArrayTypes.h"
#include "engine/project/ObjectArguments.h"

#include <algorithm>
#include <utility>

namespace kernelpad {
namespace {

Value::Table samplerKeys(const Sampler &sampler, std::uint32_t channels)
{
    constexpr std::array modeNames{"wrap", "clamp", "mirror", "border"};
    Value::List modes;
    Value::List border;
    for (const AddressMode mode : sampler.addressModes) {
        const bool isClamped = mode != AddressMode::Border && !sampler.hasNormalisedCoordinates;
        modes.push_back({modeNames[std::to_underlying(isClamped ? AddressMode::Clamp : mode)]});
    }
    for (const float value : std::span(sampler.border).first(channels))
        border.push_back({double{value}});
    Value::Table keys{{"filter", {sampler.filter == Filter::Linear ? "linear" : "point"}},
                      {"address", {modes}},
                      {"coordinates", {sampler.hasNormalisedCoordinates ? "normalized" : "texels"}}};
    if (std::ranges::contains(sampler.addressModes, AddressMode::Border))
        keys.push_back({"border", {border}});
    return keys;
}

} // namespace

Result<SpelledObject> spellObject(const Texture &texture)
{
    const TextureExtent &extent = texture.extent;
    if (texture.levels.size() != 1 || extent.isCubemap || texture.sampler.isSrgb)
        return fail("{}", extent.isCubemap ? "a cubemap" : texture.sampler.isSrgb ? "an sRGB texture" : "a mipmap");
    if (texture.pitch != 0 && texture.pitch != extent.width * texture.format.bytes())
        return fail("a texture with gaps between its rows");
    SpelledObject object{.key = std::string(keyOf(texture.isSurface ? ObjectKind::Surface : ObjectKind::Texture)),
                         .address = texture.levels[0],
                         .element = typeOf(texture.format),
                         .shape = {extent.depth, extent.height, extent.width}};
    std::erase(object.shape, 0);
    if (!texture.isSurface && texture.memory != TextureMemory::Linear)
        object.otherKeys = samplerKeys(texture.sampler, texture.format.channels);
    if (!texture.isSurface && texture.sampler.readsNormalised)
        object.otherKeys.push_back({"read", {"normalized"}});
    if (extent.isLayered)
        object.otherKeys.push_back({"layered", {true}});
    return object;
}

Result<SpelledObject> spellObject(const TensorMap &map)
{
    if (map.isIm2col != 0 || map.interleave != TensorInterleave::None)
        return fail("an im2col or interleaved tensor map");
    if (map.element >= TensorElement::F32Ftz)
        return fail("a tensor map that rounds its floats");
    SpelledObject object{.key = std::string(keyOf(ObjectKind::TensorMap)),
                         .address = map.address,
                         .element = program::typeOf(map.element)};
    Value::List box;
    Value::List steps;
    for (std::size_t axis = 0; axis < map.rank; ++axis) {
        if (axis > 0 && map.lastIndices[axis] > 0
            && map.strides[axis - 1] != elementCount(object.shape) * object.element.size)
            return fail("a tensor map with gaps between its rows");
        object.shape.insert(object.shape.begin(), std::uint64_t{map.lastIndices[axis]} + 1);
        box.insert(box.begin(), Value{std::int64_t{map.box[axis]}});
        steps.insert(steps.begin(), Value{std::int64_t{map.elementStrides[axis]}});
    }
    object.otherKeys = {{"box", {box}}};
    if (steps != Value::List(map.rank, Value{std::int64_t{1}}))
        object.otherKeys.push_back({"steps", {steps}});
    if (map.swizzle != TensorSwizzle::None)
        object.otherKeys.push_back({"swizzle", {std::int64_t{16} << std::to_underlying(map.swizzle)}});
    if (map.fill == TensorFill::Nan)
        object.otherKeys.push_back({"fill", {"nan"}});
    return object;
}

} // namespace kernelpad
