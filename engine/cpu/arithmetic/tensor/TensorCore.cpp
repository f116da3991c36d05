#include "engine/cpu/arithmetic/tensor/TensorCore.h"

#include "engine/cpu/arithmetic/FloatControl.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kernelpad::cpu {
namespace {

constexpr unsigned maxFloatFactorElements = 32 * 16;
constexpr std::int32_t exponentOfZero = -1000; // so low that it never sets the alignment

FloatFormat formatOf(MatrixElement element)
{
    switch (element) {
    case MatrixElement::F16: return halfFormat;
    case MatrixElement::BF16: return bfloat16Format;
    case MatrixElement::E4M3: return e4m3Format;
    case MatrixElement::E5M2: return e5m2Format;
    default: return floatFormat;
    }
}

float valueOf(MatrixElement element, std::uint64_t bits)
{
    switch (element) {
    case MatrixElement::F16: return halfToFloat(static_cast<std::uint16_t>(bits));
    case MatrixElement::TF32:
        return std::bit_cast<float>(static_cast<std::uint32_t>(bits >> tf32Padding << tf32Padding));
    case MatrixElement::F32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    default: return static_cast<float>(decodeFloat(formatOf(element), bits));
    }
}

// What the exponent field of `format` holds for the value, without its bias.
std::int32_t exponentIn(FloatFormat format, float value)
{
    const auto field = static_cast<std::int32_t>(std::bit_cast<std::uint32_t>(value) >> 23 & 0xff);
    return value == 0 ? exponentOfZero : std::max(field - floatFormat.bias(), 1 - format.bias());
}

struct FloatFactor {
    std::array<double, maxFloatFactorElements> values;
    std::array<std::int32_t, maxFloatFactorElements> exponents;

    FloatFactor(MatrixElement element, std::span<const std::uint64_t> bits)
    {
        const bool isFp8 = bitsOf(element) == 8;
        const FloatFormat format = isFp8 ? halfFormat : formatOf(element);
        for (std::size_t index = 0; index < bits.size(); ++index) {
            // fp8 becomes two products of halves: one of each register's lower pair, and one of its upper pair.
            const std::size_t from = isFp8 ? sourceOfFp8(index) : index;
            const float value = valueOf(element, bits[from]);
            values[index] = value;
            exponents[index] = exponentIn(format, value);
        }
    }

    // In each 16 elements, puts the lower pairs before the upper pairs.
    static std::size_t sourceOfFp8(std::size_t index)
    {
        return index / 16 * 16 + index % 8 / 2 * 4 + index / 8 % 2 * 2 + index % 2;
    }
};

// A tensor core adds up to 16 exact products and the addend at once. It aligns them to the largest exponent, cutting
// each off 25 bits below, and then truncates the sum to a float or rounds it to a half.
class FusedSum {
public:
    static constexpr unsigned group = 4;

    FusedSum(const FloatFactor &a, const FloatFactor &b, MatrixElement result)
        : m_a(a)
        , m_b(b)
        , m_isHalf(result == MatrixElement::F16)
    {
    }

    // Takes `count` products; after every eight it skips `gap`.
    float operator()(unsigned fromA, unsigned fromB, unsigned count, unsigned gap, float addend) const
    {
        const auto eachProduct = [&](auto visit) {
            for (unsigned start = 0; start < count; start += group) {
                const unsigned offset = start + start / 8 * gap;
                for (std::size_t index = 0; index < group; ++index)
                    visit(index, std::size_t{fromA + offset} + index, std::size_t{fromB + offset} + index);
            }
        };
        std::array<std::int32_t, group> largest{};
        largest.fill(std::max(exponentIn(m_isHalf ? halfFormat : floatFormat, addend), m_isHalf ? -21 : -133));
        eachProduct([&](std::size_t index, std::size_t inA, std::size_t inB) {
            largest[index] = std::max(largest[index], m_a.exponents[inA] + m_b.exponents[inB]);
        });
        const std::int32_t lastPlace = std::ranges::max(largest) - 25;
        const double scale = twoToThe(-lastPlace);
        std::array<double, group> sums{std::trunc(addend * scale)};
        eachProduct([&](std::size_t index, std::size_t inA, std::size_t inB) {
            sums[index] += std::trunc(m_a.values[inA] * m_b.values[inB] * scale);
        });
        const float result = narrowed((sums[0] + sums[1] + sums[2] + sums[3]) * twoToThe(lastPlace));
        return result == 0 ? 0 : result;
    }

private:
    static double twoToThe(std::int32_t exponent)
    {
        return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + doubleFormat.bias()) << 52);
    }

    float narrowed(double sum) const
    {
        if (m_isHalf)
            return halfToFloat(static_cast<std::uint16_t>(encodeFloat(halfFormat, sum)));
        const auto nearest = static_cast<float>(sum);
        const bool isBeyond = std::abs(nearest) > std::abs(sum) && std::abs(sum) < 0x1p128;
        return std::bit_cast<float>(std::bit_cast<std::uint32_t>(nearest) - isBeyond);
    }

    const FloatFactor &m_a;
    const FloatFactor &m_b;
    bool m_isHalf;
};

