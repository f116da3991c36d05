// Floating-point arithmetic. Each operation gives the bits of the handler that has its Meaning.

#include "engine/cpu/native/emit/Emitter.h"

#include "engine/cpu/arithmetic/FloatControl.h"

#include <bit>

namespace kernelpad::cpu::native {

// expf() does, and AVX-512 can without the control register.
bool Emitter::fusesDownward() const
{
    return isAvx512() && step().operation() == Operation::MultiplyAdd && step().meaning.isControlled
        && !isWide(result()) && step().instruction->mode == floatControl(Rounding::Down, false);
}

void Emitter::emitFloats()
{
    const bool changesControl =
        step().meaning.isControlled && step().instruction->mode != ordinaryFloatControl && !fusesDownward();
    if (changesControl)
        vldmxcsr(repeated(false, step().instruction->mode));
    eachVector(result(), [this](unsigned lane, const Ymm &to) {
        emitFloatVector(lane, to);
        if (step().meaning.hasOneNan && info(result()).isRow())
            replaceNan(to, to, false);
        else if (step().meaning.hasOneNan)
            ifAnyNan(false, to, to, [this, to] { replaceNan(to, to, false); });
    });
    if (changesControl)
        vldmxcsr(repeated(false, ordinaryFloatControl));
}

// Where `original` is a NaN, `to` gets a float's only NaN, or that double made quiet.
void Emitter::replaceNan(const Ymm &to, const Ymm &original, bool isDouble)
{
    compareFloats(isDouble, Unordered, original, original);
    if (!isDouble)
        return choose(false, to, to, repeated(false, 0x7fffffff));
    orBits(vec13, original, repeated(true, std::uint64_t{1} << 51));
    choose(true, to, to, vec13);
}

// A branch, so that what comes next does not wait for the test.
void Emitter::ifAnyNan(bool isDouble, const Ymm &first, const Ymm &second, const std::function<void()> &work)
{
    if (!info(result()).isRow()) {
        compareFirstCells(isDouble, first, second);
        return asideAndBack([this](const Label &rare) { jp(rare); }, work);
    }
    compareFloats(isDouble, Unordered, first, second);
    testCondition(isDouble);
    asideAndBack([this](const Label &rare) { jnz(rare); }, work);
}

void Emitter::combineFloats(Operation operation, const Ymm &to, const Ymm &left, const Xbyak::Operand &right)
{
    const bool isDouble = isWide(result());
    switch (operation) {
    case Operation::Add: return isDouble ? vaddpd(to, left, right) : vaddps(to, left, right);
    case Operation::Subtract: return isDouble ? vsubpd(to, left, right) : vsubps(to, left, right);
    case Operation::Multiply: return isDouble ? vmulpd(to, left, right) : vmulps(to, left, right);
    case Operation::MultiplyAdd: return isDouble ? vfmadd231pd(to, left, right) : vfmadd231ps(to, left, right);
    case Operation::Minimum: return isDouble ? vminpd(to, left, right) : vminps(to, left, right);
    case Operation::Maximum: return isDouble ? vmaxpd(to, left, right) : vmaxps(to, left, right);
    default: return isDouble ? vdivpd(to, left, right) : vdivps(to, left, right);
    }
}

void Emitter::emitFloatVector(unsigned lane, const Ymm &to)
{
    using enum Operation;
    const Operation operation = step().operation();
    const bool isDouble = isWide(result());
    const auto operand = [&](std::size_t index) -> const Xbyak::Operand & {
        return vectorOrMemory(source(index), lane, vec15);
    };
    const std::uint64_t sign = std::uint64_t{1} << (isDouble ? 63 : 31);
    const auto one = [&] { return repeated(isDouble, isDouble ? toCell(1.0) : toCell(1.0F)); };
    switch (operation) {
    case MultiplyAdd: {
        copyVector(to, source(2), lane);
        const Ymm left = vector(source(0), lane, vec14);
        if (fusesDownward())
            return vfmadd231ps(to, left, vector(source(1), lane, vec15) | T_rd_sae);
        return combineFloats(operation, to, left, operand(1));
    }
    case SquareRoot: return isDouble ? vsqrtpd(to, operand(0)) : vsqrtps(to, operand(0));
    case Reciprocal: vmovups(to, one()); return combineFloats(Divide, to, to, operand(0));
    case ReciprocalRoot:
        vsqrtps(vec15, operand(0));
        vmovups(to, one());
        return vdivps(to, to, vec15);
    case Absolute:
    case Negate: {
        const Ymm value = vector(source(0), lane, vec15);
        operation == Absolute ? vandps(to, value, repeated(isDouble, ~sign))
                              : vxorps(to, value, repeated(isDouble, sign));
        return replaceNan(to, value, isDouble);
    }
    case Minimum:
    case Maximum: return chooseExtreme(lane, to);
    case Exp2: return raiseTwo(lane, to);
    case Saturate: vmaxps(to, vector(source(0), lane, to), repeated(false, 0)); return vminps(to, to, one());
    case CopySign:
        vandps(vec14, vector(source(0), lane, vec14), repeated(isDouble, sign));
        vandps(to, vector(source(1), lane, to), repeated(isDouble, ~sign));
        return vorps(to, to, vec14);
    case ToHalf: return convertToHalves(lane, to);
    case ToFloat: return convertToFloats(lane, to);
    case ToDouble: return convertToDoubles(lane, to);
    case ToSigned:
    case ToUnsigned: return convertToIntegers(lane, to);
    case RoundToNearest:
    case RoundDown:
    case RoundUp:
    case RoundToZero: {
        const std::uint8_t mode = std::to_underlying(operation) - std::to_underlying(RoundToNearest);
        return roundCells(isDouble, to, operand(0), mode);
    }
    default: {
        const Ymm left = vector(source(0), lane, to);
        return combineFloats(operation, to, left, operand(1));
    }
    }
}

// As approximateExp2() does. Changing the control register is slow, so a result that .ftz flushes is found from x.
void Emitter::raiseTwo(unsigned lane, const Ymm &to)
{
    const auto number = [&](float value) { return repeated(false, toCell(value)); };
    const bool flushes = step().instruction->mode != ordinaryFloatControl;
    const Address lowest = number(flushes ? -126 : -160);
    vmaxps(vec14, vector(source(0), lane, vec15), lowest);
    vminps(vec14, vec14, number(160));
    roundCells(false, vec13, vec14, 0);
    vsubps(vec14, vec14, vec13);
    const std::array coefficients = exp2Coefficients();
    vmovups(to, number(coefficients.back()));
    for (std::size_t power = coefficients.size() - 1; power-- > 0;) {
        vmulps(to, to, vec14);
        vaddps(to, to, number(coefficients[power]));
    }
    vcvttps2dq(vec13, vec13);
    vpsrad(vec14, vec13, 1);
    vpsubd(vec13, vec13, vec14);
    for (const Ymm &factor : {vec14, vec13}) {
        vpslld(factor, factor, 23);
        vpaddd(factor, factor, number(1));
        vmulps(to, to, factor);
    }
    const Ymm exponent = vector(source(0), lane, vec15);
    if (flushes) {
        compareFloats(false, AtLeast, exponent, lowest);
        clearUnlessHolds(to);
    }
    replaceNan(to, exponent, false);
}

// x86 gives the second operand for a NaN or for two zeros.
void Emitter::chooseExtreme(unsigned lane, const Ymm &to)
{
    const Operation operation = step().operation();
    const bool isDouble = isWide(result());
    const Ymm first = vector(source(0), lane, vec13);
    const Ymm second = vector(source(1), lane, vec15);
    combineFloats(operation, to, first, second);
    combineFloats(operation, vec14, second, first);
    operation == Operation::Minimum ? orBits(to, to, vec14) : andBits(to, to, vec14);
    ifAnyNan(isDouble, first, second, [=, this] {
        compareFloats(isDouble, Unordered, second, second);
        choose(isDouble, to, to, first);
        compareFloats(isDouble, Unordered, first, first);
        choose(isDouble, to, to, second);
        replaceNan(to, to, isDouble);
    });
}

} // namespace kernelpad::cpu::native
