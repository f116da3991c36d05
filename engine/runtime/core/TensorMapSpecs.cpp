#include "engine/runtime/core/TensorMapSpecs.h"

#include <algorithm>

namespace kernelpad::runtime {
namespace {

// What no enumeration has stays so, for encodeTensorMap() to refuse.
template <class Enumeration>
Enumeration tensorMode(unsigned value)
{
    return static_cast<Enumeration>(std::min(value, 0xffU));
}

template <class T, class From>
Status<std::vector<T>> listOf(const char *name, const From *values, std::size_t count)
{
    if (!values)
        return invalid(fmt::format("{} is null", name));
    return std::vector<T>(values, values + count);
}

Status<TensorMapSpec> specOf(CUtensorMapDataType type, cuuint32_t rank, void *address, const cuuint64_t *sizes,
                             const cuuint64_t *strides, const cuuint32_t *elementStrides,
                             CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                             CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill)
{
    if (rank == 0 || rank > mostTensorAxes)
        return invalid(fmt::format("tensorRank is {}, but it must be from 1 to {}", rank, mostTensorAxes));
    return TensorMapSpec{.element = tensorMode<TensorElement>(type),
                         .address = reinterpret_cast<std::uint64_t>(address),
                         .sizes = KP_TRY(listOf<std::uint64_t>("globalDim", sizes, rank)),
                         .strides = KP_TRY(listOf<std::uint64_t>("globalStrides", strides, rank - 1)),
                         .elementStrides = KP_TRY(listOf<std::uint32_t>("elementStrides", elementStrides, rank)),
                         .interleave = tensorMode<TensorInterleave>(interleave),
                         .swizzle = tensorMode<TensorSwizzle>(swizzle),
                         .l2Promotion = promotion,
                         .fill = tensorMode<TensorFill>(fill)};
}

} // namespace

Status<TensorMapSpec> tiledMapSpec(CUtensorMapDataType type, cuuint32_t rank, void *address, const cuuint64_t *sizes,
                                   const cuuint64_t *strides, const cuuint32_t *box, const cuuint32_t *elementStrides,
                                   CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                   CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill)
{
    TensorMapSpec spec =
        KP_TRY(specOf(type, rank, address, sizes, strides, elementStrides, interleave, swizzle, promotion, fill));
    spec.box = KP_TRY(listOf<std::uint32_t>("boxDim", box, rank));
    return spec;
}

Status<TensorMapSpec> im2colMapSpec(CUtensorMapDataType type, cuuint32_t rank, void *address, const cuuint64_t *sizes,
                                    const cuuint64_t *strides, const int *lowerCorner, const int *upperCorner,
                                    cuuint32_t channels, cuuint32_t pixels, const cuuint32_t *elementStrides,
                                    CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                    CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill)
{
    TensorMapSpec spec =
        KP_TRY(specOf(type, rank, address, sizes, strides, elementStrides, interleave, swizzle, promotion, fill));
    const std::size_t axes = std::max(rank, 2U) - 2;
    spec.im2col = {KP_TRY(listOf<std::int32_t>("pixelBoxLowerCorner", lowerCorner, axes)),
                   KP_TRY(listOf<std::int32_t>("pixelBoxUpperCorner", upperCorner, axes)), channels, pixels};
    return spec;
}

} // namespace kernelpad::runtime
