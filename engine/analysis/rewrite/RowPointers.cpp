// The Evaluator's pointers to rows, as analysis::KeptRows follows them. Memory that is not promoted cannot say which
// row a pointer has, so only the start of a row may be stored there, and whatever is loaded is taken for one.

#include "engine/analysis/rewrite/Evaluator.h"

#include <algorithm>

namespace kernelpad::rewrite {

KeptRow Evaluator::rowOf(const Routine &routine, const Source &source, const Path &path)
{
    const auto slot = routine.rowSlots.find(source.index);
    return source.kind == Source::Kind::Register && slot != routine.rowSlots.end()
        ? path.memory.rowAt(m_graph, routine.registerRows, slot->second)
        : KeptRow();
}

void Evaluator::setRow(Routine &routine, std::uint32_t result, KeptRow row, Path &path)
{
    if (result == none || (row == KeptRow() && !routine.rowSlots.contains(result)))
        return;
    const auto next = static_cast<std::uint32_t>(routine.rowSlots.size());
    path.memory.setRow(m_graph, routine.registerRows, routine.rowSlots.try_emplace(result, next).first->second, row);
}

bool Evaluator::runStepWithRows(Routine &routine, const Step &step, Path &path)
{
    using enum Step::Rule;
    const bool isAccess = (step.rule == Load || step.rule == Store || step.rule == Atomic)
        && step.sources[0].kind != Source::Kind::KernelParameter;
    const ValueId address = isAccess ? wholeAddress(step, valueOf(step.sources[0], path)) : none;
    KeptRow row = step.sources.empty() ? KeptRow() : rowOf(routine, step.sources[0], path);
    if (isAccess && step.row.isHeld && row.bytes != undefinedValue) {
        if (const auto bytes = m_graph.bitsOf(row.bytes)) {
            checkRow(address, row.start, {.bytes = *bytes, .basis = ptx::IndexedRow::Basis::Pointer},
                     step.accessBytes());
        } else {
            const ValueId distance = m_graph.pure("sub.s64 =, ?, ?", Width::Wide, {address, row.start});
            const ValueId last = m_graph.add(Width::Wide, {row.bytes, ~std::uint64_t{0}});
            for (const ValueId byte : {distance, m_graph.add(Width::Wide, {distance, step.accessBytes() - 1})})
                append(m_graph.check(m_graph.pure("setp.gt.u64 =, ?, ?", Width::Predicate, {byte, last})));
        }
    }
    if (!runStep(routine, step, path))
        return false;
    if (isAccess && step.rule != Atomic) {
        moveRows(routine, step, path, address);
    } else if (step.rule != Call) {
        if (step.row.madeBytes != 0)
            row = {path.registers[step.results[0]], m_graph.constant(step.row.madeBytes)};
        for (const std::uint32_t result : step.results)
            setRow(routine, result, step.row.passes ? row : KeptRow(), path);
    }
    return true;
}

void Evaluator::moveRows(Routine &routine, const Step &step, Path &path, ValueId address)
{
    const bool isLoad = step.rule == Step::Rule::Load;
    const unsigned bytes = ptx::bytesOf(*step.type);
    const auto [base, start] = m_graph.split(address);
    const auto object =
        static_cast<ObjectId>(base != none && m_graph[base].op == Op::Local ? m_graph[base].bits : none);
    const bool isPromoted = object != none && !m_setting.objects[object].isInMemory;
    const std::uint64_t loaded = isLoad && !isPromoted && step.row.passes ? rowBytesLoadedFrom(step, address, path) : 0;
    for (std::size_t element = 0; element < (isLoad ? step.results.size() : step.sources.size() - 1); ++element) {
        const auto slot =
            static_cast<std::uint32_t>(static_cast<std::uint32_t>(start + element * bytes) / analysis::rowSlotBytes);
        if (!isLoad) {
            const Source &stored = step.sources[1 + element];
            if (const KeptRow row = rowOf(routine, stored, path); isPromoted)
                path.memory.setRow(m_graph, object, slot, row);
            else if (row.bytes != undefinedValue)
                storeRow(address, bytes == 8 ? valueOf(stored, path) : none, row);
        } else if (const std::uint32_t result = step.results[element]; isPromoted) {
            setRow(routine, result, path.memory.rowAt(m_graph, object, slot), path);
        } else if (loaded == 0 || result == none) {
            setRow(routine, result, {}, path);
        } else {
            // No address lies in the row of what may be a part of a pointer.
            setRow(routine, result,
                   {bytes == 8 ? path.registers[result] : m_graph.constant(0), m_graph.constant(loaded)}, path);
        }
    }
}

// `value` is none for a part of a pointer.
void Evaluator::storeRow(ValueId address, ValueId value, KeptRow row)
{
    const ValueId root = m_graph[address].root;
    const auto bytes = m_graph.bitsOf(row.bytes);
    if (!bytes || value == none || root == none || !m_graph.hasOneRoot(address)) {
        append(m_graph.check(m_graph.pure("setp.ne.u64 =, ?, 0", Width::Predicate, {row.bytes})));
        return;
    }
    if (value != row.start)
        append(m_graph.check(m_graph.pure("setp.ne.u64 =, ?, ?", Width::Predicate, {value, row.start})));
    std::uint64_t &shortest =
        m_setting.rowHolders.try_emplace({m_graph[root].op, m_graph[root].bits}, *bytes).first->second;
    shortest = std::min(shortest, *bytes);
}

// 0 for memory that holds no row. A load that is not known to reach one variable must reach none that does.
std::uint64_t Evaluator::rowBytesLoadedFrom(const Step &step, ValueId address, const Path &path)
{
    using cpu::Space;
    if (const ValueId root = m_graph[address].root; root != none && m_graph.hasOneRoot(address)) {
        const auto holder = m_setting.rowHolders.find({m_graph[root].op, m_graph[root].bits});
        return holder == m_setting.rowHolders.end() ? 0 : holder->second;
    }
    for (const auto &[holder, bytes] : m_setting.rowHolders) {
        const bool isLocal = holder.first == Op::Local;
        const auto index = static_cast<std::uint32_t>(holder.second);
        const Space space = isLocal ? Space::Local : Space::Shared;
        if ((step.space != Space::Generic && step.space != space) || (isLocal && !m_setting.objects[index].isAlive))
            continue;
        const ValueId variable = isLocal
            ? addressOf(index)
            : m_graph.extend(valueOf({.kind = Source::Kind::Symbol, .index = index}, path), false);
        const ValueId start =
            m_graph.add(Width::Wide, {variable, step.space == Space::Generic ? cpu::addresses::windowOf(space) : 0});
        const std::uint64_t size =
            isLocal ? m_setting.objects[index].bytes : std::uint64_t{1} << (cpu::addresses::sharedSlotBits - 1);
        append(m_graph.check(m_graph.invert(isOutside(address, start, size))));
    }
    return 0;
}

} // namespace kernelpad::rewrite
