#include "engine/cpu/instructions/Atomics.h"

#include "engine/cpu/access/FastAccess.h"
#include "engine/cpu/decode/FunctionBuilder.h"
#include "engine/cpu/decode/InstructionSet.h"
#include "engine/cpu/execute/Core.h"
#include "engine/cpu/instructions/Async.h"
#include "engine/cpu/instructions/LoggedAtomics.h"
#include "engine/cpu/instructions/Memory.h"
#include "engine/data/SmallFloat.h"

#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

// The operands are the result, the value and the second value of a compare-and-swap. An update is a function from
// the bits in memory and those two values to the new bits.
namespace kernelpad::cpu {
namespace {

using std::uint16_t, std::uint32_t, std::uint64_t;

constexpr std::size_t atomicValueOperands = 3;

template <class T>
using Update = T (*)(T old, T value, T second);

template <class T>
[[gnu::always_inline]] inline T applyUpdate(Update<T> update, std::byte *data, T value, T second, bool isContended)
{
    if (!isContended) {
        Unaligned<T> &cell = *reinterpret_cast<Unaligned<T> *>(data);
        const T old = cell;
        cell = update(old, value, second);
        return old;
    }
    const std::atomic_ref cell(*reinterpret_cast<T *>(data));
    T old = cell.load();
    for (T updated; (updated = update(old, value, second)) != old && !cell.compare_exchange_weak(old, updated);) {}
    return old;
}

template <class T>
struct LaneUpdates {
    const Cell<T> *values;
    const Cell<T> *seconds;
    std::array<T, warpSize> before{};
    std::array<T, warpSize> after{};
};

template <class T>
using PartUpdate = void (*)(const Targets &, const RegionLanes &, LaneUpdates<T> &, bool isContended);

// Neighbouring lanes at the same address change the memory once, together.
template <class T, Update<T> update>
void updatePart(const Targets &targets, const RegionLanes &part, LaneUpdates<T> &updates, bool isContended)
{
    forEachRun(part.lanes, targets.repeating, [&](unsigned first, unsigned last) {
        std::byte *data = part.data + first * part.laneStride + targets.offsets[first];
        const auto updated = [&](T cell) {
            for (unsigned lane = first; lane <= last; ++lane) {
                updates.before[lane] = cell;
                updates.after[lane] = cell =
                    update(cell, static_cast<T>(updates.values[lane]), static_cast<T>(updates.seconds[lane]));
            }
            return cell;
        };
        if (!isContended) {
            Unaligned<T> &cell = *reinterpret_cast<Unaligned<T> *>(data);
            cell = updated(cell);
            return;
        }
        const std::atomic_ref cell(*reinterpret_cast<T *>(data));
        T old = cell.load();
        for (T next; (next = updated(old)) != old && !cell.compare_exchange_weak(old, next);) {}
    });
}

// The array of a request's first lane. It has no bytes if an observer may see it, or another core and several lanes.
struct PrivateArray {
    std::byte *data = nullptr;
    uint64_t start = 0; // in the instruction's space
    uint64_t bytes = 0;
    bool isGlobal = false;
    bool isContended = false;
};

PrivateArray privateArrayAt(const Warp &warp, AccessMode mode, uint64_t address)
{
    const Extent extent = mode.space == Space::Shared ? warp.sharedExtentAt(static_cast<uint32_t>(address))
                                                      : warp.extentAt(addresses::toGeneric(mode.space, address));
    const bool isGlobal = extent.region && extent.region->space == Space::Global;
    const bool isContended = isGlobal && warp.core().grid().isConcurrent();
    if (!warp.observers().empty() || (isContended && !std::has_single_bit(warp.active)) || !extent.data
        || extent.laneStride != 0 || (extent.start & (mode.width() - 1)) != 0)
        return {};
    return {extent.data, extent.start - addresses::toGeneric(mode.space, 0), extent.writable, isGlobal, isContended};
}

// Gives the lanes that are left, from the first that does not fit.
template <class T, Update<T> update>
LaneMask updatePrivately(const Instruction &instruction, Warp &warp, const LaneAddresses &all, PrivateArray array)
{
    Cell<T> *results = warp.row<T>(instruction.operands[0]);
    const Cell<T> *values = warp.row<T>(instruction.operands[1]);
    const Cell<T> *seconds = warp.row<T>(instruction.operands[2]);
    const uint64_t asked = static_cast<T>(values[firstLane(warp.active)]);
    T changes = 0;
    const auto tryLane = [&] [[gnu::always_inline]] (std::size_t lane, bool isContended) {
        const uint64_t offset = all[lane] - array.start;
        if (std::rotr(offset, std::countr_zero(sizeof(T))) >= array.bytes / sizeof(T)) [[unlikely]]
            return false;
        const auto value = static_cast<T>(values[lane]);
        const auto second = static_cast<T>(seconds[lane]);
        const T old = applyUpdate(update, array.data + offset, value, second, isContended);
        changes |= old ^ update(old, value, second);
        results[lane] = old;
        return true;
    };
    if (warp.active == allLanes) {
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < warpSize; ++lane)
            if (!tryLane(lane, false))
                return allLanes << lane;
    } else {
        for (const unsigned lane : eachLane(warp.active))
            if (!tryLane(lane, array.isContended))
                return warp.active & allLanes << lane;
    }
    if (changes == 0)
        warp.polled(instruction, hashOfPoll(warp.active, all, results, sizeof(Cell<T>)) + asked);
    return 0;
}

template <class T>
void updateLanes(const Instruction &instruction, Warp &warp, LaneMask lanes, const LaneAddresses &all,
                 PartUpdate<T> update, PartUpdate<T> updateOnChip)
{
    const WarpAccess request(instruction, warp, lanes, all, AccessKind::Atomic);
    LaneUpdates<T> updates{warp.row<T>(instruction.operands[1]), warp.row<T>(instruction.operands[2])};
    const auto &[values, seconds, before, after] = updates;
    for (RegionLanes part : request.targets().regions) {
        part.lanes &= request.lanes();
        const bool isGlobal = part.region && part.region->space == Space::Global;
        (isGlobal ? update : updateOnChip)(request.targets(), part, updates,
                                           isGlobal && warp.core().grid().isConcurrent());
    }
    const uint64_t asked = warp.get<T>(instruction.operands[1], firstLane(lanes));
    for (const unsigned lane : eachLane(lanes))
        warp.set(instruction.operands[0], lane, before[lane]);
    request.announce(after.data(), before.data());
    if (before == after)
        warp.polled(instruction, hashOfPoll(lanes, all, before.data(), sizeof(T)) + asked);
}

template <class T, Update<T> update>
uint64_t makeLogged(std::byte *data, const LoggedAtomic &atomic, uint64_t *results)
{
    Unaligned<T> &cell = *reinterpret_cast<Unaligned<T> *>(data);
    const auto value = static_cast<T>(atomic.value);
    const T old = cell;
    T word = old;
    for (unsigned lane = 0; lane < atomic.count; ++lane, word = update(word, value, value))
        if (results)
            results[lane] = word;
    cell = word;
    return old;
}

template <class T, Update<T> update, Update<T> updateOnChip>
[[gnu::noinline]] void updateWarp(const Instruction &instruction, Lanes &lanes)
{
    Warp &warp = warpOf(lanes);
    const LaneAddresses all = addressesOf(instruction, warp, atomicValueOperands);
    const auto mode = std::bit_cast<AccessMode>(instruction.mode);
    LaneMask rest = 0;
    if (const CoreProbes *probes = warp.core().probes(); probes && probes->atomics && mode.space != Space::Shared) {
        rest = logAtomic<T>(instruction, warp, all, makeLogged<T, update>);
    } else {
        const PrivateArray array = privateArrayAt(warp, mode, all[firstLane(warp.active)]);
        const auto quickly = array.isGlobal ? updatePrivately<T, update> : updatePrivately<T, updateOnChip>;
        rest = quickly(instruction, warp, all, array);
    }
    if (rest != 0)
        updateLanes<T>(instruction, warp, rest, all, updatePart<T, update>, updatePart<T, updateOnChip>);
}

template <class T, Update<T> update, Update<T> updateOnChip = update>
Handler updateHandler(uint32_t)
{
    return handlerOf<updateWarp<T, update, updateOnChip>>;
}

template <class T, Update<T> update, Update<T> updateOnChip>
uint64_t updateElement(std::byte *data, const std::byte *value, bool flushes, bool isContended)
{
    const T bits = *reinterpret_cast<const Unaligned<T> *>(value);
    return applyUpdate(flushes ? update : updateOnChip, data, bits, bits, isContended);
}

// One operation on one type, for a warp's atomic and for a bulk reduction.
struct AtomicForms {
    HandlerChoice handler = nullptr;
    ElementUpdate element = nullptr;
};

template <class T, Update<T> update, Update<T> updateOnChip = update>
constexpr AtomicForms formsOf{updateHandler<T, update, updateOnChip>, updateElement<T, update, updateOnChip>};

// clang-format off
template <class T> T addBits(T old, T value, T) { return old + value; }
template <class T> T andBits(T old, T value, T) { return old & value; }
template <class T> T orBits(T old, T value, T) { return old | value; }
template <class T> T xorBits(T old, T value, T) { return old ^ value; }
template <class T> T exchangeBits(T, T value, T) { return value; }
template <class T> T swapIfEqual(T old, T expected, T value) { return old == expected ? value : old; }
template <class T, class As> T lesserBits(T old, T value, T) { return std::min<As>(old, value); }
template <class T, class As> T greaterBits(T old, T value, T) { return std::max<As>(old, value); }
uint32_t countUp(uint32_t old, uint32_t limit, uint32_t) { return old >= limit ? 0 : old + 1; }
uint32_t countDown(uint32_t old, uint32_t limit, uint32_t) { return old == 0 || old > limit ? limit : old - 1; }
// clang-format on

// In global memory a GPU flushes subnormals to zero; in shared memory it keeps them.
template <bool flushes>
uint32_t addSingles(uint32_t old, uint32_t value, uint32_t)
{
    const auto flushed = [](uint32_t bits) { return flushes && (bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits; };
    // A branch, so that a chain of sums at one address need not wait for the flushing.
    const auto isSubnormal = [](uint32_t bits) { return (bits << 1) - 1 < 0xffffff; };
    const float plain = fromCell<float>(old) + fromCell<float>(value);
    if (plain == plain && !isSubnormal(old) && !isSubnormal(value) && !isSubnormal(toCell(plain))) [[likely]]
        return toCell(plain);
    const float sum = fromCell<float>(flushed(old)) + fromCell<float>(flushed(value));
    return sum != sum ? 0x7fffffff : flushed(toCell(sum));
}

// In global memory a GPU hands on a NaN without quietening it.
template <bool keepsNan>
uint64_t addDoubles(uint64_t old, uint64_t value, uint64_t)
{
    if (keepsNan && (doubleFormat.isNan(value) || doubleFormat.isNan(old)))
        return doubleFormat.isNan(value) ? value : old;
    return toCell(fromCell<double>(old) + fromCell<double>(value));
}

enum class HalfUpdate : std::uint8_t { Add, Minimum, Maximum };

// On each half of T.
template <class T, bool isBfloat, HalfUpdate operation>
T updateHalves(T old, T value, T)
{
    constexpr FloatFormat format = isBfloat ? bfloat16Format : halfFormat;
    uint32_t result = 0;
    for (unsigned shift = 0; shift < 8 * sizeof(T); shift += 16) {
        const double a = decodeFloat(format, old >> shift & 0xffff);
        const double b = decodeFloat(format, value >> shift & 0xffff);
        const double exact = operation == HalfUpdate::Add ? a + b
            : a == b ? (std::signbit(a) == (operation == HalfUpdate::Minimum) ? a : b) // -0 is less than +0
            : operation == HalfUpdate::Minimum ? std::fmin(a, b)
                                               : std::fmax(a, b);
        result |= (exact != exact ? 0x7fff : static_cast<uint32_t>(encodeFloat(format, exact))) << shift;
    }
    return static_cast<T>(result);
}

template <class T>
AtomicForms integerUpdate(unsigned operation, bool isSigned)
{
    using Signed = std::make_signed_t<T>;
    switch (operation) {
    case AtomicAdd: return formsOf<T, addBits<T>>;
    case AtomicMin: return isSigned ? formsOf<T, lesserBits<T, Signed>> : formsOf<T, lesserBits<T, T>>;
    case AtomicMax: return isSigned ? formsOf<T, greaterBits<T, Signed>> : formsOf<T, greaterBits<T, T>>;
    case AtomicAnd: return formsOf<T, andBits<T>>;
    case AtomicOr: return formsOf<T, orBits<T>>;
    case AtomicXor: return formsOf<T, xorBits<T>>;
    case AtomicExchange: return formsOf<T, exchangeBits<T>>;
    case AtomicSwap: return formsOf<T, swapIfEqual<T>>;
    default: return AtomicForms{};
    }
}

template <class T, bool isBfloat>
AtomicForms halfUpdate(unsigned operation)
{
    switch (operation) {
    case AtomicAdd: return formsOf<T, updateHalves<T, isBfloat, HalfUpdate::Add>>;
    case AtomicMin: return formsOf<T, updateHalves<T, isBfloat, HalfUpdate::Minimum>>;
    case AtomicMax: return formsOf<T, updateHalves<T, isBfloat, HalfUpdate::Maximum>>;
    default: return AtomicForms{};
    }
}

AtomicForms chooseUpdate(unsigned operation, ValueType type)
{
    using enum ValueType;
    switch (type) {
    case F16: return halfUpdate<uint16_t, false>(operation);
    case BF16: return halfUpdate<uint16_t, true>(operation);
    case F16x2: return halfUpdate<uint32_t, false>(operation);
    case BF16x2: return halfUpdate<uint32_t, true>(operation);
    case F32: return operation == AtomicAdd ? formsOf<uint32_t, addSingles<true>, addSingles<false>> : AtomicForms{};
    case F64: return operation == AtomicAdd ? formsOf<uint64_t, addDoubles<true>, addDoubles<false>> : AtomicForms{};
    case B16: return operation == AtomicSwap ? formsOf<uint16_t, swapIfEqual<uint16_t>> : AtomicForms{};
    case B64:
    case U64:
    case S64: return integerUpdate<uint64_t>(operation, type == S64);
    case B32:
    case U32:
    case S32:
        if (operation >= AtomicUp)
            return operation == AtomicUp ? formsOf<uint32_t, countUp> : formsOf<uint32_t, countDown>;
        return integerUpdate<uint32_t>(operation, type == S32);
    default: return AtomicForms{};
    }
}

using Quadword = std::array<uint64_t, 2>;

// On failure, `expected` becomes what was there.
bool swapQuadword(std::byte *data, Quadword &expected, Quadword value, bool isContended)
{
    bool isEqual = false;
    if (isContended) {
        asm volatile("lock cmpxchg16b %1"
                     : "=@ccz"(isEqual), "+m"(*data), "+a"(expected[0]), "+d"(expected[1])
                     : "b"(value[0]), "c"(value[1])
                     : "memory");
        return isEqual;
    }
    Quadword old;
    std::memcpy(old.data(), data, sizeof old);
    isEqual = std::exchange(expected, old) == old;
    std::memcpy(data, (isEqual ? value : old).data(), sizeof value);
    return isEqual;
}

// Each of the three values has two rows.
template <bool compares>
void exchangeQuadwords(const Instruction &instruction, Lanes &lanes)
{
    Warp &warp = warpOf(lanes);
    const Operand *rows = instruction.allOperands;
    const auto valueAt = [&](std::size_t index, unsigned lane) {
        return Quadword{lanes.get<uint64_t>(rows[2 * index], lane), lanes.get<uint64_t>(rows[2 * index + 1], lane)};
    };
    LaneAddresses all;
    std::copy_n(lanes.row<uint64_t>(rows[2 * atomicValueOperands]), warpSize, all.begin());
    const WarpAccess request(instruction, warp, lanes.active, all, AccessKind::Atomic);
    std::array<Quadword, warpSize> before{};
    std::array<Quadword, warpSize> after{};
    for (const unsigned lane : eachLane(request.lanes())) {
        const bool isContended =
            request.targets().regionOf(lane)->space == Space::Global && warp.core().grid().isConcurrent();
        before[lane] = valueAt(1, lane);
        after[lane] = valueAt(2, lane);
        while (!swapQuadword(request.targets().dataOf(lane), before[lane], after[lane], isContended)) {
            if constexpr (compares) {
                after[lane] = before[lane];
                break;
            }
        }
    }
    const uint64_t asked = valueAt(1, firstLane(lanes.active))[0];
    for (const unsigned lane : eachLane(lanes.active))
        for (const std::size_t half : {0U, 1U})
            lanes.set(rows[half], lane, before[lane][half]);
    request.announce(after.data(), before.data());
    if (before == after)
        warp.polled(instruction, hashOfPoll(lanes.active, all, before.data(), sizeof(Quadword)) + asked);
}

bool decodeQuadwordAtomic(Decoder &decoder, AccessMode mode, bool compares)
{
    mode.elementBytesLog = 3;
    mode.count = 2;
    std::vector<Operand> sources = decoder.sources(2, ValueType::B64, 2);
    std::ranges::copy(decoder.sources(compares ? 3 : 2, ValueType::B64, 2), std::back_inserter(sources));
    sources.push_back(wholeAddress(decoder, 1, mode.space));
    decoder.emit({.handler = compares ? handlerOf<exchangeQuadwords<true>> : handlerOf<exchangeQuadwords<false>>,
                  .destinations = decoder.destinations(0, ValueType::B64, 2),
                  .sources = std::move(sources),
                  .mode = std::bit_cast<uint32_t>(mode),
                  .effect = Effect::Writes});
    return true;
}

// A vector is atomic only element by element.
bool decodeAtomic(Decoder &decoder)
{
    KernelBuilder &kernel = decoder.function().kernel();
    AccessMode mode = takeAccessModifiers(decoder);
    decoder.take("noftz");
    const auto operation = takeAtomicOperation(decoder);
    const auto vector = decoder.takeOneOf({"v2", "v4", "v8"});
    const auto type = decoder.takeType();
    mode.ordering = std::max<Ordering>(mode.ordering, Ordering::Relaxed);
    if (type == ValueType::B128 && (operation == AtomicExchange || operation == AtomicSwap))
        return decodeQuadwordAtomic(decoder, mode, operation == AtomicSwap);
    const HandlerChoice choice = operation && type ? chooseUpdate(*operation, *type).handler : nullptr;
    if (!choice)
        return false;
    mode.elementBytesLog = std::countr_zero(bytesOf(*type));

    const std::size_t first = decoder.opcode() == "atom" ? 1 : 0;
    AddressOperand address = decoder.address(first, mode.space);
    for (std::size_t element = 0; element < (vector ? 2U << *vector : 1); ++element) {
        const Operand value = decoder.source(first + 1, *type, element);
        const Emission emission{
            .destinations = {first == 1 ? decoder.destination(0, *type, element) : decoder.temporary(*type)},
            .sources = {value, operation == AtomicSwap ? decoder.source(first + 2, *type) : value},
            .effect = Effect::Writes};
        decoder.function().add(accessNode(kernel, emission, address, mode, choice));
        address.offset = static_cast<std::int64_t>(address.offset + uint64_t{bytesOf(*type)});
    }
    return !decoder.take("async") || emitCompletion(decoder, 2, mode.space, bytesOf(*type));
}

constexpr auto atomicRows = std::to_array<Opcode>({{"atom", decodeAtomic}, {"red", decodeAtomic}});

} // namespace

std::optional<unsigned> takeAtomicOperation(Decoder &decoder)
{
    return decoder.takeOneOf({"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"});
}

ElementUpdate elementUpdateOf(unsigned operation, ValueType type)
{
    return chooseUpdate(operation, type).element;
}

OpcodeTable atomicOpcodes()
{
    return atomicRows;
}

} // namespace kernelpad::cpu
