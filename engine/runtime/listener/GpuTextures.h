#pragma once

#include "engine/runtime/listener/CopyQueue.h"
#include "engine/runtime/listener/GpuArrays.h"

namespace kernelpad::listener {

// The program's texture and surface objects on a GPU, as the CPU device describes them. A cudaArray_t has no address,
// so each gets one that neither the GPU nor the host uses, and counts as an allocation there.
class GpuTextures {
public:
    explicit GpuTextures(GpuArrays &arrays)
        : m_arrays(arrays)
    {
    }

    // Null for a format that the CPU device lacks, or an array that is not known.
    const Block *addArray(CUarray handle, const program::HostSite &site);
    const Block *freeArray(CUarray handle, const program::HostSite &site);
    const TexelArray *arrayAt(DeviceAddress address) const;
    const Block *blockOf(CUarray handle) const;

    void addObject(std::uint64_t handle, bool isSurface);
    void addLackingObject(std::uint64_t handle) { m_lacking.insert(handle); }
    void removeObject(std::uint64_t handle);
    const std::map<std::uint64_t, Texture> &objects() const { return m_objects; }
    bool lacksSome() const { return !m_lacking.empty(); }
    void reset();

private:
    std::optional<Texture> textureOver(const CUDA_RESOURCE_DESC &resource);
    std::optional<Texture> textureOverArrays(const std::vector<CUarray> &levels) const;
    std::optional<Texture> textureOverMemory(DeviceAddress address, CUarray_format format, unsigned channels);

    GpuArrays &m_arrays;
    std::map<CUarray, DeviceAddress> m_addresses;
    std::map<DeviceAddress, TexelArray> m_texelArrays;
    DeviceAddress m_nextAddress = DeviceAddress{1} << 46;
    std::map<std::uint64_t, Texture> m_objects;
    std::set<std::uint64_t> m_lacking; // objects that the CPU device cannot imitate
};

std::vector<CUarray> levelsOf(CUmipmappedArray mipmap);

} // namespace kernelpad::listener
