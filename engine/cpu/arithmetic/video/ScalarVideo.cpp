// vadd, vsub, vabsdiff, vmin, vmax, vshl, vshr, vset and vmad.
//
// An sm_90 GPU has no such instructions: the assembler expands them, and its expansion departs from the manual in
// several corners. Each is marked "Unlike the manual", and follows the GPU.

#include "engine/cpu/arithmetic/Tables.h"
#include "engine/cpu/arithmetic/video/Video.h"

#include <algorithm>
#include <limits>

namespace kernelpad::cpu {
namespace {

struct WordPart {
    std::string_view selector;
    unsigned position;
    unsigned width;
};

constexpr auto wordParts = std::to_array<WordPart>(
    {{"", 0, 32}, {"b0", 0, 8}, {"b1", 8, 8}, {"b2", 16, 8}, {"b3", 24, 8}, {"h0", 0, 16}, {"h1", 16, 16}});

std::uint8_t takeWordPart(Decoder &decoder, std::size_t index)
{
    const auto *part = std::ranges::find(wordParts, decoder.takeSelector(index), &WordPart::selector);
    if (part == wordParts.end())
        return decoder.reject("expected a selector from .b0 to .b3, .h0 or .h1");
    return static_cast<std::uint8_t>(part - wordParts.begin());
}

std::int64_t partOfWord(std::uint32_t word, std::uint8_t part, bool isSigned)
{
    return bitField(word, wordParts[part].position, wordParts[part].width, isSigned);
}

enum class Secondary : std::uint8_t { Add, Min, Max, Merge };

struct ScalarVideoSettings {
    VideoOperation operation : 4;
    Outcomes outcomes : 4;
    VideoSigns signs;
    std::uint8_t firstPart : 3;
    std::uint8_t secondPart : 3;
    Secondary secondary : 2;
    std::uint8_t resultPart : 3;
    bool saturate : 1;
    bool wrap : 1;

