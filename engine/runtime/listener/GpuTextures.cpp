#include "engine/runtime/listener/GpuTextures.h"

#include "engine/runtime/listener/Interposed.h"

namespace kernelpad::listener {
namespace {

std::optional<TexelFormat> texelFormatOf(CUarray_format format, unsigned channels)
{
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8: return TexelFormat{ChannelKind::Unsigned, 1, channels};
    case CU_AD_FORMAT_UNSIGNED_INT16: return TexelFormat{ChannelKind::Unsigned, 2, channels};
    case CU_AD_FORMAT_UNSIGNED_INT32: return TexelFormat{ChannelKind::Unsigned, 4, channels};
    case CU_AD_FORMAT_SIGNED_INT8: return TexelFormat{ChannelKind::Signed, 1, channels};
    case CU_AD_FORMAT_SIGNED_INT16: return TexelFormat{ChannelKind::Signed, 2, channels};
    case CU_AD_FORMAT_SIGNED_INT32: return TexelFormat{ChannelKind::Signed, 4, channels};
    case CU_AD_FORMAT_HALF: return TexelFormat{ChannelKind::Float, 2, channels};
    case CU_AD_FORMAT_FLOAT: return TexelFormat{ChannelKind::Float, 4, channels};
    default: return std::nullopt;
    }
}

Sampler samplerOf(const CUDA_TEXTURE_DESC &description, const TexelFormat &format)
{
    const auto has = [&](unsigned flag) { return (description.flags & flag) != 0; };
    const auto mode = [&](int axis) { return static_cast<AddressMode>(description.addressMode[axis]); };
    return {.addressModes = {mode(0), mode(1), mode(2)},
            .filter = static_cast<Filter>(description.filterMode),
            .hasNormalisedCoordinates = has(CU_TRSF_NORMALIZED_COORDINATES),
            .readsNormalised =
                !has(CU_TRSF_READ_AS_INTEGER) && format.kind != ChannelKind::Float && format.channelBytes < 4,
            .isSrgb = has(CU_TRSF_SRGB),
            .isSeamless = has(CU_TRSF_SEAMLESS_CUBEMAP),
            .border = std::to_array(description.borderColor),
            .mipmapFilter = static_cast<Filter>(description.mipmapFilterMode),
            .levelBias = description.mipmapLevelBias,
            .lowestLevel = description.minMipmapLevelClamp,
            .highestLevel = description.maxMipmapLevelClamp};
}

} // namespace

std::vector<CUarray> levelsOf(CUmipmappedArray mipmap)
{
    std::vector<CUarray> levels;
    for (CUarray level = nullptr; KP_NVIDIA(cuMipmappedArrayGetLevel)(&level, mipmap, levels.size()) == CUDA_SUCCESS;)
        levels.push_back(level);
    return levels;
}

const Block *GpuTextures::addArray(CUarray handle, const program::HostSite &site)
{
    constexpr std::uint64_t spacing = 1 << 20;
    CUDA_ARRAY3D_DESCRIPTOR given{};
    KP_NVIDIA(cuArray3DGetDescriptor)(&given, handle);
    const std::optional<TexelFormat> format = texelFormatOf(given.Format, given.NumChannels);
    if (!format || (given.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) != 0)
        return nullptr;
    const TextureExtent extent{given.Width, given.Height, given.Depth, (given.Flags & CUDA_ARRAY3D_LAYERED) != 0,
                               (given.Flags & CUDA_ARRAY3D_CUBEMAP) != 0};
    Block &block = m_arrays.add(MemoryKind::Device, m_nextAddress,
                                extent.width * format->bytes() * extent.rows() * extent.slices(), site);
    block.element = typeOf(*format);
    m_nextAddress += (block.size / spacing + 2) * spacing;
    m_addresses[handle] = block.address;
    m_texelArrays[block.address] = {handle, *format, extent};
    return &block;
}

