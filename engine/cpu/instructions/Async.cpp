// cp.async and mbarrier. A copy is done at once, so waiting for one has nothing to do but tell the observers.

#include "engine/cpu/instructions/Async.h"

#include "engine/cpu/access/ProbedAccess.h"
#include "engine/cpu/decode/FunctionBuilder.h"
#include "engine/cpu/decode/InstructionSet.h"
#include "engine/cpu/execute/Block.h"
#include "engine/cpu/instructions/Memory.h"
#include "engine/cpu/instructions/Shapes.h"

#include <bit>
#include <cstring>
#include <utility>

namespace kernelpad::cpu {
namespace {

using std::uint32_t, std::uint64_t;

LaneAddresses displaced(const Lanes &lanes, Operand base, uint64_t offset)
{
    LaneAddresses all;
    for (unsigned lane = 0; lane < warpSize; ++lane)
        all[lane] = lanes.get<uint64_t>(base, lane) + offset;
    return all;
}

WarpAccess asyncRequest(const Instruction &instruction, Lanes &lanes, const LaneAccess &access, AccessKind kind)
{
    probeAccess(warpOf(lanes), access, ProbeKind::Copy);
    WarpAccess request(instruction, warpOf(lanes), access, kind, std::min(access.width, 4U));
    request.isAsync = true;
    return request;
}

// The operands are the two addresses and how many bytes to read; the mode is how many to write.
void copyAsync(const Instruction &instruction, Lanes &lanes)
{
    const unsigned width = instruction.mode;
    const uint32_t *sizes = lanes.row<uint32_t>(instruction.operands[2]);
    LaneMask whole = 0;
    for (const unsigned lane : eachLane(lanes.active))
        whole |= LaneMask{sizes[lane] >= width} << lane;
    WarpAccess::Values values{};
    if (const LaneAddresses from = displaced(lanes, instruction.operands[1], 0); whole != 0)
        asyncRequest(instruction, lanes, {Space::Global, width, whole, from.data()}, AccessKind::Load)
            .load(values.data());

    for (unsigned byte = 0; byte < width && whole != lanes.active; ++byte) {
        LaneMask reading = 0;
        for (const unsigned lane : eachLane(lanes.active & ~whole))
            reading |= LaneMask{byte < sizes[lane]} << lane;
        if (reading == 0)
            break;
        std::array<std::byte, warpSize> bytes{};
        const LaneAddresses from = displaced(lanes, instruction.operands[1], byte);
        asyncRequest(instruction, lanes, {Space::Global, 1, reading, from.data()}, AccessKind::Load).load(bytes.data());
        for (const unsigned lane : eachLane(reading))
            values[lane * width + byte] = bytes[lane];
    }
    const LaneAddresses to = displaced(lanes, instruction.operands[0], 0);
    asyncRequest(instruction, lanes, {Space::Shared, width, lanes.active, to.data()}, AccessKind::Store)
        .store(values.data());
}

// The mode is the AsyncGroup.
void commitCopies(const Instruction &instruction, Lanes &lanes)
{
    for (Observer *observer : warpOf(lanes).observers())
        observer->copiesCommitted(WarpView(warpOf(lanes)), static_cast<AsyncGroup>(instruction.mode));
}

// The mode is the AsyncGroup, and the offset how many groups may be left.
void awaitCopies(const Instruction &instruction, Lanes &lanes)
{
    for (Observer *observer : warpOf(lanes).observers())
        observer->copiesAwaited(WarpView(warpOf(lanes)), static_cast<AsyncGroup>(instruction.mode),
                                static_cast<unsigned>(instruction.offset));
}

// The eight bytes of an mbarrier, whose layout is the device's own affair. An arrival's token is a copy of them.
struct Mbarrier {
    uint64_t pending : 20;
    uint64_t expected : 20;
    uint64_t bytes : 21; // still to be copied; it wraps while more have come than were announced
    uint64_t phase : 3;
};

enum MbarrierAction : std::uint16_t {
    Initialises = 1 << 0,
    ExpectsBytes = 1 << 1,
    CompletesBytes = 1 << 2,
    Arrives = 1 << 3,
    Drops = 1 << 4,
    Tests = 1 << 5,
    TestsParity = 1 << 6,
    OnlySignals = 1 << 7, // it adds an arrival to those pending, and makes it
    Attaches = 1 << 8, // the thread's copies so far complete with this phase
};

// One lane's use of an mbarrier.
struct MbarrierVisit {
    const Instruction &instruction;
    Warp &warp;
    const Targets &targets;
    unsigned lane;

