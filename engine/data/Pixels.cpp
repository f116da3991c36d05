#include "engine/data/Pixels.h"

#include "engine/base/Text.h"

#include <algorithm>

namespace kernelpad {
namespace {

// struct { unsigned char b, g, r; } says its order by its names.
void orderByColourNames(std::vector<Leaf> &leaves)
{
    const auto place = [](const Leaf &leaf) { return std::string_view("rgba").find(lowercase(leaf.path).c_str()[0]); };
    if (std::ranges::all_of(leaves, [&](const Leaf &leaf) { return place(leaf) != std::string_view::npos; }))
        std::ranges::stable_sort(leaves, {}, place);
}

} // namespace

std::optional<PixelLayout> pixelLayoutOf(const Type &type, const Shape &shape)
{
    constexpr std::uint64_t largestPixel = 32;
    std::vector<Leaf> leaves = type.size <= largestPixel ? leavesOf(type) : std::vector<Leaf>{};
    if (leaves.empty() || leaves.size() > 4
        || !std::ranges::all_of(leaves, [&](const Leaf &leaf) { return leaf.scalar == leaves[0].scalar; }))
        return std::nullopt;
    if (shape.size() > 2 && shape[0] == 1)
        if (auto layout = pixelLayoutOf(type, Shape(shape.begin() + 1, shape.end()));
            layout && (shape.size() > 3 || shape[2] > 4))
            return layout;

    PixelLayout layout{.scalar = leaves[0].scalar, .pixelStride = type.size};
    if (shape.size() == 2) {
        std::tie(layout.height, layout.width) = std::pair(shape[0], shape[1]);
        orderByColourNames(leaves);
        std::ranges::transform(leaves, std::back_inserter(layout.channels), &Leaf::offset);
        return layout;
    }
    if (shape.size() != 3 || leaves.size() > 1)
        return std::nullopt;
    const bool interleaved = shape[2] >= 1 && shape[2] <= 4;
    if (!interleaved && shape[0] != 3 && shape[0] != 4)
        return std::nullopt;
    std::tie(layout.height, layout.width) = interleaved ? std::pair(shape[0], shape[1]) : std::pair(shape[1], shape[2]);
    layout.pixelStride *= interleaved ? shape[2] : 1;
    for (std::uint64_t channel = 0; channel < shape[interleaved ? 2 : 0]; ++channel)
        layout.channels.push_back(channel * type.size * (interleaved ? 1 : shape[1] * shape[2]));
    return layout;
}

Levels levelsBetween(Scalar scalar, double low, double high)
{
    if (scalar == Scalar::U8)
        return {0, 255};
    // A sharpened photograph overshoots a little, and should keep its look.
    if (isFloating(scalar) && low > -0.5 && high < 1.5)
        return Levels{0, 1};
    if (low > -64 && high < 320 && (high > 32 || (!isFloating(scalar) && low >= 0 && high > 1)))
        return Levels{0, 255};
    return low < high ? Levels{low, high} : Levels{0, std::max(high, 1.0)};
}

Result<Levels> levelsOf(const HostArray &array, const PixelLayout &layout, const Marks &skipped, const Job &job)
{
    if (layout.scalar == Scalar::U8)
        return Levels{0, 255};
    double low = INFINITY;
    double high = -INFINITY;
    const std::vector<Leaf> leaves = leavesOf(array.type);
    for (const Leaf &leaf : std::span(leaves).first(std::min<std::size_t>(leaves.size(), 3))) {
        const Statistics statistics = KP_TRY(statisticsOf(array, leaf, skipped, job));
        low = std::min(low, statistics.minimum);
        high = std::max(high, statistics.maximum);
    }
    return levelsBetween(layout.scalar, low, high);
}

} // namespace kernelpad