// Calls `sumOf(start in a, start in b, bits of C)` for the bits of each element of D.
template <class Sum>
void forEachSum(MatrixShape shape, ProductOperands &operands, Sum sumOf)
{
    for (unsigned row = 0; row < shape.m; ++row) {
        for (unsigned column = 0; column < shape.n; ++column) {
            std::uint64_t &sum = operands.sums[row * shape.n + column];
            sum = sumOf(row * shape.k, column * shape.k, sum);
        }
    }
}

std::uint64_t bitsOfSum(MatrixElement element, float value)
{
    return element == MatrixElement::F16 ? floatToHalf(value) : std::bit_cast<std::uint32_t>(withDeviceNan(value));
}

void multiplyFloats(const ProductSettings &settings, MatrixShape shape, ProductOperands &operands)
{
    const FloatFactor a(settings.a, std::span(operands.a).first(shape.m * shape.k));
    const FloatFactor b(settings.b, std::span(operands.b).first(shape.n * shape.k));
    const FusedSum fused(a, b, settings.c == settings.d ? settings.d : MatrixElement::F32);
    forEachSum(shape, operands, [&](unsigned inA, unsigned inB, std::uint64_t c) {
        float sum = valueOf(settings.c, c);
        if (bitsOf(settings.a) == 8) {
            sum += fused(inA + 8, inB + 8, shape.k / 2, 8, fused(inA, inB, shape.k / 2, 8, 0));
        } else {
            const unsigned atOnce = settings.isWmma && settings.a == MatrixElement::TF32 ? 4 : shape.k;
            for (unsigned start = 0; start < shape.k; start += atOnce)
                sum = fused(inA + start, inB + start, atOnce, 0, sum);
        }
        return bitsOfSum(settings.d, sum);
    });
}

[[KP_WIDE, gnu::flatten]] void multiplyFloatsWide(const ProductSettings &settings, MatrixShape shape,
                                                  ProductOperands &operands)
{
    multiplyFloats(settings, shape, operands);
}

// m8n8k4 on halves is no longer in the hardware, and the assembler writes it out in floats.
void multiplyHalvesAsFloats(const ProductSettings &settings, MatrixShape shape, ProductOperands &operands)
{
    forEachSum(shape, operands, [&](unsigned inA, unsigned inB, std::uint64_t c) {
        const auto product = [&](unsigned index) {
            return valueOf(settings.a, operands.a[inA + index]) * valueOf(settings.b, operands.b[inB + index]);
        };
        const float addend = valueOf(settings.c, c);
        if (settings.d != MatrixElement::F16)
            return bitsOfSum(settings.d, 0.0F + product(0) + product(1) + product(2) + product(3) + addend);
        return bitsOfSum(settings.d, addend + (product(0) + product(1)) + (product(2) + product(3)));
    });
}

void multiplyDoubles(const ProductSettings &settings, MatrixShape shape, ProductOperands &operands)
{
    setFloatControl(floatControl(settings.rounding, false));
    forEachSum(shape, operands, [&](unsigned inA, unsigned inB, std::uint64_t c) {
        auto sum = std::bit_cast<double>(c);
        for (unsigned index = 0; index < shape.k; ++index)
            sum = std::fma(fromCell<double>(operands.a[inA + index]), fromCell<double>(operands.b[inB + index]), sum);
        return toCell(sum);
    });
    setFloatControl(ordinaryFloatControl);
}

void multiplyIntegers(const ProductSettings &settings, MatrixShape shape, ProductOperands &operands)
{
    const unsigned width = bitsOf(settings.a);
    const auto isSigned = [](MatrixElement element) {
        return element == MatrixElement::S8 || element == MatrixElement::S4;
    };
    forEachSum(shape, operands, [&](unsigned inA, unsigned inB, std::uint64_t c) {
        std::int64_t sum = static_cast<std::int32_t>(c);
        for (unsigned index = 0; index < shape.k; ++index) {
            const std::int64_t a = bitField(operands.a[inA + index], 0, width, isSigned(settings.a));
            const std::int64_t b = bitField(operands.b[inB + index], 0, width, isSigned(settings.b));
            sum += settings.countDifferences ? a ^ b : a * b;
        }
        return static_cast<std::uint32_t>(settings.saturate ? saturatedTo(sum, 32, true) : sum);
    });
}

} // namespace

void multiplyAndAccumulate(const ProductSettings &settings, ProductOperands &operands)
{
    const MatrixShape shape = matrixShape(settings.shape);
    if (settings.d == MatrixElement::S32)
        multiplyIntegers(settings, shape, operands);
    else if (settings.d == MatrixElement::F64)
        multiplyDoubles(settings, shape, operands);
    else if (settings.a == MatrixElement::F16 && shape.k == 4)
        multiplyHalvesAsFloats(settings, shape, operands);
    else
        (hasWideVectors() ? multiplyFloatsWide : multiplyFloats)(settings, shape, operands);
}

} // namespace kernelpad::cpu
