// The video instructions on two half-words (vadd2) or four bytes (vadd4).

#include "engine/cpu/arithmetic/Tables.h"
#include "engine/cpu/arithmetic/video/Video.h"

namespace kernelpad::cpu {
namespace {

struct SimdVideoSettings {
    VideoOperation operation : 4;
    Outcomes outcomes : 4;
    VideoSigns signs;
    std::uint8_t width;
    std::uint8_t elements : 4; // a bit for each that takes part
    bool saturate : 1;
    bool accumulate : 1;
};

// `selectors` has a hexadecimal digit for each element of a, and in its upper half for each element of b.
std::uint32_t simdVideo(std::uint32_t first, std::uint32_t second, std::uint32_t c, std::uint32_t selectors, Mode mode)
{
    const auto settings = unpackSettings<SimdVideoSettings>(mode.bits);
    const unsigned width = settings.width;
    const auto selected = [&](unsigned digit, bool isSigned) {
        return bitField(std::uint64_t{second} << 32 | first, (selectors >> 4 * digit & 7) * width, width, isSigned);
    };
    for (const unsigned element : eachLane(settings.elements)) {
        const std::int64_t exact =
            applyVideoOperation(settings.operation, settings.outcomes, selected(element, settings.signs.first),
                                selected(element + 4, settings.signs.second));
        const auto value =
            static_cast<std::uint32_t>(settings.saturate ? saturatedTo(exact, width, settings.signs.result) : exact);
        const std::uint32_t mask = ((1U << width) - 1) << element * width;
        c = settings.accumulate ? c + value : (c & ~mask) | (value << element * width & mask);
    }
    return c;
}

// The digits of an operand's selector, such as .b3210, each of which is below `limit`.
std::string_view takeSelectorDigits(Decoder &decoder, std::size_t index, std::string_view usual, unsigned limit)
{
    const std::string_view selector = decoder.takeSelector(index);
    if (selector.empty())
        return usual;
    const std::string_view digits = selector.substr(1);
    const bool hasCount = index == 0 ? !digits.empty() : digits.size() == usual.size();
    if (selector[0] == (usual.size() == 2 ? 'h' : 'b') && hasCount
        && digits.find_first_not_of(std::string_view("01234567", limit)) == digits.npos)
        return digits;
    decoder.reject("the selector ." + std::string(selector) + " does not fit this instruction");
    return usual;
}

bool decodeSimdVideo(Decoder &decoder, VideoOperation operation)
{
    const auto outcomes = operation == VideoOperation::Compare ? takeOutcomes(decoder) : Outcomes{};
    if (!outcomes)
        return false;
    const unsigned count = decoder.opcode().ends_with('2') ? 2 : 4;
    const std::string_view ofFirst = count == 2 ? "10" : "3210";
    const std::string_view ofSecond = count == 2 ? "32" : "7654";
    const auto selectorsOf = [&](std::size_t index, std::string_view usual) {
        std::uint32_t packed = 0;
        for (const char digit : takeSelectorDigits(decoder, index, usual, 2 * count))
            packed = packed << 4 | static_cast<std::uint32_t>(digit - '0');
        return packed;
    };
    SimdVideoSettings settings{
        .operation = operation,
        .outcomes = *outcomes,
        .signs = takeVideoSigns(decoder, operation),
        .width = static_cast<std::uint8_t>(32 / count),
        .elements = 0,
        .saturate = decoder.take("sat"),
        .accumulate = decoder.take("add"),
    };
    for (const char digit : takeSelectorDigits(decoder, 0, ofFirst, count))
        settings.elements |= 1U << (digit - '0');
    const std::uint32_t selectors = selectorsOf(1, ofFirst) | selectorsOf(2, ofSecond) << 16;
    std::vector<Operand> sources = sourcesOf(decoder, ValueType::B32, 3);
    sources.push_back(decoder.constant(selectors, ValueType::B32));
    return emitSteps(decoder, sources, {{lanewiseHandler<simdVideo>(), ValueType::B32, packSettings(settings)}});
}

template <VideoOperation operation>
constexpr auto simdVideoRow = [](Decoder &decoder) { return decodeSimdVideo(decoder, operation); };

constexpr auto simdVideoRows = std::to_array<Opcode>({
    {"vadd2", simdVideoRow<VideoOperation::Add>},
    {"vadd4", simdVideoRow<VideoOperation::Add>},
    {"vsub2", simdVideoRow<VideoOperation::Subtract>},
    {"vsub4", simdVideoRow<VideoOperation::Subtract>},
    {"vavrg2", simdVideoRow<VideoOperation::Average>},
    {"vavrg4", simdVideoRow<VideoOperation::Average>},
    {"vabsdiff2", simdVideoRow<VideoOperation::Distance>},
    {"vabsdiff4", simdVideoRow<VideoOperation::Distance>},
    {"vmin2", simdVideoRow<VideoOperation::Min>},
    {"vmin4", simdVideoRow<VideoOperation::Min>},
    {"vmax2", simdVideoRow<VideoOperation::Max>},
    {"vmax4", simdVideoRow<VideoOperation::Max>},
    {"vset2", simdVideoRow<VideoOperation::Compare>},
    {"vset4", simdVideoRow<VideoOperation::Compare>},
});

} // namespace

OpcodeTable simdVideoOpcodes()
{
    return simdVideoRows;
}

} // namespace kernelpad::cpu
