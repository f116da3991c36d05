#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/data/Number.h"
#include "engine/data/Pixels.h"
#include "engine/data/files/Formats.h"
#include "engine/data/files/ImageCodecs.h"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>

namespace kernelpad {
namespace {

using Pixel = std::array<std::uint32_t, 4>;

// Grey is ITU-R 601's luma, as in Pillow and OpenCV. A missing alpha is opaque.
Pixel withChannels(const Pixel &pixel, std::size_t have, std::size_t want, std::uint32_t white)
{
    const std::uint32_t alpha = have % 2 == 0 ? pixel[have - 1] : white;
    if (want >= 3)
        return have >= 3 ? Pixel{pixel[0], pixel[1], pixel[2], alpha} : Pixel{pixel[0], pixel[0], pixel[0], alpha};
    return {have >= 3 ? (299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) / 1000 : pixel[0], alpha};
}

Result<PixelLayout> layoutForPicture(const Raster &raster, const ArrayDescription &wanted)
{
    const auto fits = [&](const std::optional<PixelLayout> &layout) {
        return layout && layout->width == raster.width && layout->height == raster.height;
    };
    if (const auto layout = pixelLayoutOf(wanted.type, wanted.shape); fits(layout))
        return *layout;
    // The planes of a very narrow picture look like interleaved channels.
    if (auto planes = pixelLayoutOf(wanted.type, {raster.height, raster.width});
        planes && planes->channels.size() == 1) {
        for (std::uint64_t plane = 1; plane < 4; ++plane) {
            planes->channels.push_back(plane * raster.height * raster.width * wanted.type.size);
            if (wanted.shape == Shape{plane + 1, raster.height, raster.width})
                return *planes;
        }
    }
    // Flat buffers, and rows of interleaved channels.
    const std::uint64_t pixels = raster.width * raster.height;
    const std::uint64_t count = elementCount(wanted.shape);
    const Shape &shape = wanted.shape;
    if (count % pixels == 0
        && (shape.size() == 1 || (shape.size() == 2 && (shape[0] == raster.height || shape[0] == pixels)))) {
        const Shape unfolded =
            count == pixels ? Shape{raster.height, raster.width} : Shape{raster.height, raster.width, count / pixels};
        if (const auto layout = pixelLayoutOf(wanted.type, unfolded); fits(layout))
            return *layout;
    }
    return fail("it is {0} pixels wide and {1} high, which does not fit {2} of {3}. Use the shape [{1}, {0}], [{1}, "
                "{0}, 3] or [3, {1}, {0}], or leave it out.",
                raster.width, raster.height, formatShape(shape), wanted.type.name);
}

// Each possible sample as the bits of `scalar`.
std::vector<std::uint64_t> sampleTable(const Raster &raster, Scalar scalar)
{
    std::vector<std::uint64_t> table(raster.white > 255 ? 65536 : 256);
    for (std::uint32_t sample = 0; sample < table.size(); ++sample) {
        const double fraction = static_cast<double>(sample) / raster.white;
        const bool narrowed = raster.white > 255 && sizeOf(scalar) == 1;
        const Number value = isFloating(scalar) ? Number(fraction)
                                                : Number(narrowed ? std::lround(fraction * 255) : std::int64_t{sample});
        writeScalar(scalar, value, reinterpret_cast<std::byte *>(&table[sample]));
    }
    return table;
}

} // namespace

Result<ArrayDescription> describeImage(const InputFile &file, const std::optional<Type> &type)
{
    const Raster raster = KP_TRY(decodeImage(KP_TRY(file.read(0, file.size())), Decoding::HeaderOnly));
    ArrayDescription description{type.value_or(scalarType(raster.scalar())), {raster.height, raster.width}};
    if (description.type.kind == TypeKind::Scalar && raster.channels > 1)
        description.shape.push_back(raster.channels);
    return description;
}

Result<LoadedArray> readImage(const InputFile &file, const ArrayDescription &wanted)
{
    const std::vector<std::byte> encoded = KP_TRY(file.read(0, file.size()));
    const PixelLayout layout = KP_TRY(layoutForPicture(KP_TRY(decodeImage(encoded, Decoding::HeaderOnly)), wanted));
    const Raster raster = KP_TRY(decodeImage(encoded, Decoding::Whole));
    const std::vector<std::uint64_t> table = sampleTable(raster, layout.scalar);
    const std::uint64_t sampleSize = sizeOf(raster.scalar());
    const std::uint64_t valueSize = sizeOf(layout.scalar);

    std::vector<std::byte> bytes = KP_TRY(zeroedBytes(elementCount(wanted.shape) * wanted.type.size));
    const std::byte *from = raster.samples.data();
    for (std::uint64_t i = 0; i < raster.width * raster.height; ++i) {
        Pixel pixel{};
        for (std::size_t channel = 0; channel < raster.channels; ++channel, from += sampleSize)
            pixel[channel] = std::to_integer<std::uint32_t>(from[0])
                | (sampleSize == 2 ? std::to_integer<std::uint32_t>(from[1]) << 8 : 0);
        pixel = withChannels(pixel, raster.channels, layout.channels.size(), raster.white);
        for (std::size_t channel = 0; channel < layout.channels.size(); ++channel)
            std::memcpy(&bytes[i * layout.pixelStride + layout.channels[channel]], &table[pixel[channel]], valueSize);
    }
    LoadedArray loaded{{wanted.type, wanted.shape, SharedBytes::from(std::move(bytes))}};
    if (sampleSize > valueSize)
        loaded.warnings.push_back(fmt::format("its 16-bit samples were scaled down to fit {}.", wanted.type.name));
    return loaded;
}

Result<> writeImage(const std::filesystem::path &path, const HostArray &array)
{
    const auto layout = pixelLayoutOf(array.type, array.shape);
    if (!layout || array.count() == 0 || layout->width * layout->height > maxImagePixels)
        return fail("{} of {} is not a picture. That takes height × width, height × width × channels or channels × "
                    "height × width, and at most {} pixels.",
                    formatShape(array.shape), array.type.name, grouped(maxImagePixels));
    const DataFormat format = formatOf(path);
    const std::string extension = lowercase(path.extension().string());
    const std::size_t have = layout->channels.size();
    const bool colour = extension == ".ppm" || (have >= 3 && extension != ".pgm");
    const bool deep = layout->scalar == Scalar::U16 && format != DataFormat::Jpeg;
    const Levels levels = deep ? Levels{0, 65535} : KP_TRY(levelsOf(array, *layout));

    Raster raster{layout->width, layout->height,
                  format == DataFormat::Png ? have
                      : colour              ? 3
                                            : 1,
                  deep ? 65535U : 255U};
    raster.samples = KP_TRY(zeroedBytes(raster.bytes()));
    const std::uint64_t sampleSize = sizeOf(raster.scalar());
    std::vector<double> row(have * raster.width);
    std::byte *to = raster.samples.data();
    for (std::uint64_t y = 0; y < raster.height; ++y) {
        for (std::size_t channel = 0; channel < have; ++channel)
            readDoubles(layout->scalar,
                        array.element(0) + y * raster.width * layout->pixelStride + layout->channels[channel],
                        layout->pixelStride, std::span(row).subspan(channel * raster.width, raster.width));
        for (std::uint64_t x = 0; x < raster.width; ++x) {
            Pixel pixel{};
            for (std::size_t channel = 0; channel < have; ++channel) {
                const double fraction =
                    (row[channel * raster.width + x] - levels.black) / (levels.white - levels.black);
                pixel[channel] =
                    fraction > 0 ? static_cast<std::uint32_t>(std::lround(std::min(fraction, 1.0) * raster.white)) : 0;
            }
            pixel = withChannels(pixel, have, raster.channels, raster.white);
            for (std::size_t channel = 0; channel < raster.channels; ++channel, to += sampleSize)
                std::memcpy(to, &pixel[channel], sampleSize);
        }
    }
    return writeFileAtomically(path, KP_TRY(encodeImage(raster, format)));
}

} // namespace kernelpad
