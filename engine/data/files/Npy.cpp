#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/data/Layout.h"
#include "engine/data/Members.h"
#include "engine/data/files/Formats.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace kernelpad {
namespace {

Result<std::vector<std::byte>> fromFortranOrder(const std::vector<std::byte> &stored, const ArrayDescription &array)
{
    const auto &[type, shape] = array;
    std::vector<std::byte> bytes = KP_TRY(zeroedBytes(stored.size()));
    Shape strides(shape.size(), type.size);
    for (std::size_t axis = 1; axis < shape.size(); ++axis)
        strides[axis] = strides[axis - 1] * shape[axis - 1];
    Shape position(shape.size());
    for (std::uint64_t to = 0, from = 0; to < bytes.size(); to += type.size) {
        std::memcpy(&bytes[to], &stored[from], type.size);
        for (std::size_t axis = shape.size(); axis-- > 0;) {
            from += strides[axis];
            if (++position[axis] < shape[axis])
                break;
            from -= strides[axis] * std::exchange(position[axis], 0);
        }
    }
    return bytes;
}

// The same type with float for each bfloat16 and fp8, which float holds exactly.
Type widenedForNumPy(const Type &type)
{
    const bool foreign = type.scalar == Scalar::BF16 || type.scalar == Scalar::E4M3 || type.scalar == Scalar::E5M2;
    if (type.kind == TypeKind::Scalar)
        return foreign ? scalarType(Scalar::F32) : type;
    if (type.kind == TypeKind::Vector)
        return foreign ? arrayOf(scalarType(Scalar::F32), type.fields.size()) : type;
    if (type.kind == TypeKind::Array)
        return arrayOf(widenedForNumPy(type.inner[0]), type.count);
    Type widened = type;
    std::uint64_t growth = 0;
    for (Field &field : widened.fields) {
        const std::uint64_t before = field.type.size;
        field.type = widenedForNumPy(field.type);
        field.offset += growth;
        growth += field.type.size - before;
    }
    widened.size += growth;
    return widened;
}

} // namespace

Result<ArrayDescription> describeNpy(const InputFile &file, const std::optional<Type> &type)
{
    return asBuffer(KP_TRY(readNpyHeader(file)).array, type);
}

Result<LoadedArray> readNpy(const InputFile &file, const ArrayDescription &wanted, const Job &job)
{
    const NpyHeader header = KP_TRY(readNpyHeader(file));
    const auto &[type, shape] = header.array;
    KP_TRY(checkConvertible(header.array, wanted));
    std::vector<std::byte> bytes = KP_TRY(file.read(header.dataOffset, elementCount(shape) * type.size, job));
    for (std::uint64_t at = 0; at < bytes.size() && !header.bigEndian.empty(); at += type.size)
        for (const Leaf &leaf : header.bigEndian)
            std::ranges::reverse(std::span(bytes).subspan(at + leaf.offset, sizeOf(leaf.scalar)));
    if (header.fortranOrder && shape.size() > 1)
        bytes = KP_TRY(fromFortranOrder(bytes, header.array));
    const std::uint64_t rest = file.size() - header.dataOffset - bytes.size();
    LoadedArray loaded = KP_TRY(convertArray({type, shape, SharedBytes::from(std::move(bytes))}, wanted, job));
    if (rest > 0)
        loaded.warnings.push_back(fmt::format(
            "only its first array was read, and not the {} after it. Each numpy.save() to one file adds an array.",
            counted(rest, "byte")));
    return loaded;
}

Result<NpyBytes> formatNpy(const HostArray &array, const Job &job)
{
    HostArray stored{withoutOverlaps(array.type), array.shape, array.data};
    if (holdsBitFields(stored.type))
        stored = KP_TRY(convertArray(stored, {packedAs(stored.type, std::identity()), array.shape}, job)).array;
    if (const Type widened = widenedForNumPy(stored.type); widened.size != stored.type.size)
        stored = KP_TRY(convertArray(stored, {widened, array.shape}, job)).array;
    return NpyBytes{formatNpyHeader({stored.type, stored.shape}), stored.data};
}

} // namespace kernelpad
