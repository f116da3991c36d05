#include "engine/cpu/instructions/Opcodes.h"
#include "engine/cpu/instructions/Shapes.h"

#include <cmath>

// Single and double precision, rounded to nearest with subnormals kept, which is what the host does too.
namespace kernelpad::cpu {
namespace {

// A GPU has one NaN in single precision. In double precision it passes an operand's on, as the host does.
template <class T>
[[gnu::always_inline]] inline T asOnGpu(T result)
{
    if constexpr (sizeof(T) == 4)
        return result != result ? std::bit_cast<float>(0x7fffffff) : result;
    else
        return result;
}

template <class T>
[[gnu::always_inline]] inline T nanOr(T operand, T otherwise)
{
    if constexpr (sizeof(T) == 4)
        return operand != operand ? std::bit_cast<float>(0x7fffffff) : otherwise;
    else
        return operand != operand ? fromCell<T>(toCell(operand) | std::uint64_t{1} << 51) : otherwise;
}

// clang-format off
struct FloatSum { template <class T> static T of(T a, T b) { return asOnGpu(a + b); } };
struct FloatDifference { template <class T> static T of(T a, T b) { return asOnGpu(a - b); } };
struct FloatProduct { template <class T> static T of(T a, T b) { return asOnGpu(a * b); } };
struct FloatFused { template <class T> static T of(T a, T b, T c) { return asOnGpu(std::fma(a, b, c)); } };
struct FloatQuotient { template <class T> static T of(T a, T b) { return asOnGpu(a / b); } };
struct FloatReciprocal { template <class T> static T of(T a) { return asOnGpu(1 / a); } };
struct FloatRoot { template <class T> static T of(T a) { return asOnGpu(std::sqrt(a)); } };
struct FloatMagnitude { template <class T> static T of(T a) { return nanOr(a, std::abs(a)); } };
struct FloatNegation { template <class T> static T of(T a) { return nanOr(a, -a); } };
// clang-format on

// A NaN loses to a number, and -0 is less than +0.
template <bool isMaximum>
struct FloatExtreme {
    template <class T>
    static T of(T a, T b)
    {
        const T ofEquals = fromCell<T>(isMaximum ? toCell(a) & toCell(b) : toCell(a) | toCell(b));
        const T ofNumbers = a == b ? ofEquals : (isMaximum ? b > a : b < a) ? b : a;
        return a != a ? nanOr(b, b) : ofNumbers;
    }
};

enum class Rounds : std::uint8_t { Never, MayName, MustName };

template <class Operation, Rounds rounds>
bool decodeFloating(Decoder &decoder)
{
    if (rounds != Rounds::Never && !decoder.take("rn") && rounds == Rounds::MustName)
        return false;
    if (decoder.take("f32"))
        return vectorised<Operation::template of<float>>(decoder);
    return decoder.take("f64") && vectorised<Operation::template of<double>>(decoder);
}

constexpr auto floatRows = std::to_array<Opcode>({
    {"add", decodeFloating<FloatSum, Rounds::MayName>},
    {"sub", decodeFloating<FloatDifference, Rounds::MayName>},
    {"mul", decodeFloating<FloatProduct, Rounds::MayName>},
    {"fma", decodeFloating<FloatFused, Rounds::MustName>},
    {"mad", decodeFloating<FloatFused, Rounds::MustName>},
    {"div", decodeFloating<FloatQuotient, Rounds::MustName>},
    {"rcp", decodeFloating<FloatReciprocal, Rounds::MustName>},
    {"sqrt", decodeFloating<FloatRoot, Rounds::MustName>},
    {"abs", decodeFloating<FloatMagnitude, Rounds::Never>},
    {"neg", decodeFloating<FloatNegation, Rounds::Never>},
    {"min", decodeFloating<FloatExtreme<false>, Rounds::Never>},
    {"max", decodeFloating<FloatExtreme<true>, Rounds::Never>},
});

} // namespace

OpcodeTable floatOpcodes()
{
    return floatRows;
}

} // namespace kernelpad::cpu
