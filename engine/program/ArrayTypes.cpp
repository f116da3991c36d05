#include "engine/program/ArrayTypes.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace kernelpad::program {
namespace {

class ArrayTyper {
public:
    explicit ArrayTyper(std::vector<CapturedArray> &arrays)
    {
        for (CapturedArray &array : arrays) {
            if (array.label.element.size > 0)
                m_unfollowed.push_back(&array);
            else if (array.kind == CapturedArray::Kind::Buffer)
                m_untyped[array.address] = &array;
        }
    }

    void give(DeviceAddress address, const Type &element)
    {
        const auto next = m_untyped.upper_bound(address);
        CapturedArray *array = next == m_untyped.begin() ? nullptr : std::prev(next)->second;
        if (!array || address - array->address >= array->contents.bytes.size() || element.size == 0
            || element.size > array->contents.bytes.size())
            return;
        array->label = {array->label.name, element, {array->contents.bytes.size() / element.size}};
        m_unfollowed.push_back(array);
        m_untyped.erase(array->address);
    }

    void followPointers()
    {
        while (!m_unfollowed.empty()) {
            const CapturedArray &array = *m_unfollowed.back();
            m_unfollowed.pop_back();
            followEach(array.label.element, array.contents.bytes);
        }
    }

private:
    void followEach(const Type &type, std::span<const std::byte> bytes)
    {
        constexpr std::uint64_t mostElements = 4096;
        for (std::uint64_t index = 0; type.size > 0 && index < std::min(bytes.size() / type.size, mostElements);
             ++index)
            follow(type, bytes.subspan(index * type.size, type.size));
    }

    void follow(const Type &type, std::span<const std::byte> bytes)
    {
        for (const Field &field : type.fields)
            if (field.offset <= bytes.size() && field.type.size <= bytes.size() - field.offset)
                follow(field.type, bytes.subspan(field.offset, field.type.size));
        if (type.inner.empty())
            return;
        if (DeviceAddress address = 0; type.kind == TypeKind::Pointer && bytes.size() == sizeof address) {
            std::memcpy(&address, bytes.data(), sizeof address);
            // A struct that is reached through a pointer inside itself has no fields there.
            if (type.inner[0].kind != TypeKind::Struct || !type.inner[0].fields.empty())
                give(address, withoutExtents(type.inner[0]));
        } else if (type.kind == TypeKind::Array) {
            followEach(type.inner[0], bytes);
        }
    }

    std::map<DeviceAddress, CapturedArray *> m_untyped;
    std::vector<const CapturedArray *> m_unfollowed;
};

} // namespace

Type typeOf(TensorElement element)
{
    using enum Scalar;
    constexpr std::array scalars{U8, U16, U32, I32, U64, I64, F16, F32, F64, BF16, F32, F32, F32};
    return scalarType(scalars[std::to_underlying(element)]);
}

void completeTypes(LaunchCapture &capture)
{
    constexpr std::size_t mapBytes = sizeof(TensorMapBytes);
    ArrayTyper typer(capture.memory);
    for (const ArgumentBytes &argument : capture.launch.arguments)
        for (std::size_t at = 0; at + mapBytes <= argument.size(); at += mapBytes / 2)
            if (const auto map = decodeTensorMap(std::span(argument).subspan(at).first<mapBytes>()))
                typer.give(map->address, typeOf(map->element));
    typer.followPointers();
}

} // namespace kernelpad::program
