#pragma once

#include "engine/data/DataFile.h"

namespace kernelpad {

constexpr std::uint64_t maxImagePixels = std::uint64_t{1} << 28;

// Rows from the top, channels interleaved. A sample is two bytes, the low one first, when `white` is above 255.
struct Raster {
    std::uint64_t width = 0;
    std::uint64_t height = 0;
    std::uint64_t channels = 1;
    std::uint32_t white = 255;
    std::vector<std::byte> samples;

    Scalar scalar() const { return white > 255 ? Scalar::U16 : Scalar::U8; }
    std::uint64_t bytes() const { return width * height * channels * sizeOf(scalar()); }
};

enum class Decoding : std::uint8_t { HeaderOnly, Whole };

// By its contents, since pictures often have the wrong extension. A JPEG is turned as its camera says.
Result<Raster> decodeImage(std::span<const std::byte> file, Decoding decoding);
// JPEG takes 8 bits, and it and PNM take one channel or three.
Result<std::string> encodeImage(const Raster &raster, DataFormat format);

} // namespace kernelpad
