#pragma once

#include "engine/device/Device.h"

#include <bit>

namespace kernelpad {

// How a C++ type is checked against a kernel's: numbers by their kind, anything else, such as a struct, by size.
template <class T>
Type typeOf()
{
    if constexpr (std::is_enum_v<T>) {
        return typeOf<std::underlying_type_t<T>>();
    } else if constexpr (std::is_same_v<T, bool>) {
        return scalarType(Scalar::Bool);
    } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
        return scalarType(sizeof(T) == 4 ? Scalar::F32 : Scalar::F64);
    } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
        constexpr Scalar bySize[][2]{{Scalar::U8, Scalar::I8},
                                     {Scalar::U16, Scalar::I16},
                                     {Scalar::U32, Scalar::I32},
                                     {Scalar::U64, Scalar::I64}};
        return scalarType(bySize[std::countr_zero(sizeof(T))][std::is_signed_v<T>]);
    } else {
        return {TypeKind::Opaque, "a struct of " + std::to_string(sizeof(T)) + " bytes", sizeof(T), alignof(T)};
    }
}

// An array in device memory, freed with this object. It must not outlive its Device.
template <class T>
class Buffer {
    static_assert(std::is_trivially_copyable_v<T>, "A buffer's elements are copied as bytes");

public:
    // Uninitialised. The name is what a finding calls it.
    static Result<Buffer> allocate(Device &device, std::uint64_t count, std::string name = "buffer")
    {
        auto memory = device.allocate(saturatingProduct(count, sizeof(T)), {name, typeOf<T>(), {count}});
        return Buffer(device, KP_TRY(std::move(memory)), std::move(name));
    }

    static Result<Buffer> from(Device &device, const std::vector<T> &values, std::string name = "buffer")
    {
        Buffer buffer = KP_TRY(allocate(device, values.size(), std::move(name)));
        KP_TRY(buffer.upload(values));
        return buffer;
    }

    std::uint64_t size() const { return m_memory->size() / sizeof(T); }
    DeviceAddress address() const { return m_memory->address(); }

    Result<> zero() { return m_device->fillBytes(address(), std::byte{0}, m_memory->size()); }

    Result<> upload(std::span<const T> values)
    {
        if (values.size() != size())
            return std::unexpected(Error{ErrorKind::Input,
                                         "Cannot upload " + std::to_string(values.size()) + " elements to " + m_name
                                             + ", which has " + std::to_string(size()) + "."});
        return m_device->upload(address(), std::as_bytes(values));
    }

    Result<std::vector<T>> download() const
    {
        std::vector<T> values(size());
        KP_TRY(m_device->download(std::as_writable_bytes(std::span(values)), address()));
        return values;
    }

    // Copies on the device.
    Result<Buffer> clone() const
    {
        Buffer copy = KP_TRY(allocate(*m_device, size(), m_name));
        KP_TRY(m_device->copy(copy.address(), address(), m_memory->size()));
        return copy;
    }

    // From cuRAND: floating values in (0, 1], or random bits for 32-bit integers. The same on every device.
    Result<> fillUniform(std::uint64_t seed)
        requires(std::is_floating_point_v<T> || (std::is_integral_v<T> && sizeof(T) == 4))
    {
        return m_device->fillRandom(
            address(), size(),
            {std::is_integral_v<T> ? Distribution::Integer : Distribution::Uniform, seed, sizeof(T) == 8});
    }

    Result<> fillNormal(std::uint64_t seed, double mean = 0, double deviation = 1)
        requires std::is_floating_point_v<T>
    {
        return m_device->fillRandom(address(), size(), {Distribution::Normal, seed, sizeof(T) == 8, mean, deviation});
    }

private:
    Buffer(Device &device, std::unique_ptr<Allocation> memory, std::string name)
        : m_device(&device)
        , m_memory(std::move(memory))
        , m_name(std::move(name))
    {
    }

    Device *m_device;
    std::unique_ptr<Allocation> m_memory;
    std::string m_name;
};

} // namespace kernelpad
