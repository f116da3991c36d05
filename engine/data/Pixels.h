#pragma once

#include "engine/data/Statistics.h"

namespace kernelpad {

// Where an array keeps the channels of a picture. Strides and offsets are in bytes.
struct PixelLayout {
    std::uint64_t width = 0;
    std::uint64_t height = 0;
    Scalar scalar = Scalar::U8;
    std::uint64_t pixelStride = 0;
    std::vector<std::uint64_t> channels; // grey; grey, alpha; red, green, blue; or those and alpha
};

// H × W of scalars, of vectors or of structs like them; H × W × C; or the planes 3 × H × W and 4 × H × W.
std::optional<PixelLayout> pixelLayoutOf(const Type &type, const Shape &shape);

struct Levels {
    double black = 0;
    double white = 255;
};

// 0 to 1 or 0 to 255 where the values suggest it, and otherwise their own range.
Levels levelsBetween(Scalar scalar, double low, double high);
Result<Levels> levelsOf(const HostArray &array, const PixelLayout &layout, const Marks &skipped = Marks(),
                        const Job &job = {});

} // namespace kernelpad
