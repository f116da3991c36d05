// Shuffles of a whole warp, whose width is a constant.

#include "engine/cpu/native/emit/Emitter.h"

#include <utility>

namespace kernelpad::cpu::native {

bool Emitter::emitShuffle()
{
    if (!isShuffle(step().operation()) || m_lanes != warpSize)
        return false;
    const auto bounds = info(source(3)).constant;
    if (info(source(0)).constant != allLanes || !bounds || result() == source(1))
        return false;
    if (!m_segment->isWhole) {
        cmp(r15d, allLanes);
        jne(detourTo(callHandler));
    }
    const auto shuffle =
        static_cast<Shuffle>(std::to_underlying(step().operation()) - std::to_underlying(Operation::ShuffleUp));
    const Reg64 inRange = freshScalar();
    if (info(source(2)).constant)
        shuffleByConstant(shuffle, static_cast<std::uint32_t>(*bounds), inRange);
    else
        shuffleByRegister(shuffle, static_cast<std::uint32_t>(*bounds), inRange);
    definePredicate(step().results[1], inRange);
    return true;
}

void Emitter::shuffleByConstant(Shuffle shuffle, std::uint32_t bounds, const Reg64 &inRange)
{
    const auto distance = static_cast<std::uint32_t>(*info(source(2)).constant);
    const unsigned cells = cellsInVector(false);
    LaneMask flags = 0;
    eachVector(result(), [&](unsigned first, const Ymm &to) {
        Words places(cells);
        std::array<std::uint32_t, 4> takers{}; // of each vector of the source
        bool isInOrder = true;
        for (unsigned cell = 0; cell < cells; ++cell) {
            const ShuffleSource from = shuffleSource(shuffle, first + cell, distance, bounds);
            flags |= LaneMask{from.isInRange} << (first + cell);
            places[cell] = from.lane % cells;
            isInOrder &= places[cell] == cell;
            takers[from.lane / cells] |= 1U << cell;
        }
        if (!isInOrder)
            vmovups(vec13, pooled(places));
        bool isFirst = true;
        for (unsigned part = 0; part < takers.size(); ++part) {
            if (takers[part] == 0)
                continue;
            const Ymm into = std::exchange(isFirst, false) ? to : vec14;
            isInOrder ? copyVector(into, source(1), cells * part)
                      : vpermd(into, vec13, vectorOrMemory(source(1), cells * part, vec15));
            if (into != to)
                takeCells(to, into, takers[part]);
        }
    });
    mov(inRange.cvt32(), flags);
}

// shuffleSource() on vectors.
void Emitter::shuffleByRegister(Shuffle shuffle, std::uint32_t bounds, const Reg64 &inRange)
{
    const std::uint32_t segment = bounds >> 8 & 31;
    xor_(inRange.cvt32(), inRange.cvt32());
    eachVector(result(), [&](unsigned first, const Ymm &to) {
        const Address own = ramp(false, first, 1);
        andBits(vec13, vector(source(2), first, vec13),
                repeated(false, shuffle == Shuffle::Index ? 31 & ~segment : 31));
        vmovups(vec15, own);
        andBits(vec14, vec15, repeated(false, segment));
        switch (shuffle) {
        case Shuffle::Up: vpsubd(vec13, vec15, vec13); break;
        case Shuffle::Down: vpaddd(vec13, vec15, vec13); break;
        case Shuffle::Butterfly: xorBits(vec13, vec15, vec13); break;
        case Shuffle::Index: orBits(vec13, vec14, vec13); break;
        }
        orBits(vec14, vec14, repeated(false, bounds % warpSize & ~segment));
        shuffle == Shuffle::Up ? compareLess(false, true, vec13, vec14) : compareLess(false, true, vec14, vec13);
        choose(false, vec13, vec13, vec15);
        conditionBits(false, eax);
        shl(eax, static_cast<int>(first));
        or_(inRange.cvt32(), eax);

        vpermd(to, vec13, vectorOrMemory(source(1), 0, vec15));
        for (unsigned part = cellsInVector(false); part < warpSize; part += cellsInVector(false)) {
            vpermd(vec15, vec13, vectorOrMemory(source(1), part, vec15));
            vmovups(vec14, repeated(false, part - 1));
            compareLess(false, true, vec14, vec13);
            choose(false, to, to, vec15);
        }
    });
    not_(inRange.cvt32());
}

} // namespace kernelpad::cpu::native
