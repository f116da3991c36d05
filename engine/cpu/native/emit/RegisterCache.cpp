#include "engine/cpu/native/emit/RegisterCache.h"

#include "engine/base/Assert.h"

#include <algorithm>
#include <bit>

namespace kernelpad::cpu::native {
namespace {

std::uint32_t firstRead(const Segment &segment, Value value)
{
    const auto reads = [&](const Step &step) { return std::ranges::contains(step.sources, value); };
    const auto reader = std::ranges::find_if(segment.steps, reads);
    return reader == segment.steps.end() ? NextUse::later : static_cast<std::uint32_t>(reader - segment.steps.begin());
}

} // namespace

RegisterCache::RegisterCache(const Program &program)
    : m_program(program)
    , m_lanes(program.lanes)
    , m_nextUses(program.values.size(), NextUse::never)
{
}

// The spare ones lie between the first 13 and the rest.
Ymm RegisterCache::cacheVector(std::size_t index) const
{
    return vectorRegister(static_cast<int>(index < 13 ? index : index + 3));
}

RegisterCache::Piece &RegisterCache::pieceIn(const Ymm &reg)
{
    return m_contents.vectors[reg.getIdx() < 13 ? reg.getIdx() : reg.getIdx() - 3];
}

Reg64 RegisterCache::scalarRegister(std::size_t index)
{
    return Reg64(static_cast<int>(Reg::RDI + index));
}

// The first lane of the piece that holds a lane.
unsigned RegisterCache::keyOf(Value value, unsigned lane) const
{
    if (value == activeLanes || info(value).kind == RowKind::Predicate)
        return 0;
    return lane & -(info(value).isRow() ? lanesInVector(value) : info(value).form.runLength);
}

Xbyak::RegExp RegisterCache::homeOf(Value value, unsigned key) const
{
    const ValueInfo &own = info(value);
    return at(own.home) + (key == 0 ? 0 : own.isRow() ? key * own.cellBytes() : key / own.form.runLength * 8);
}

RegisterCache::Piece *RegisterCache::find(std::span<Piece> pieces, Value value, unsigned key)
{
    for (Piece &piece : pieces)
        if (piece.value == value && piece.lane == key)
            return &piece;
    return nullptr;
}

// For a value that is worth keeping. One register stays free for the result.
RegisterCache::Piece *RegisterCache::freePiece(std::span<Piece> pieces, Value forValue)
{
    if (m_nextUses[forValue] >= NextUse::later)
        return nullptr;
    Piece *first = nullptr;
    for (Piece &piece : pieces)
        if (piece.value == noValue && !piece.isPinned && std::exchange(first, &piece))
            return first;
    return nullptr;
}

std::size_t RegisterCache::evictOne(std::span<Piece> pieces)
{
    Piece *chosen = nullptr;
    std::uint64_t best = 0;
    for (Piece &piece : pieces) {
        if (piece.isPinned)
            continue;
        std::uint64_t distance = ~std::uint64_t{0};
        if (piece.value != noValue) {
            const std::uint32_t next = piece.value == activeLanes ? NextUse::never : m_nextUses[piece.value];
            distance = next == NextUse::never ? 0 : 2 * std::uint64_t{next} + !piece.isDirty; // still a source
        }
        if (!chosen || distance > best) {
            chosen = &piece;
            best = distance;
        }
    }
    KP_ASSERT(chosen != nullptr);
    return static_cast<std::size_t>(chosen - pieces.data());
}

void RegisterCache::storeScalar(std::size_t index, const Piece &piece)
{
    if (piece.isDirty)
        mov(ptr[homeOf(piece.value, piece.lane)], sized(scalarRegister(index), isWide(piece.value)));
}

void RegisterCache::storeVector(std::size_t index, const Piece &piece)
{
    if (!piece.isDirty)
        return;
    const Address home = ptr[homeOf(piece.value, piece.lane)];
    if (info(piece.value).isRow())
        vmovups(home, cacheVector(index));
    else if (isWide(piece.value))
        vmovsd(home, Xmm(cacheVector(index).getIdx()));
    else
        vmovss(home, Xmm(cacheVector(index).getIdx()));
}

void RegisterCache::loadScalar(const Reg64 &to, Value value, unsigned key)
{
    if (const auto constant = info(value).constant)
        mov(to, *constant);
    else
        mov(sized(to, isWide(value)), ptr[homeOf(value, key)]);
}

void RegisterCache::loadVector(const Ymm &to, Value value, unsigned key)
{
    if (value == activeLanes) {
        vmovd(Xmm(to.getIdx()), r15d);
        vpbroadcastd(to, Xmm(to.getIdx()));
    } else if (const auto constant = info(value).constant) {
        vmovups(to, repeated(isWide(value), *constant));
    } else if (info(value).isRow()) {
        vmovups(to, ptr[homeOf(value, key)]);
    } else if (isWide(value)) {
        vbroadcastsd(to, ptr[homeOf(value, key)]);
    } else {
        vbroadcastss(to, ptr[homeOf(value, key)]);
    }
}

Reg64 RegisterCache::scalar(Value value, unsigned lane, const Reg64 &spare)
{
    const unsigned key = keyOf(value, lane);
    Piece *piece = find(m_contents.scalars, value, key);
    const bool isCached = piece != nullptr;
    if (!isCached && !info(value).constant)
        piece = freePiece(m_contents.scalars, value);
    const Reg64 first = piece ? scalarRegister(piece - m_contents.scalars.data()) : spare;
    if (piece)
        *piece = {value, static_cast<std::uint8_t>(key), isCached && piece->isDirty, true};
    if (!isCached) {
        const Piece *other = find(vectorPieces(), value, key);
        if (!other || !other->isDirty)
            loadScalar(first, value, key);
        else if (const Xmm from(cacheVector(other - m_contents.vectors.data()).getIdx()); isWide(value))
            vmovq(first, from);
        else
            vmovd(first.cvt32(), from);
    }
    const std::int64_t more = info(value).form.stride * (lane - key);
    if (more == 0)
        return first;
    lea(sized(spare, isWide(value)), ptr[first + static_cast<std::size_t>(more)]);
    return spare;
}

void RegisterCache::copyScalar(const Reg64 &to, Value value, unsigned lane)
{
    if (const Reg64 from = scalar(value, lane, to); from != to)
        mov(to, from);
}

Ymm RegisterCache::broadcastOf(Value value, unsigned lane)
{
    const unsigned key = keyOf(value, lane);
    if (Piece *piece = find(vectorPieces(), value, key)) {
        piece->isPinned = true;
        return cacheVector(piece - m_contents.vectors.data());
    }
    const Ymm to = freshVector();
    pieceIn(to) = {value, static_cast<std::uint8_t>(key), false, true};
    const Piece *other = find(m_contents.scalars, value, key);
    if (!other || !other->isDirty) {
        loadVector(to, value, key);
    } else if (const Reg64 from = scalarRegister(other - m_contents.scalars.data()); isWide(value)) {
        vmovq(Xmm(to.getIdx()), from);
        vpbroadcastq(to, Xmm(to.getIdx()));
    } else {
        vmovd(Xmm(to.getIdx()), from.cvt32());
        vpbroadcastd(to, Xmm(to.getIdx()));
    }
    return to;
}

Ymm RegisterCache::vector(Value value, unsigned lane, const Ymm &spare)
{
    const ValueInfo &own = info(value);
    const unsigned key = keyOf(value, lane);
    if (!own.isRow() && !own.constant) {
        const Ymm first = broadcastOf(value, lane);
        if (own.form.stride == 0)
            return first;
        const Address steps = ramp(isWide(value), own.form.stride * (lane - key), own.form.stride);
        isWide(value) ? vpaddq(spare, first, steps) : vpaddd(spare, first, steps);
        return spare;
    }
    Piece *piece = find(vectorPieces(), value, key);
    const bool isCached = piece != nullptr;
    if (!isCached && !own.constant)
        piece = freePiece(vectorPieces(), value);
    const Ymm to = piece ? cacheVector(piece - m_contents.vectors.data()) : spare;
    if (piece)
        *piece = {value, static_cast<std::uint8_t>(key), isCached && piece->isDirty, true};
    if (!isCached)
        loadVector(to, value, key);
    return to;
}

void RegisterCache::copyVector(const Ymm &to, Value value, unsigned lane)
{
    if (const Ymm from = vector(value, lane, to); from != to)
        vmovaps(to, from);
}

// The result is valid until the next call.
const Xbyak::Operand &RegisterCache::vectorOrMemory(Value value, unsigned lane, const Ymm &spare)
{
    if (const auto constant = info(value).constant)
        return m_memoryOperand.emplace(repeated(isWide(value), *constant));
    if (info(value).isRow() && !find(vectorPieces(), value, lane))
        return m_memoryOperand.emplace(ptr[homeOf(value, lane)]);
    return m_registerOperand = vector(value, lane, spare);
}

Xmm RegisterCache::halfVector(Value narrow, unsigned lane, const Ymm &spare)
{
    const Xmm to = lowerHalf(spare);
    const unsigned key = keyOf(narrow, lane);
    if (!info(narrow).isRow() || lane == key)
        return lowerHalf(vector(narrow, lane, spare));
    if (find(vectorPieces(), narrow, key))
        copyUpperHalf(to, vector(narrow, key, spare));
    else
        vmovups(to, ptr[homeOf(narrow, lane)]);
    return to;
}

void RegisterCache::spreadPredicate(Value predicate, unsigned lane, bool isWide)
{
    if (isAvx512()) {
        kmovd(k1, predicate == activeLanes ? r15d : scalar(predicate, 0, rsi).cvt32());
        if (lane != 0)
            kshiftrd(k1, k1, static_cast<std::uint8_t>(lane));
        return;
    }
    const Ymm bits = broadcastOf(predicate, 0);
    isWide ? vpsllvq(vec14, bits, ramp(true, 63 - lane, -1)) : vpsllvd(vec14, bits, ramp(false, 31 - lane, -1));
}

Xbyak::RegExp RegisterCache::rowInMemory(Value value, std::size_t spareRow)
{
    if (info(value).isRow()) {
        for (std::size_t index = 0; Piece &piece : m_contents.vectors) {
            if (piece.value == value && std::exchange(piece.isDirty, false))
                storeInParts(homeOf(value, piece.lane), cacheVector(index));
            ++index;
        }
        return at(info(value).home);
    }
    const Xbyak::RegExp row = stagingRow(spareRow);
    for (unsigned lane = 0; lane < m_lanes; lane += lanesInVector(value)) {
        storeInParts(row + lane * info(value).cellBytes(), vector(value, lane, vec15));
        unpinVectors();
    }
    return row;
}

Reg64 RegisterCache::freshScalar()
{
    const std::size_t index = evictOne(m_contents.scalars);
    storeScalar(index, std::exchange(m_contents.scalars[index], {.isPinned = true}));
    return scalarRegister(index);
}

Reg64 RegisterCache::scalarToChange(Value value, unsigned lane)
{
    Piece *piece = find(m_contents.scalars, value, lane);
    if (!piece)
        return freshScalar();
    piece->isPinned = true;
    return scalarRegister(piece - m_contents.scalars.data());
}

Ymm RegisterCache::freshVector()
{
    const std::size_t index = evictOne(vectorPieces());
    storeVector(index, std::exchange(m_contents.vectors[index], {.isPinned = true}));
    return cacheVector(index);
}

void RegisterCache::forget(Value value, unsigned firstKey, unsigned endKey)
{
    for (const std::span<Piece> pieces : {std::span<Piece>(m_contents.scalars), vectorPieces()})
        for (Piece &piece : pieces)
            if (piece.value == value && piece.lane >= firstKey && piece.lane < endKey)
                piece = {.isPinned = piece.isPinned};
}

void RegisterCache::setScalar(Value value, unsigned lane, const Reg64 &fresh)
{
    forget(value, lane, lane + 1);
    m_contents.scalars[fresh.getIdx() - Reg::RDI] = {value, static_cast<std::uint8_t>(lane), true, true};
}

void RegisterCache::setVector(Value value, unsigned lane, const Ymm &fresh)
{
    forget(value, lane, lane + 1);
    pieceIn(fresh) = {value, static_cast<std::uint8_t>(lane), true, true};
}

void RegisterCache::unpin()
{
    for (Piece &piece : m_contents.scalars)
        piece.isPinned = false;
    unpinVectors();
}

void RegisterCache::unpinVectors()
{
    for (Piece &piece : m_contents.vectors)
        piece.isPinned = false;
}

void RegisterCache::beginStep(const Step &step)
{
    for (const NextUse &use : step.nextUses)
        m_nextUses[use.value] = use.step;
}

void RegisterCache::releaseSources(const Step &step, unsigned lane)
{
    for (const Value source : step.sources)
        if (m_nextUses[source] == NextUse::never && info(source).isRow())
            forget(source, 0, lane & -lanesInVector(source));
}

void RegisterCache::endStep(const Step &step)
{
    for (const NextUse &use : step.nextUses)
        if (use.step == NextUse::never)
            forget(use.value, 0, warpSize);
    unpin();
}

void RegisterCache::writeBack(const Contents &contents)
{
    for (std::size_t index = 0; index < contents.scalars.size(); ++index)
        storeScalar(index, contents.scalars[index]);
    for (std::size_t index = 0; index < contents.vectors.size(); ++index)
        storeVector(index, contents.vectors[index]);
}

void RegisterCache::flush()
{
    writeBack(std::exchange(m_contents, {}));
}

void RegisterCache::flushBefore(const Segment &next)
{
    writeBack(m_contents);
    for (const std::span<Piece> pieces : {std::span<Piece>(m_contents.scalars), vectorPieces()}) {
        for (Piece &piece : pieces) {
            if (piece.value == noValue)
                continue;
            const std::uint32_t reader = firstRead(next, piece.value);
            piece = reader == NextUse::later ? Piece{} : Piece{piece.value, piece.lane};
            if (piece.value != noValue)
                m_nextUses[piece.value] = reader;
        }
    }
}

RegisterCache::Contents RegisterCache::contentsFor(const Segment &next) const
{
    Contents kept = m_contents;
    const auto isNeeded = [&](Value value) {
        const Bank bank = info(value).bank;
        return bank == Bank::Frame ? value == m_program.budget || next.live.contains(value)
                                   : bank != Bank::Scratch && firstRead(next, value) != NextUse::later;
    };
    for (const std::span<Piece> pieces : {std::span<Piece>(kept.scalars), std::span<Piece>(kept.vectors)})
        for (Piece &piece : pieces)
            if (piece.value == noValue || piece.value == activeLanes || !isNeeded(piece.value))
                piece = {};
    for (Piece &piece : kept.scalars)
        if (Piece *twin = piece.value == noValue ? nullptr : find(kept.vectors, piece.value, 0))
            (twin->isDirty ? piece : *twin) = {};
    return kept;
}

void RegisterCache::takeOver(const Contents &contents, const Segment &segment)
{
    m_contents = contents;
    for (const std::span<Piece> pieces : {std::span<Piece>(m_contents.scalars), vectorPieces()})
        for (const Piece &piece : pieces)
            if (piece.value != noValue)
                m_nextUses[piece.value] = firstRead(segment, piece.value);
}

void RegisterCache::addInPlace(Value uniform, std::int32_t term)
{
    if (const Piece *piece = find(m_contents.scalars, uniform, 0))
        add(sized(scalarRegister(piece - m_contents.scalars.data()), isWide(uniform)), term);
    else
        add((isWide(uniform) ? qword : dword)[homeOf(uniform, 0)], term);
}

void RegisterCache::carry(const Values &values)
{
    constexpr std::size_t mostScalars = 5;
    const std::size_t mostVectors = vectorPieces().size() - 5;
    std::size_t scalars = 0;
    std::size_t vectors = 0;
    for (const Value value : values) {
        const bool isRow = info(value).isRow();
        const unsigned length = isRow                ? lanesInVector(value)
            : info(value).kind == RowKind::Predicate ? warpSize
                                                     : info(value).form.runLength;
        const bool isVector = isRow || info(value).isMadeAsVector;
        for (unsigned lane = 0; lane < m_lanes; lane += length)
            if (isVector ? vectors < mostVectors : scalars < mostScalars)
                (isVector ? m_contents.vectors[vectors++]
                          : m_contents.scalars[scalars++]) = {value, static_cast<std::uint8_t>(lane), true};
        m_nextUses[value] = 0;
    }
    reload(m_contents);
}

void RegisterCache::arrange(const Contents &wanted)
{
    Contents missing = wanted;
    Contents others = m_contents;
    const auto sort = [&](std::span<Piece> pieces, std::span<Piece> targets, const auto &move) {
        for (std::size_t to = 0; to < targets.size(); ++to) {
            if (Piece *found =
                    targets[to].value == noValue ? nullptr : find(pieces, targets[to].value, targets[to].lane)) {
                if (found != &pieces[to])
                    move(to, static_cast<std::size_t>(found - pieces.data()), pieces[to].value != noValue);
                std::swap(*found, pieces[to]);
                targets[to] = {};
            }
        }
    };
    const auto separate = [&](std::span<Piece> pieces, std::span<Piece> rest, std::span<Piece> targets) {
        for (std::size_t index = 0; index < pieces.size(); ++index) {
            const Piece *target = find(targets, pieces[index].value, pieces[index].lane);
            if (!target)
                pieces[index] = {};
            else if (target->isDirty)
                rest[index] = {};
        }
    };
    separate(m_contents.scalars, others.scalars, missing.scalars);
    separate(m_contents.vectors, others.vectors, missing.vectors);
    writeBack(others);
    sort(m_contents.scalars, missing.scalars, [&](std::size_t to, std::size_t from, bool swaps) {
        swaps ? xchg(scalarRegister(to), scalarRegister(from)) : mov(scalarRegister(to), scalarRegister(from));
    });
    sort(m_contents.vectors, missing.vectors, [&](std::size_t to, std::size_t from, bool swaps) {
        const Ymm target = cacheVector(to);
        const Ymm origin = cacheVector(from);
        if (swaps)
            vmovaps(vec15, target);
        vmovaps(target, origin);
        if (swaps)
            vmovaps(origin, vec15);
    });
    reload(missing);
    m_contents = wanted;
}

void RegisterCache::reload(const Contents &contents)
{
    for (std::size_t index = 0; index < contents.scalars.size(); ++index)
        if (const Piece &piece = contents.scalars[index]; piece.value != noValue)
            loadScalar(scalarRegister(index), piece.value, piece.lane);
    for (std::size_t index = 0; index < contents.vectors.size(); ++index)
        if (const Piece &piece = contents.vectors[index]; piece.value != noValue)
            loadVector(cacheVector(index), piece.value, piece.lane);
}

} // namespace kernelpad::cpu::native
