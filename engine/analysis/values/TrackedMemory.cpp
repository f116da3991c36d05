// Undefined values in loads and stores.

#include "engine/analysis/memory/LocalPointers.h"
#include "engine/analysis/values/ValueTracker.h"

#include <algorithm>
#include <cstring>

namespace kernelpad::analysis {
namespace {

using Use = cause::UndefinedValue::Use;

// Calls visit(value, firstByte, bytes) for each register that a store writes. Others than a plain st mix theirs.
template <class Call, class Visit>
void forEachStored(const RegionAccess &request, const Call &call, const FlowStep &step, Visit visit)
{
    const auto valueOf = [&](ValueSlot slot) { return call[slot].in(request.lanes); };
    if (step.isTransfer && !step.sources.empty()) {
        const auto bytes = static_cast<unsigned>(request.event.width / step.sources.size());
        for (unsigned element = 0; element < step.sources.size(); ++element)
            visit(valueOf(step.sources[element]).part(0, 8 * bytes), element * bytes, bytes);
        return;
    }
    Undefined any;
    for (const ValueSlot source : step.sources)
        any.include(valueOf(source).whole());
    visit(any, 0U, request.event.width);
}

struct UndefinedByte {
    Bits bits = 0;
    std::uint32_t origin = 0;
};

// Adds to each register of a load or an atomic what byteAt(lane, index) says of the bytes of the access.
template <class Call, class ByteAt>
void loadBytes(const RegionAccess &request, Call &call, const FlowStep &step, ByteAt byteAt)
{
    const ptx::Statement &statement = *request.event.site.statement;
    const bool loadsRows = statement.opcode == "ldmatrix";
    const bool isTransposed = loadsRows && std::ranges::contains(statement.modifiers, "trans");
    const auto bytes =
        loadsRows ? 4 : static_cast<unsigned>(request.event.width / std::max<std::size_t>(step.results.size(), 1));
    for (unsigned element = 0; element < step.results.size(); ++element) {
        // Each lane of an ldmatrix gives the address of one row, and gets two numbers of each matrix.
        const auto ownByte = [&](unsigned lane, unsigned index) {
            if (!loadsRows)
                return byteAt(lane, element * bytes + index);
            const unsigned position = lane % 4 * 2 + index / 2;
            const unsigned row = 8 * element + (isTransposed ? position : lane / 4);
            return hasLane(request.lanes, row) ? byteAt(row, 2 * (isTransposed ? lane / 4 : position) + index % 2)
                                               : UndefinedByte();
        };
        std::uint32_t origin = 0;
        Undefined value = Undefined::of(loadsRows ? request.view.active() : request.lanes, 0, [&](unsigned lane) {
            Bits bits = 0;
            for (unsigned index = 0; index < bytes; ++index) {
                const UndefinedByte byte = ownByte(lane, index);
                bits |= byte.bits << 8 * index % 64;
                origin = origin == 0 && byte.bits != 0 ? byte.origin : origin;
            }
            return extendedBits(bits, 8 * bytes, step.isSigned);
        });
        value.origin = origin;
        value.include(call[step.results[element]].in(value.lanes));
        call.set(step.results[element], value.lanes, value);
    }
}

bool setsRegisters(const RegionAccess &request, const FlowStep &step)
{
    const std::string_view opcode = request.event.site.statement->opcode;
    return !step.results.empty() && (step.isTransfer || opcode == "ldmatrix" || opcode == "atom");
}

// An atomicAnd or an atomicOr.
bool isAtomicMask(const RegionAccess &request)
{
    const auto &modifiers = request.event.site.statement->modifiers;
    return request.event.kind == cpu::AccessKind::Atomic && !request.event.isAsync
        && (std::ranges::contains(modifiers, "and") || std::ranges::contains(modifiers, "or"));
}

bool isSameInAllLanes(const RegionAccess &request)
{
    return request.span.end - request.span.begin == request.event.width;
}

} // namespace

void ValueTracker::beginAccess(cpu::WarpView warp, const cpu::MemoryEvent &event)
{
    const Call &call = catchUp(warp, event.site);
    if (!call.hasUndefined)
        return;
    const FlowStep &step = call.stepAt(event.site);
    Undefined address = call[step.address];
    address.include(call[step.sourceAddress]);
    address.lanes &= event.lanes | event.faulted;
    if (address.lanes == 0)
        return;
    // A library looks up its own tables with any value.
    const cpu::Region *region = event.targets.regionOf(firstLane(address.lanes));
    const bool isOwnTable = region && (region->space == cpu::Space::Local || !region->symbol.empty());
    if (isOwnTable && event.kind != cpu::AccessKind::Atomic && (event.site.isLibrary || event.site.line == 0))
        return m_log.lose(address);
    m_log.use(warp, event.site, address, Use::Address);
}

void ValueTracker::access(const RegionAccess &request, const UnwrittenRead *unwritten)
{
    Call &call = callOf(request.view.frame());
    const FlowStep &step = call.stepAt(request.event.site);
    if (request.region.space == cpu::Space::Local)
        accessLocal(request, call, step);
    else if (request.isShared())
        accessShared(request, call, step);
    else if (call.hasUndefined && request.event.kind != cpu::AccessKind::Load)
        storeToGlobal(request, call, step);
    if (unwritten)
        loadUnwritten(request, call, step, *unwritten);
    if (request.isShared() && isAtomicMask(request))
        defineDecidedBits(request, call, step);
}

void ValueTracker::accessLocal(const RegionAccess &request, Call &call, const FlowStep &step)
{
    const std::optional<cpu::FrameView> frame = frameReachedBy(request);
    if (!frame)
        return;
    LocalBits &local = callOf(*frame).local;
    if (request.event.kind == cpu::AccessKind::Load) {
        if (local.isAllDefined() || (isSameInAllLanes(request) && local.isDefined(request.span, request.lanes)))
            return;
        return loadBytes(request, call, step, [&](unsigned lane, unsigned index) {
            const std::uint64_t offset = request.offset(lane) + index;
            return UndefinedByte{local.at(lane, offset), local.originAt(offset)};
        });
    }
    if (step.isPrintedString)
        printString(request, local);
    // frexpf() and its kin have a second result.
    const bool isResult = call.decision.lanes != 0 && frame->depth() < request.view.frame().depth()
        && !request.event.site.function->name.starts_with("_Z");
    forEachStored(request, call, step, [&](Undefined value, unsigned first, unsigned bytes) {
        if (isResult)
            value.include(call.decision.whole().in(request.lanes));
        if (step.isPrintfArgument)
            return m_log.use(request.view, request.event.site, value, Use::Printf);
        if (local.isAllDefined() && value.lanes == 0)
            return;
        if (isSameInAllLanes(request))
            return local.store(request.lanes, request.span.begin + first, bytes, value);
        for (const unsigned lane : eachLane(request.lanes))
            local.store(laneBit(lane), request.offset(lane) + first, bytes, value);
    });
}

// The store is that of the string's address.
void ValueTracker::printString(const RegionAccess &request, const LocalBits &local)
{
    Undefined text;
    for (const unsigned lane : eachLane(request.lanes)) {
        DeviceAddress address = 0;
        std::memcpy(&address, request.event.values + lane * sizeof address, sizeof address);
        const std::span<const std::byte> bytes = request.view.frame().local(lane);
        std::uint64_t at = offsetInFrame(address);
        while (at < bytes.size() && local.at(lane, at) == 0 && bytes[at] != std::byte{0})
            ++at;
        if (local.at(lane, at) != 0)
            text.include({laneBit(lane), local.originAt(at)});
    }
    m_log.use(request.view, request.event.site, text, Use::Printf);
}

void ValueTracker::accessShared(const RegionAccess &request, Call &call, const FlowStep &step)
{
    auto &variables = m_shared[request.owner()];
    if (variables.empty() && !call.hasUndefined && !m_copied.isUsed)
        return;
    std::vector<SharedByte> &memory = variables[request.region.id];
    if (request.event.kind != cpu::AccessKind::Store && !memory.empty())
        loadShared(request, call, step, memory);
    if (request.event.kind == cpu::AccessKind::Load)
        return;
    if (request.event.site.statement->opcode == "stmatrix")
        return storeMatrices(request, call, step, memory);
    forEachStored(request, call, step, [&](const Undefined &value, unsigned first, unsigned bytes) {
        if (memory.empty() && value.lanes == 0)
            return;
        memory.resize(request.region.size);
        const bool replaces = request.event.kind == cpu::AccessKind::Store
            || std::ranges::contains(request.event.site.statement->modifiers, "exch");
        for (const unsigned lane : eachLane(replaces ? request.lanes : value.lanes))
            for (unsigned index = 0; index < bytes; ++index)
                memory[request.offset(lane) + first + index] = {
                    value.origin, static_cast<std::uint8_t>(value.bitsIn(lane) >> 8 * index % 64)};
    });
    if (m_copied.isUsed != nullptr && request.event.isAsync)
        keepUnwritten(request, std::exchange(m_copied, {}));
}

// Each lane gives the address of one row, and has two numbers of each matrix.
void ValueTracker::storeMatrices(const RegionAccess &request, const Call &call, const FlowStep &step,
                                 std::vector<SharedByte> &memory)
{
    const bool isTransposed = std::ranges::contains(request.event.site.statement->modifiers, "trans");
    memory.resize(request.region.size);
    for (const unsigned lane : eachLane(request.lanes)) {
        const Undefined value = call[step.sources.at(lane / 8)];
        for (unsigned index = 0; index < request.event.width; ++index) {
            const unsigned row = isTransposed ? index / 2 : lane % 8;
            const unsigned column = isTransposed ? lane % 8 : index / 2;
            const Bits bits = value.bitsIn(4 * row + column / 2) >> (16 * (column % 2) + 8 * (index % 2));
            memory[request.offset(lane) + index] = {value.origin, static_cast<std::uint8_t>(bits)};
        }
    }
}

// What a copy or an atomic mask leaves in shared memory is as unwritten as what it read.
void ValueTracker::keepUnwritten(const RegionAccess &request, const UnwrittenRead &read)
{
    std::vector<SharedByte> &memory = m_shared[request.owner()][request.region.id];
    memory.resize(request.region.size);
    const std::uint32_t origin = m_log.unwrittenRead(read);
    for (const unsigned lane : eachLane(request.lanes))
        for (const unsigned byte : eachLane(read.bytes[lane]))
            memory[request.offset(lane) + byte] = {origin, 0xff};
}

// The zeros of an atomicAnd and the ones of an atomicOr replace what was there.
void ValueTracker::defineDecidedBits(const RegionAccess &request, const Call &call, const FlowStep &step)
{
    auto &variables = m_shared[request.owner()];
    const auto memory = variables.find(request.region.id);
    if (memory == variables.end() || memory->second.empty())
        return;
    const ptx::Statement &statement = *request.event.site.statement;
    const ptx::Argument &operand = statement.arguments.at(statement.opcode == "atom" ? 2 : 1);
    const Bits kept = std::ranges::contains(statement.modifiers, "and") ? allBits : 0;
    for (const unsigned lane : eachLane(request.lanes)) {
        const Bits mask =
            operand.name.empty() ? operand.bits : request.view.frame().registerValue(operand.name, lane).value_or(kept);
        const Bits decided = (mask ^ kept) & ~call[step.sources.front()].bitsIn(lane);
        for (unsigned index = 0; index < request.event.width; ++index)
            memory->second[request.offset(lane) + index].bits &= static_cast<std::uint8_t>(~decided >> 8 * index);
    }
}

void ValueTracker::loadShared(const RegionAccess &request, Call &call, const FlowStep &step,
                              std::span<const SharedByte> memory)
{
    if (setsRegisters(request, step)) {
        return loadBytes(request, call, step, [&](unsigned lane, unsigned index) {
            const SharedByte byte = memory[request.offset(lane) + index];
            return UndefinedByte{byte.bits, byte.origin};
        });
    }
    // A wmma's fragment has no stated layout, and a bulk copy goes to memory.
    for (const unsigned lane : eachLane(request.lanes)) {
        const auto bytes = memory.subspan(request.offset(lane), request.event.width);
        const auto found = std::ranges::find_if(
            bytes, [&](SharedByte byte) { return byte.bits != 0 && !UndefinedLog::mayBePadding(byte.origin); });
        if (found == bytes.end())
            continue;
        if (request.event.site.statement->opcode == "cp")
            m_log.use(request.view, request.event.site, {request.view.active(), found->origin}, Use::Store);
        for (const ValueSlot result : step.results)
            call.set(result, request.view.active(), {cpu::allLanes, found->origin});
        return;
    }
}

void ValueTracker::storeToGlobal(const RegionAccess &request, const Call &call, const FlowStep &step)
{
    forEachStored(request, call, step, [&](const Undefined &value, unsigned first, unsigned bytes) {
        if (value.lanes == 0)
            return;
        const Type &element = m_names.elementTypeOf(request.region);
        const Undefined data = Undefined::of(value.lanes, value.origin, [&](unsigned lane) {
            const Bits bits = value.bitsIn(lane);
            const bool isNumber = bits == lowBits(8 * bytes) && step.copyAlignment == 0 && step.sources.size() <= 1;
            const bool isForgiven = UndefinedLog::mayBePadding(value.origin) && !isNumber;
            if (element.kind != TypeKind::Struct)
                return isForgiven ? 0 : bits;
            Bits kept = 0;
            for (unsigned index = 0; index < bytes; ++index)
                kept |= dataBitsAt(element, (request.offset(lane) + first + index) % element.size, !isForgiven)
                    << 8 * index % 64;
            return bits & kept;
        });
        m_log.use(request.view, request.event.site, data, Use::Store, [&] {
            return m_names.elementAt(request.region, request.offset(firstLane(data.lanes)) + first, bytes);
        });
    });
}

void ValueTracker::loadUnwritten(const RegionAccess &request, Call &call, const FlowStep &step,
                                 const UnwrittenRead &read)
{
    const ptx::Statement &statement = *request.event.site.statement;
    if (statement.opcode == "cp" && !std::ranges::contains(statement.modifiers, "bulk") && request.event.width > 1) {
        m_copied.isUsed = read.isUsed;
        for (const unsigned lane : eachLane(request.lanes))
            m_copied.bytes[lane] = read.bytes[lane];
        return;
    }
    if (request.isShared() && isAtomicMask(request)) {
        keepUnwritten(request, read);
    } else if (!setsRegisters(request, step)
               || (request.event.kind != cpu::AccessKind::Load
                   && !std::ranges::contains(statement.modifiers, "exch"))) {
        *read.isUsed = true;
        return;
    }
    // Padding is shorter than its struct's alignment.
    const std::uint32_t origin =
        UndefinedLog::asPadding(m_log.unwrittenRead(read), read.mayBePadding || read.longestGap < step.copyAlignment);
    loadBytes(request, call, step, [&](unsigned lane, unsigned index) {
        return UndefinedByte{hasLane(read.bytes[lane], index) ? Bits{0xff} : 0, origin};
    });
}

} // namespace kernelpad::analysis
