#include "engine/cpu/instructions/Memory.h"

#include "engine/cpu/access/Transfers.h"
#include "engine/cpu/decode/FunctionBuilder.h"
#include "engine/cpu/decode/InstructionSet.h"
#include "engine/cpu/execute/Core.h"
#include "engine/cpu/instructions/Async.h"
#include "engine/cpu/instructions/Shapes.h"

#include <bit>
#include <utility>

namespace kernelpad::cpu {
namespace {

std::optional<Scope> takeScope(Decoder &decoder)
{
    constexpr std::array scopes{Scope::Block, Scope::Cluster, Scope::Device, Scope::Device, Scope::System};
    return decoder.takeOneOf({"cta", "cluster", "gpu", "gl", "sys"}).transform([&](unsigned at) { return scopes[at]; });
}

bool isInRegisters(Decoder &decoder, const ptx::Argument *address)
{
    const Symbol *symbol = address ? decoder.function().findSymbol(address->name) : nullptr;
    return symbol && symbol->variable->storage == ptx::Storage::Param && symbol->space != Space::Local;
}

// Only the general way notices a load that polls.
HandlerChoice loadHandlers(const KernelBuilder &kernel, AccessMode mode)
{
    const bool isWide = hasWideVectors() && mode.ordering == Ordering::Weak;
    return isWide ? wideLoadHandlers(kernel.options().observed) : generalLoadHandler;
}

HandlerChoice storeHandlers(const KernelBuilder &kernel)
{
    return hasWideVectors() ? wideStoreHandlers(kernel.options().observed) : generalStoreHandler;
}

bool decodeTransfer(Decoder &decoder)
{
    const bool isLoad = decoder.opcode() != "st";
    AccessMode mode = takeAccessModifiers(decoder);
    const auto vector = decoder.takeOneOf({"v2", "v4"});
    auto type = decoder.takeType();
    if (!type || type == ValueType::Pred || (type == ValueType::B128 && vector))
        return false;
    mode.count = vector ? 2 << *vector : type == ValueType::B128 ? 2 : 1;
    type = type == ValueType::B128 ? ValueType::B64 : *type;
    mode.elementBytesLog = std::countr_zero(bytesOf(*type));
    mode.isSigned = isSignedInteger(*type);

    const std::size_t addressIndex = isLoad ? 1 : 0;
    const std::vector<Operand> values =
        isLoad ? decoder.destinations(0, *type, mode.count) : decoder.sources(1, *type, mode.count);
    if (mode.space == Space::Param) {
        if (const ptx::Argument *address = decoder.argument(addressIndex); isInRegisters(decoder, address))
            return accessNamedParameter(decoder, *address, *type, values);
        if (!decoder.function().syntax().isKernel)
            mode.space = Space::Local;
    }

    KernelBuilder &kernel = decoder.function().kernel();
    const AddressOperand address = decoder.address(addressIndex, mode.space);
    decoder.function().add(isLoad ? accessNode(kernel, {.destinations = values, .effect = Effect::Reads}, address, mode,
                                               loadHandlers(kernel, mode))
                                  : accessNode(kernel, {.sources = values, .effect = Effect::Writes}, address, mode,
                                               storeHandlers(kernel)));
    return isLoad || !decoder.take("async") || emitCompletion(decoder, 2, mode.space, mode.width());
}

void fence(const Instruction &instruction, Lanes &lanes)
{
    const Warp &warp = warpOf(lanes);
    const auto scope = static_cast<Scope>(instruction.mode);
    if (scope != Scope::Block)
        std::atomic_thread_fence(std::memory_order_seq_cst);
    for (Observer *observer : warp.observers())
        observer->fenced(WarpView(warp), warp.siteOf(instruction), scope);
}

// For what only advises the caches, or orders engines that the CPU device does not have.
bool ignoreStatement(Decoder &decoder)
{
    for (const std::string_view modifier : decoder.statement().modifiers)
        decoder.take(modifier);
    for (std::size_t index = 0; index < decoder.operandCount(); ++index)
        decoder.argument(index);
    return true;
}

void fenceProxy(const Instruction &instruction, Lanes &lanes)
{
    for (Observer *observer : warpOf(lanes).observers())
        observer->proxyFenced(WarpView(warpOf(lanes)), warpOf(lanes).siteOf(instruction));
}

bool decodeFence(Decoder &decoder)
{
    if (decoder.has("proxy") && decoder.statement().text.contains(".async"))
        decoder.emit({.handler = handlerOf<fenceProxy>, .effect = Effect::Reads});
    if (decoder.has("proxy") || decoder.has("mbarrier_init"))
        return ignoreStatement(decoder);
    decoder.takeOneOf({"sc", "acq_rel", "acquire", "release"});
    decoder.takeOneOf({"sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
    const auto scope = takeScope(decoder);
    if (scope)
        decoder.emit({.handler = handlerOf<fence>, .mode = std::to_underlying(*scope), .effect = Effect::Reads});
    return scope.has_value();
}

bool decodeBulkPrefetch(Decoder &decoder)
{
    return decoder.has("prefetch") && ignoreStatement(decoder);
}

bool decodeCreatePolicy(Decoder &decoder)
{
    decoder.emit({.handler = lanewiseHandler<[] { return std::uint64_t{0}; }>(),
                  .destinations = {decoder.destination(0, ValueType::B64)}});
    return ignoreStatement(decoder);
}

// The offset is 1 when other blocks' shared memory counts too.
void testSpace(const Instruction &instruction, Lanes &lanes)
{
    LaneMask inside = 0;
    for (const unsigned lane : eachLane(lanes.active)) {
        const auto address = lanes.get<DeviceAddress>(instruction.operands[1], lane);
        const std::uint64_t slot = address >> addresses::slotBits;
        const Region *region = warpOf(lanes).extentAt(address).region;
        const Space space = slot == addresses::SharedSlot ? Space::Shared
            : slot == addresses::LocalSlot                ? Space::Local
            : region                                      ? region->space
                                                          : Space::Global;
        // A kernel's parameters lie in the global window.
        const auto asked = static_cast<Space>(instruction.mode);
        if (!region || !region->peer || instruction.offset != 0)
            inside |= LaneMask{space == asked || (space == Space::Param && asked == Space::Global)} << lane;
    }
    lanes.setPredicate(instruction.operands[0], inside);
}

bool decodeSpaceTest(Decoder &decoder)
{
    const bool isForCluster = decoder.has("shared::cluster");
    const Space space = decoder.takeSpace();
    decoder.emit({.handler = handlerOf<testSpace>,
                  .destinations = {decoder.destination(0, ValueType::Pred)},
                  .sources = {decoder.source(1, ValueType::U64)},
                  .mode = std::to_underlying(space),
                  .offset = isForCluster,
                  .effect = Effect::Reads});
    return space != Space::Generic;
}

constexpr auto memoryRows = std::to_array<Opcode>({
    {"ld", decodeTransfer},
    {"ldu", decodeTransfer},
    {"st", decodeTransfer},
    {"fence", decodeFence},
    {"membar", decodeFence},
    {"isspacep", decodeSpaceTest},
    {"createpolicy", decodeCreatePolicy},
    {"prefetch", ignoreStatement},
    {"cp", decodeBulkPrefetch},
    {"prefetchu", ignoreStatement},
    {"applypriority", ignoreStatement},
    {"discard", ignoreStatement},
    {"griddepcontrol", ignoreStatement},
    {"pmevent", ignoreStatement},
    {"setmaxnreg", ignoreStatement},
});

} // namespace

OpcodeTable memoryOpcodes()
{
    return memoryRows;
}

void takeCacheHints(Decoder &decoder)
{
    if (decoder.take("L2::cache_hint"))
        decoder.argument(decoder.operandCount() - 1);
    for (const std::string_view modifier : decoder.statement().modifiers)
        if (modifier.starts_with("L1::") || modifier.starts_with("L2::"))
            decoder.take(modifier);
    while (decoder.takeOneOf({"nc", "ca", "cg", "cs", "lu", "wb", "wt", "weak", "mmio", "unified"})) {}
}

AccessMode takeAccessModifiers(Decoder &decoder)
{
    using enum Ordering;
    constexpr std::array orderings{Volatile, Volatile, Relaxed, Acquire, Release, AcquireRelease};
    takeCacheHints(decoder);
    AccessMode mode{.space = decoder.takeSpace()};
    if (const auto found = decoder.takeOneOf({"volatile", "cv", "relaxed", "acquire", "release", "acq_rel"}))
        mode.ordering = orderings[*found];
    mode.scope = takeScope(decoder).value_or(Scope::Device);
    return mode;
}

Node accessNode(KernelBuilder &kernel, Emission emission, AddressOperand address, AccessMode mode,
                HandlerChoice chooseHandler)
{
    emission.sources.push_back(address.base);
    emission.sources.push_back(kernel.constant(0, RowKind::Narrow));
    emission.offset = address.offset;
    emission.mode = std::bit_cast<std::uint32_t>(mode);
    emission.handler = chooseHandler(emission.mode);
    Node node{std::move(emission), Flow::Straight, Pattern::Access};
    node.accessHandler = chooseHandler;
    return node;
}

Node localStoreNode(KernelBuilder &kernel, AddressOperand address, Row value)
{
    AccessMode mode{.space = Space::Local};
    mode.elementBytesLog = value.kind == RowKind::Wide ? 3 : 2;
    return accessNode(kernel, {.sources = {value.operand}, .effect = Effect::Reads}, address, mode,
                      storeHandlers(kernel));
}

} // namespace kernelpad::cpu