    Mbarrier state() const
    {
        Mbarrier held{};
        std::memcpy(&held, targets.dataOf(lane), sizeof held);
        return held;
    }

    void tell(MbarrierEvent::Kind kind) const
    {
        for (Observer *observer : warp.observers())
            observer->mbarrierUsed(
                WarpView(warp), {warp.siteOf(instruction), kind, lane, *targets.regionOf(lane), targets.offsets[lane]});
    }

    bool test(uint64_t phase) const
    {
        const Mbarrier now = state();
        if ((phase ^ now.phase) % 2 == 0) {
            warp.awaitedPhase = {static_cast<uint32_t>(now.pending), static_cast<uint32_t>(now.expected),
                                 static_cast<std::int32_t>(static_cast<uint32_t>(now.bytes) << 11) >> 11};
            return false;
        }
        warp.awaitedPhase.reset();
        tell(MbarrierEvent::Kind::WaitSucceeded);
        return true;
    }

    void change(unsigned actions, uint64_t arrivals, uint32_t bytes) const
    {
        using enum MbarrierEvent::Kind;
        const auto does = [&](unsigned action) { return (actions & action) != 0; };
        Mbarrier now = does(Initialises) ? Mbarrier{arrivals % (1 << 20), arrivals % (1 << 20), 0, 0} : state();
        now.bytes += does(ExpectsBytes) ? bytes : does(CompletesBytes) ? -bytes : 0;
        now.expected -= does(Drops) ? arrivals : 0;
        now.pending -= does(Arrives) ? arrivals : 0;
        if (does(Attaches))
            tell(Attached);
        if (does(Initialises | Arrives | OnlySignals | CompletesBytes))
            tell(does(Initialises) ? Initialised : Arrived);
        if (now.pending == 0 && now.bytes == 0 && does(Arrives | CompletesBytes)) {
            now = {now.expected, now.expected, 0, (now.phase + 1U) % 8};
            warp.block().noteProgress();
            tell(PhaseCompleted);
        }
        std::memcpy(targets.dataOf(lane), &now, sizeof now);
    }
};

// The operands are the token, whether a test succeeded, the address, a count of arrivals or what to test, and a count
// of bytes. The mode holds MbarrierActions, and the space above them.
void useMbarrier(const Instruction &instruction, Lanes &lanes)
{
    Warp &warp = warpOf(lanes);
    const auto &operands = instruction.operands;
    const bool tests = (instruction.mode & (Tests | TestsParity)) != 0;
    const LaneAddresses all = displaced(lanes, operands[2], 0);
    const WarpAccess request(instruction, warp,
                             {static_cast<Space>(instruction.mode >> 16), 8, lanes.active, all.data()},
                             AccessKind::Atomic, 8);
    LaneMask passed = ~request.lanes();
    for (const unsigned lane : eachLane(request.lanes())) {
        const MbarrierVisit visit{instruction, warp, request.targets(), lane};
        const auto number = lanes.get<uint64_t>(operands[3], lane);
        const auto bytes = lanes.get<uint32_t>(operands[4], lane);
        if (tests) {
            const bool byToken = (instruction.mode & Tests) != 0;
            passed |= LaneMask{visit.test(byToken ? std::bit_cast<Mbarrier>(number).phase : number)} << lane;
        } else {
            lanes.set(operands[0], lane, std::bit_cast<uint64_t>(visit.state()));
            visit.change(instruction.mode, number, bytes);
        }
    }
    lanes.setPredicate(operands[1], passed);
    if (tests && (lanes.active & ~passed) != 0)
        warp.polled(instruction, lanes.active & ~passed);
}

uint32_t pendingCountOf(uint64_t token)
{
    return std::bit_cast<Mbarrier>(token).pending;
}

struct MbarrierUse {
    unsigned actions;
    Space space;
    std::size_t addressIndex;
    std::optional<Operand> token, passed, number, bytes;
};

void emitMbarrier(Decoder &decoder, const MbarrierUse &use)
{
    Operand number = use.number.value_or(decoder.constant(1, ValueType::U64));
    if (decoder.function().kindOf(number) == RowKind::Narrow)
        number = decoder.function().add(extendNode(decoder.temporary(ValueType::U64), number, false)).destinations[0];
    decoder.emit({.handler = handlerOf<useMbarrier>,
                  .destinations = {use.token.value_or(decoder.temporary(ValueType::B64)),
                                   use.passed.value_or(decoder.temporary(ValueType::Pred))},
                  .sources = {wholeAddress(decoder, use.addressIndex, use.space), number,
                              use.bytes.value_or(decoder.constant(0, ValueType::U32))},
                  .mode = use.actions | std::to_underlying(use.space) << 16,
                  .effect = Effect::Reads});
}

bool decodeMbarrier(Decoder &decoder)
{
    const auto word = [&](std::size_t index) { return decoder.source(index, ValueType::U32); };
    const Space space = takeAccessModifiers(decoder).space;
    if (!decoder.take("b64"))
        return false;
    if (decoder.take("pending_count"))
        return lanewise<pendingCountOf>(decoder);

    if (const auto arrival = decoder.takeOneOf({"arrive", "arrive_drop"})) {
        decoder.take("noComplete");
        MbarrierUse use{Arrives | (arrival == 0 ? 0U : unsigned{Drops}), space, 1,
                        decoder.destination(0, ValueType::B64)};
        if (decoder.take("expect_tx")) {
            use.actions |= ExpectsBytes;
            use.bytes = word(2);
        } else if (decoder.operandCount() == 3) {
            use.number = word(2);
        }
        emitMbarrier(decoder, use);
    } else if (decoder.takeOneOf({"test_wait", "try_wait"})) {
        const bool byParity = decoder.take("parity");
        decoder.argument(3); // how long it may sleep
        emitMbarrier(decoder,
                     {byParity ? TestsParity : Tests,
                      space,
                      1,
                      {},
                      decoder.destination(0, ValueType::Pred),
                      byParity ? word(2) : decoder.source(2, ValueType::B64)});
    } else if (const auto change = decoder.takeOneOf({"expect_tx", "complete_tx"})) {
        emitMbarrier(decoder, {change == 0 ? ExpectsBytes : CompletesBytes, space, 0, {}, {}, {}, word(1)});
    } else if (decoder.take("init")) {
        emitMbarrier(decoder, {Initialises, space, 0, {}, {}, word(1)});
    } else {
        return decoder.take("inval") && decoder.argument(0);
    }
    return true;
}

uint32_t sizeUnlessIgnored(uint32_t size, bool isIgnored)
{
    return isIgnored ? 0 : size;
}

bool decodeSmallCopy(Decoder &decoder, bool hasPolicy)
{
    const auto width = decoder.immediate(2);
    if (decoder.takeSpace() != Space::Shared || decoder.takeSpace() != Space::Global
        || (width != 4 && width != 8 && width != 16))
        return false;
    Operand size = decoder.constant(*width, ValueType::U32);
    if (decoder.operandCount() - (hasPolicy ? 1 : 0) == 4) {
        const Symbol *symbol = decoder.function().findSymbol(decoder.statement().arguments[3].name);
        if (symbol && symbol->variable->type == ValueType::Pred) {
            const Operand whole = std::exchange(size, decoder.temporary(ValueType::U32));
            decoder.emit({lanewiseHandler<sizeUnlessIgnored>(), {size}, {whole, decoder.source(3, ValueType::Pred)}});
        } else {
            size = decoder.source(3, ValueType::U32);
        }
    }
    decoder.emit({.handler = handlerOf<copyAsync>,
                  .sources = {wholeAddress(decoder, 0, Space::Shared), wholeAddress(decoder, 1, Space::Global), size},
                  .mode = static_cast<uint32_t>(*width),
                  .effect = Effect::Writes});
    return true;
}

bool decodeCopy(Decoder &decoder)
{
    if (!decoder.take("async"))
        return false;
    const bool isBulk = decoder.take("bulk");
    const bool hasPolicy = decoder.has("L2::cache_hint");
    takeCacheHints(decoder);
    const AsyncGroup group = isBulk ? AsyncGroup::Bulk : AsyncGroup::Copies;
    if (decoder.take("commit_group")) {
        decoder.function().add(commitNode(group));
    } else if (decoder.take("wait_group")) {
        decoder.function().add(
            waitNode(decoder.take("read") ? AsyncGroup::BulkReads : group, decoder.immediate(0).value_or(0)));
    } else if (decoder.take("wait_all")) {
        decoder.function().add(commitNode(group));
        decoder.function().add(waitNode(group, 0));
    } else if (decoder.take("mbarrier")) {
        const unsigned arrival = decoder.take("noinc") ? Arrives : OnlySignals;
        emitMbarrier(decoder, {Attaches | arrival, decoder.takeSpace(), 0});
        return decoder.take("arrive") && decoder.take("b64");
    } else {
        return !isBulk && decodeSmallCopy(decoder, hasPolicy);
    }
    return true;
}

constexpr auto asyncRows = std::to_array<Opcode>({{"cp", decodeCopy}, {"mbarrier", decodeMbarrier}});

} // namespace

Operand wholeAddress(Decoder &decoder, std::size_t index, Space space)
{
    const auto [base, offset] = decoder.address(index, space);
    const Operand sum = decoder.temporary(ValueType::U64);
    decoder.function().add(addWideNode(sum, base, decoder.constant(offset, ValueType::U64)));
    return sum;
}

bool emitCompletion(Decoder &decoder, std::size_t index, Space space, uint32_t bytes)
{
    emitMbarrier(decoder, {CompletesBytes, space, index, {}, {}, {}, decoder.constant(bytes, ValueType::U32)});
    return decoder.take("mbarrier::complete_tx::bytes");
}

void completeCopy(const Instruction &instruction, Warp &warp, unsigned lane, uint64_t mbarrier, uint32_t bytes)
{
    LaneAddresses all{};
    all[lane] = mbarrier;
    const WarpAccess request(instruction, warp, {Space::Shared, 8, LaneMask{1} << lane, all.data()}, AccessKind::Atomic,
                             8);
    if (request.lanes() != 0)
        MbarrierVisit{instruction, warp, request.targets(), lane}.change(Attaches | CompletesBytes, 0, bytes);
}

Node commitNode(AsyncGroup group)
{
    return {{.handler = handlerOf<commitCopies>, .mode = std::to_underlying(group), .effect = Effect::Reads}};
}

Node waitNode(AsyncGroup group, uint64_t groupsLeft)
{
    return {{.handler = handlerOf<awaitCopies>,
             .mode = std::to_underlying(group),
             .offset = static_cast<std::int64_t>(groupsLeft),
             .effect = Effect::Reads}};
}

OpcodeTable asyncOpcodes()
{
    return asyncRows;
}

} // namespace kernelpad::cpu
