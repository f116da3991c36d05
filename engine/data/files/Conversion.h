#pragma once

#include "engine/data/DataFile.h"

namespace kernelpad {

// The axes that a vector or array type adds to an array of its scalars: {4} for float4. Empty for other types.
Shape innerAxesOf(const Type &type);

// The shape in elements of `type` that an array of scalars has: 100 × 4 floats are 100 float4.
Result<Shape> shapeInElementsOf(const Type &type, const ArrayDescription &stored);

// Refuses, from the descriptions alone, what convertArray() cannot do.
Result<> checkConvertible(const ArrayDescription &stored, const ArrayDescription &wanted);

// Converts number by number. Fields are matched by name, or in order where the names have nothing in common.
Result<LoadedArray> convertArray(const HostArray &stored, const ArrayDescription &wanted, const Job &job = {});

} // namespace kernelpad
