#include "engine/runtime/listener/GpuTensorMaps.h"

#include <cstring>

namespace kernelpad::listener {
namespace {

constexpr std::size_t mapAlignment = 64;

TensorMapBytes mapBytesAt(const void *map)
{
    TensorMapBytes bytes;
    std::memcpy(bytes.data(), map, bytes.size());
    return bytes;
}

} // namespace

void GpuTensorMaps::add(const void *map, TensorMapSpec spec)
{
    m_specs[mapBytesAt(map)] = std::move(spec);
}

const TensorMapSpec *GpuTensorMaps::find(const void *map) const
{
    const auto found = m_specs.find(mapBytesAt(map));
    return found == m_specs.end() ? nullptr : &found->second;
}

std::vector<DeviceAddress> GpuTensorMaps::tensorsOf(const Launch &launch) const
{
    std::vector<DeviceAddress> tensors;
    for (const ArgumentBytes &argument : launch.arguments)
        for (std::size_t at = 0; at + sizeof(TensorMapBytes) <= argument.size(); at += mapAlignment)
            if (const TensorMapSpec *spec = find(&argument[at]))
                tensors.push_back(spec->address);
    if (tensors.empty())
        for (const auto &[bytes, spec] : m_specs)
            tensors.push_back(spec.address);
    return tensors;
}

void GpuTensorMaps::translate(std::span<std::byte> bytes) const
{
    for (std::size_t at = 0; !m_specs.empty() && at + sizeof(TensorMapBytes) <= bytes.size(); at += mapAlignment)
        if (const TensorMapSpec *spec = find(&bytes[at]))
            if (const Result<TensorMapBytes> own = encodeTensorMap(*spec))
                std::memcpy(&bytes[at], own->data(), own->size());
}

// Nothing else uses a snapshot's bytes yet.
void GpuTensorMaps::translate(const std::vector<CapturedArray> &snapshots) const
{
    for (const CapturedArray &array : snapshots)
        translate({const_cast<std::byte *>(array.contents.bytes.data()), array.contents.bytes.size()});
}

} // namespace kernelpad::listener
