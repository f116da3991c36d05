// Integer operations whose results are uniform or affine, and so need only each run's first lane; and predicates.

#include "engine/cpu/native/emit/Emitter.h"

#include "engine/cpu/decode/InstructionSet.h"

#include <bit>

namespace kernelpad::cpu::native {

bool Emitter::emitScalar()
{
    const LaneForm form = info(result()).form;
    const Operation operation = step().operation();
    const bool copies = operation == Operation::Move || operation == Operation::Select;
    const bool hasOnlyVectorCode = operation >= Operation::CountOnes && operation <= Operation::PermuteBytes;
    if (form.isVarying() || hasOnlyVectorCode || (copies && info(result()).isMadeAsVector))
        return false;
    if (form.stride != 0 && (operation == Operation::Extend || operation == Operation::MultiplyWide)) {
        const Label &wraps = detourTo(interpretFromHere);
        const Value affine = source(info(source(0)).form.stride != 0 ? 0 : 1);
        for (unsigned lane = 0; lane < m_lanes; lane += form.runLength)
            jumpIfRunWraps(rax, affine, lane, runLengthOf(form), isSignedInteger(step().meaning.type), wraps);
    }
    for (unsigned lane = 0; lane < m_lanes; lane += form.runLength) {
        unpin();
        const bool isInPlace = operation == Operation::Add && source(0) == result(); // as in a loop's counter
        const Reg64 to = isInPlace ? scalarToChange(result(), lane) : freshScalar();
        emitScalarRun(lane, to);
        setScalar(result(), lane, to);
    }
    return true;
}

void Emitter::jumpIfRunWraps(const Reg64 &last, Value value, unsigned lane, unsigned length, bool isSigned,
                             const Label &label)
{
    const std::int64_t span = info(value).form.stride * (length - 1);
    copyScalar(last, value, lane);
    const auto distance = static_cast<std::uint32_t>(std::abs(span));
    span < 0 ? sub(sized(last, isWide(value)), distance) : add(sized(last, isWide(value)), distance);
    isSigned ? jo(label) : jc(label);
}

void Emitter::emitScalarRun(unsigned lane, const Reg64 &to)
{
    using enum Operation;
    const Operation operation = step().operation();
    const bool isSigned = isSignedInteger(step().meaning.type);
    const bool wide = isWide(result());
    const Reg own = sized(to, wide);
    const auto operand = [&](std::size_t index) { return sized(scalar(source(index), lane, rax), wide); };
    const auto extend = [&](const Reg64 &into, std::size_t index) {
        const Reg32 narrow = scalar(source(index), lane, into).cvt32();
        isSigned ? movsxd(into, narrow) : mov(into.cvt32(), narrow);
    };
    switch (operation) {
    case BlockIndex: return mov(own, ptr[rbx + offsetof(SharedState, blockIndex) + 4 * step().instruction->offset]);
    case LocalAddress:
        mov(to.cvt32(), warpField(offsetof(WarpState, localOrigin)));
        return add(to, static_cast<std::uint32_t>(addresses::startOfLocal(0) + step().instruction->offset));
    case Extend: return extend(to, 0);
    case Truncate: return mov(own, operand(0));
    case MultiplyWide:
    case MultiplyHigh:
        if (isWide(source(0))) {
            copyScalar(rax, source(0), lane);
            const Reg64 factor = scalar(source(1), lane, rcx);
            isSigned ? imul(factor) : mul(factor);
            return mov(to, rdx);
        }
        extend(to, 0);
        if (const std::uint64_t factor = info(source(1)).constant.value_or(~0U); factor < 1U << 31) {
            std::has_single_bit(factor) ? shl(to, std::countr_zero(factor)) : imul(to, to, static_cast<int>(factor));
        } else {
            extend(rax, 1);
            imul(to, rax);
        }
        return operation == MultiplyHigh ? shr(to, 32) : void();
    case Select: return emitScalarSelection(lane, to);
    case ShiftLeft:
    case ShiftRight: return emitScalarShift(lane, to);
    case Divide:
    case Remainder: return emitScalarDivision(lane, to);
    case Add:
        if (const auto term = info(source(1)).constant; term && (!wide || *term + (1U << 31) <= ~0U)) {
            const auto distance = static_cast<std::size_t>(static_cast<std::int32_t>(*term));
            return lea(own, ptr[scalar(source(0), lane, to) + distance]);
        }
        break;
    default: break;
    }

    copyScalar(to, source(0), lane);
    switch (operation) {
    case Add: return withScalar(source(1), lane, rax, [&](const auto &right) { add(own, right); });
    case Subtract: return withScalar(source(1), lane, rax, [&](const auto &right) { sub(own, right); });
    case Negate: return neg(own);
    case Multiply: return imul(own, operand(1));
    case MultiplyAdd: imul(own, operand(1)); return add(own, operand(2));
    case And: return withScalar(source(1), lane, rax, [&](const auto &right) { and_(own, right); });
    case Or: return withScalar(source(1), lane, rax, [&](const auto &right) { or_(own, right); });
    case Xor: return withScalar(source(1), lane, rax, [&](const auto &right) { xor_(own, right); });
    case Not: return not_(own);
    case Absolute: neg(own); return cmovs(own, operand(0));
    case Minimum:
    case Maximum: {
        const Reg other = operand(1);
        operation == Minimum ? cmp(other, own) : cmp(own, other);
        return moveIf(isSigned ? Flag::Less : Flag::Below, own, other);
    }
    case ExtractField: {
        const auto field = std::bit_cast<BitField>(step().instruction->mode);
        shl(to, 64 - field.bits - field.first);
        field.isSigned ? sar(to, 64 - field.bits) : shr(to, 64 - field.bits);
        return mov(own, own);
    }
    case InsertField: {
        const auto field = std::bit_cast<BitField>(step().instruction->mode);
        copyScalar(rax, source(1), lane);
        shl(rax, field.first);
        mov(rcx, field.mask() << field.first);
        and_(rax, rcx);
        andn(to, rcx, to);
        return or_(to, rax);
    }
    default: return;
    }
}

void Emitter::emitScalarSelection(unsigned lane, const Reg64 &to)
{
    Flag flag = Flag::NotZero;
    if (step().comparison)
        flag = compareScalars(*step().comparison, source(2), source(3), lane);
    else
        test(scalar(source(2), 0, rax).cvt32(), 1U << lane);
    copyScalar(to, source(1), lane);
    moveIf(flag, to, scalar(source(0), lane, rax));
}

// A shift by the width or more leaves only the sign, or nothing.
void Emitter::emitScalarShift(unsigned lane, const Reg64 &to)
{
    const bool wide = isWide(result());
    const bool isLeft = step().operation() == Operation::ShiftLeft;
    const bool keepsSign = !isLeft && isSignedInteger(step().meaning.type);
    const std::uint32_t most = wide ? 63 : 31;
    const Reg own = sized(to, wide);
    copyScalar(to, source(0), lane);
    if (const auto constant = info(source(1)).constant; constant && *constant <= most) {
        const auto places = static_cast<int>(*constant);
        return isLeft ? shl(own, places) : keepsSign ? sar(own, places) : shr(own, places);
    }
    copyScalar(rcx, source(1), lane);
    mov(eax, keepsSign ? most : 0);
    cmp(ecx, most);
    keepsSign ? cmova(ecx, eax) : cmova(to, rax);
    isLeft ? shl(own, cl) : keepsSign ? sar(own, cl) : shr(own, cl);
}

// By zero both give all ones. The lowest integer by -1 would trap.
void Emitter::emitScalarDivision(unsigned lane, const Reg64 &to)
{
    const bool isQuotient = step().operation() == Operation::Divide;
    const bool wide = isWide(result());
    const Reg own = sized(to, wide);
    const Reg divisor = sized(rcx, wide);
    Label done;
    copyScalar(rax, source(0), lane);
    copyScalar(rcx, source(1), lane);
    mov(to, wide ? ~std::uint64_t{0} : ~0U);
    test(divisor, divisor);
    jz(done);
    if (isSignedInteger(step().meaning.type)) {
        isQuotient ? imul(own, sized(rax, wide)) : xor_(own, own);
        cmp(divisor, -1);
        je(done);
        wide ? cqo() : cdq();
        idiv(divisor);
    } else {
        xor_(edx, edx);
        div(divisor);
    }
    mov(own, sized(isQuotient ? rax : rdx, wide));
    L(done);
}

void Emitter::emitPredicateLogic()
{
    const Reg64 to = freshScalar();
    const Operation operation = step().operation();
    copyScalar(to, source(0), 0);
    if (operation == Operation::Move)
        return definePredicateInMode(to);
    const Reg32 other = scalar(source(1), 0, rax).cvt32();
    operation == Operation::And      ? and_(to.cvt32(), other)
        : operation == Operation::Or ? or_(to.cvt32(), other)
                                     : xor_(to.cvt32(), other);
    definePredicate(result(), to);
}

} // namespace kernelpad::cpu::native