    bool shifts() const { return operation == VideoOperation::ShiftLeft || operation == VideoOperation::ShiftRight; }
};

std::int64_t saturateVideoResult(std::int64_t value, const ScalarVideoSettings &settings)
{
    const bool isSigned = settings.signs.result;
    const unsigned width = wordParts[settings.resultPart].width;
    // Unlike the manual, a shift saturates to a word even when it is merged into a part of one, ...
    if (settings.shifts())
        return static_cast<std::int32_t>(saturatedTo(bitField(value, 0, 34, true), 32, isSigned));
    // ... a negative result saturates to a part's upper limit, ...
    if (width < 32)
        return saturatedTo(value < 0 ? std::numeric_limits<std::int64_t>::max() : value, width, isSigned);
    // ... and an unsigned word has no upper limit.
    return isSigned ? saturatedTo(value, 32, true) : std::max<std::int64_t>(value, 0);
}

std::int64_t applySecondary(std::int64_t value, std::uint32_t c, const ScalarVideoSettings &settings)
{
    if (settings.secondary == Secondary::Add)
        return static_cast<std::uint32_t>(value) + c;
    if (settings.secondary == Secondary::Merge) {
        const WordPart &part = wordParts[settings.resultPart];
        const std::uint32_t mask = ~0U >> (32 - part.width) << part.position;
        // Unlike the manual, .h1 takes the result's upper half.
        return (c & ~mask) | (value << (part.width == 8 ? part.position : 0) & mask);
    }
    // Unlike the manual, a sum loses its 33rd bit, and a negative result counts as a huge unsigned one.
    if (settings.operation == VideoOperation::Add || settings.operation == VideoOperation::Subtract)
        value = static_cast<std::int32_t>(value);
    const bool isBelow =
        settings.signs.result ? value < static_cast<std::int32_t>(c) : static_cast<std::uint64_t>(value) < c;
    return isBelow == (settings.secondary == Secondary::Min) ? value : c;
}

std::uint32_t scalarVideo(std::uint32_t first, std::uint32_t second, std::uint32_t c, Mode mode)
{
    const auto settings = unpackSettings<ScalarVideoSettings>(mode.bits);
    const std::int64_t a = partOfWord(first, settings.firstPart, settings.signs.first);
    std::int64_t b = partOfWord(second, settings.secondPart, settings.signs.second && !settings.shifts());
    if (settings.shifts())
        b = settings.wrap ? b % 32 : std::min<std::int64_t>(b, 32);
    const std::int64_t value = applyVideoOperation(settings.operation, settings.outcomes, a, b);
    return static_cast<std::uint32_t>(
        applySecondary(settings.saturate ? saturateVideoResult(value, settings) : value, c, settings));
}

bool decodeScalarVideo(Decoder &decoder, VideoOperation operation)
{
    const auto outcomes = operation == VideoOperation::Compare ? takeOutcomes(decoder) : Outcomes{};
    if (!outcomes)
        return false;
    const auto secondary = decoder.takeOneOf({"add", "min", "max"});
    const ScalarVideoSettings settings{
        .operation = operation,
        .outcomes = *outcomes,
        .signs = takeVideoSigns(decoder, operation),
        .firstPart = takeWordPart(decoder, 1),
        .secondPart = takeWordPart(decoder, 2),
        .secondary = secondary ? static_cast<Secondary>(*secondary) : Secondary::Merge,
        .resultPart = takeWordPart(decoder, 0),
        .saturate = decoder.take("sat"),
        .wrap = decoder.takeOneOf({"clamp", "wrap"}) == 1U,
    };
    std::vector<Operand> sources = sourcesOf(decoder, ValueType::B32, secondary || settings.resultPart ? 3 : 2);
    if (sources.size() == 2)
        sources.push_back(decoder.constant(0, ValueType::B32));
    return emitSteps(decoder, sources, {{lanewiseHandler<scalarVideo>(), ValueType::B32, packSettings(settings)}});
}

struct VideoProductSettings {
    VideoSigns signs;
    std::uint8_t firstPart : 3;
    std::uint8_t secondPart : 3;
    std::uint8_t shift : 4;
    bool plusOne : 1;
    bool negateProduct : 1;
    bool negateAddend : 1;
    bool saturate : 1;
};

std::uint32_t videoProduct(std::uint32_t first, std::uint32_t second, std::int32_t addend, Mode mode)
{
    const auto settings = unpackSettings<VideoProductSettings>(mode.bits);
    // Unlike the manual, whole words count as signed, whatever their type.
    const auto a = static_cast<std::int32_t>(partOfWord(first, settings.firstPart, settings.signs.first));
    const auto b = static_cast<std::int32_t>(partOfWord(second, settings.secondPart, settings.signs.second));
    const std::int64_t sum = std::int64_t{a} * b * (settings.negateProduct ? -1 : 1)
        + std::int64_t{addend} * (settings.negateAddend ? -1 : 1) + settings.plusOne;
    const bool isSigned =
        settings.signs.first || settings.signs.second || settings.negateProduct || settings.negateAddend;
    const std::int64_t scaled = bitField(sum, settings.shift, 64 - settings.shift, isSigned);
    return static_cast<std::uint32_t>(settings.saturate ? saturatedTo(scaled, 32, isSigned) : scaled);
}

bool decodeVideoProduct(Decoder &decoder)
{
    const VideoProductSettings settings{
        .signs = takeVideoSigns(decoder, VideoOperation::Add),
        .firstPart = takeWordPart(decoder, 1),
        .secondPart = takeWordPart(decoder, 2),
        .shift = static_cast<std::uint8_t>(decoder.take("shr7")        ? 7
                                               : decoder.take("shr15") ? 15
                                                                       : 0),
        .plusOne = decoder.take("po"),
        .negateProduct = decoder.takeMinus(1) != decoder.takeMinus(2),
        .negateAddend = decoder.takeMinus(3),
        .saturate = decoder.take("sat"),
    };
    return lanewise<videoProduct>(decoder, packSettings(settings));
}

template <VideoOperation operation>
constexpr auto scalarVideoRow = [](Decoder &decoder) { return decodeScalarVideo(decoder, operation); };

constexpr auto scalarVideoRows = std::to_array<Opcode>({
    {"vadd", scalarVideoRow<VideoOperation::Add>},
    {"vsub", scalarVideoRow<VideoOperation::Subtract>},
    {"vabsdiff", scalarVideoRow<VideoOperation::Distance>},
    {"vmin", scalarVideoRow<VideoOperation::Min>},
    {"vmax", scalarVideoRow<VideoOperation::Max>},
    {"vshl", scalarVideoRow<VideoOperation::ShiftLeft>},
    {"vshr", scalarVideoRow<VideoOperation::ShiftRight>},
    {"vset", scalarVideoRow<VideoOperation::Compare>},
    {"vmad", decodeVideoProduct},
});

} // namespace

OpcodeTable scalarVideoOpcodes()
{
    return scalarVideoRows;
}

} // namespace kernelpad::cpu