const Block *GpuTextures::freeArray(CUarray handle, const program::HostSite &site)
{
    const auto known = m_addresses.extract(handle);
    if (!known)
        return nullptr;
    m_texelArrays.erase(known.mapped());
    return m_arrays.free(known.mapped(), site);
}

const TexelArray *GpuTextures::arrayAt(DeviceAddress address) const
{
    const auto found = m_texelArrays.find(address);
    return found == m_texelArrays.end() ? nullptr : &found->second;
}

const Block *GpuTextures::blockOf(CUarray handle) const
{
    const auto found = m_addresses.find(handle);
    return found == m_addresses.end() ? nullptr : m_arrays.find(found->second);
}

void GpuTextures::addObject(std::uint64_t handle, bool isSurface)
{
    CUDA_RESOURCE_DESC resource{};
    CUDA_TEXTURE_DESC description{};
    const bool isDescribed = isSurface ? KP_NVIDIA(cuSurfObjectGetResourceDesc)(&resource, handle) == CUDA_SUCCESS
                                       : KP_NVIDIA(cuTexObjectGetResourceDesc)(&resource, handle) == CUDA_SUCCESS
            && KP_NVIDIA(cuTexObjectGetTextureDesc)(&description, handle) == CUDA_SUCCESS;
    std::optional<Texture> texture = isDescribed ? textureOver(resource) : std::nullopt;
    if (!texture)
        return addLackingObject(handle);
    texture->isSurface = isSurface;
    if (!isSurface)
        texture->sampler = samplerOf(description, texture->format);
    m_objects[handle] = *std::move(texture);
}

void GpuTextures::removeObject(std::uint64_t handle)
{
    m_objects.erase(handle);
    m_lacking.erase(handle);
}

void GpuTextures::reset()
{
    m_addresses.clear();
    m_texelArrays.clear();
    m_objects.clear();
    m_lacking.clear();
}

std::optional<Texture> GpuTextures::textureOver(const CUDA_RESOURCE_DESC &resource)
{
    if (resource.resType == CU_RESOURCE_TYPE_ARRAY)
        return textureOverArrays({resource.res.array.hArray});
    if (resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
        return textureOverArrays(levelsOf(resource.res.mipmap.hMipmappedArray));
    const auto &linear = resource.res.linear;
    const auto &pitched = resource.res.pitch2D;
    const bool isLinear = resource.resType == CU_RESOURCE_TYPE_LINEAR;
    std::optional<Texture> texture = isLinear ? textureOverMemory(linear.devPtr, linear.format, linear.numChannels)
                                              : textureOverMemory(pitched.devPtr, pitched.format, pitched.numChannels);
    if (texture) {
        texture->memory = isLinear ? TextureMemory::Linear : TextureMemory::Pitched;
        texture->extent = isLinear ? TextureExtent{linear.sizeInBytes / texture->format.bytes()}
                                   : TextureExtent{pitched.width, pitched.height};
        texture->pitch = isLinear ? 0 : pitched.pitchInBytes;
    }
    return texture;
}

std::optional<Texture> GpuTextures::textureOverArrays(const std::vector<CUarray> &levels) const
{
    const Block *first = levels.empty() ? nullptr : blockOf(levels.front());
    if (!first)
        return std::nullopt;
    const TexelArray &array = m_texelArrays.at(first->address);
    Texture texture{.name = first->name, .format = array.format, .extent = array.extent};
    for (const CUarray level : levels)
        if (const Block *block = blockOf(level))
            texture.levels.push_back(block->address);
    return texture;
}

std::optional<Texture> GpuTextures::textureOverMemory(DeviceAddress address, CUarray_format format, unsigned channels)
{
    const std::optional<TexelFormat> texel = texelFormatOf(format, channels);
    Block *block = m_arrays.find(address);
    if (!texel || !block)
        return std::nullopt;
    if (block->element.size == 0)
        block->element = typeOf(*texel);
    return Texture{.name = block->name, .format = *texel, .levels = {address}};
}

} // namespace kernelpad::listener
