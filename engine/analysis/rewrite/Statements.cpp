// The Evaluator's statements, other than accesses.

#include "engine/analysis/rewrite/Evaluator.h"
#include "engine/analysis/rewrite/Folding.h"

#include <bit>
#include <fmt/format.h>

namespace kernelpad::rewrite {

ValueId Evaluator::append(ValueId effect)
{
    m_graph.blocks[m_graph.current].effects.push_back(effect);
    return effect;
}

// The device also counts a call or a store to local memory, where a barrier comes before it.
void Evaluator::noteWork(Path &path, bool isVisible)
{
    if (isVisible || m_hasSeenBarrier)
        path.memory.write(m_graph, hasWorked, m_graph.constant(1));
}

ValueId Evaluator::addressOf(ObjectId object)
{
    return m_graph.make({Op::Local, Width::Wide, fmt::format("mov.u64 =, $local{}", object), {}, object});
}

// An address that is a constant away from a frame's start, as that of the object which is there.
ValueId Evaluator::withinFrame(ValueId address)
{
    const auto [base, bits] = m_graph.split(address);
    if (base == none || m_graph[base].op != Op::Frame)
        return address;
    const auto offset = static_cast<std::uint32_t>(bits); // without the window of a generic address
    auto object = static_cast<ObjectId>(m_graph[base].bits);
    while (!m_setting.objects[object].isLast && m_setting.objects[object + 1].start <= offset)
        ++object;
    return m_graph.add(Width::Wide, {addressOf(object), bits - m_setting.objects[object].start});
}

ValueId Evaluator::specialValue(const ptx::Argument &name)
{
    const bool isWide = name.name == "%clock64" || name.name == "%globaltimer";
    const Op op = isWide || name.name == "%clock"                                         ? Op::Effect
        : name.name == "%ctaid"                                                           ? Op::BlockIndex
        : name.name == "%tid" || name.name == "%warpid" || name.name.starts_with("%lane") ? Op::ThreadIndex
                                                                                          : Op::Other;
    const ValueId value = m_graph.make({op, isWide ? Width::Wide : Width::Narrow,
                                        fmt::format("mov.u{} =, {}{}{}", isWide ? 64 : 32, name.name,
                                                    name.selector.empty() ? "" : ".", name.selector)});
    return op == Op::Effect ? append(value) : value;
}

ValueId Evaluator::valueOf(const Source &source, const Path &path)
{
    const auto past = [&](ValueId start) { return m_graph.add(m_graph[start].width, {start, source.bits}); };
    switch (source.kind) {
    case Source::Kind::Number: return m_graph.constant(source.bits);
    case Source::Kind::Register:
        return source.negated ? m_graph.invert(path.registers[source.index]) : path.registers[source.index];
    case Source::Kind::Special: return specialValue(*source.written);
    case Source::Kind::Object: return past(addressOf(source.index));
    case Source::Kind::Frame:
        return past(m_graph.make({Op::Frame, Width::Wide, fmt::format("frame {}", source.index), {}, source.index}));
    case Source::Kind::KernelParameter:
        return past(m_graph.pure(fmt::format("mov.u64 =, $parameter{}", source.index), Width::Wide, {}));
    case Source::Kind::Symbol: break;
    }
    const ptx::Variable &variable = *m_setting.symbols[source.index];
    const bool isShared = variable.storage == ptx::Storage::Shared;
    return past(m_graph.make(
        {Op::Symbol,
         isShared ? Width::Narrow : Width::Wide,
         isShared ? fmt::format("mov.u32 =, $shared{}", source.index) : fmt::format("mov.u64 =, {}", variable.name),
         {},
         source.index}));
}

ValueId Evaluator::emit(const Routine &routine, const Step &step, Path &path, Value value)
{
    boost::container::small_vector<Width, 4> widths;
    for (const std::uint32_t result : step.results)
        if (result != none)
            widths.push_back(routine.registers[result]);
    if (value.text.empty())
        value.text = step.operation + ' ' + step.arguments;
    value.width = widths.empty() ? Width::Narrow : widths.front();
    const bool isPure = value.isPure();
    const ValueId id =
        m_graph.make(std::move(value), std::span(widths.data(), widths.size()).subspan(widths.empty() ? 0 : 1));
    if (!isPure)
        append(id);
    takeResults(routine, step, path, id);
    return id;
}

bool Evaluator::takeResults(const Routine &routine, const Step &step, Path &path, ValueId maker)
{
    bool fits = true;
    for (const std::uint32_t result : step.results) {
        if (result != none) {
            fits &= m_graph[maker].width == routine.registers[result];
            path.registers[result] = maker++;
        }
    }
    return fits;
}

bool Evaluator::runPure(const Routine &routine, const Step &step, Path &path, ValueIds operands)
{
    if (step.results.size() == 1 && step.results[0] != none) {
        const Width width = routine.registers[step.results[0]];
        if (const auto folded = fold(m_graph, *step.statement, width, operands)) {
            path.registers[step.results[0]] = step.statement->opcode == "add" ? withinFrame(*folded) : *folded;
            return true;
        }
    }
    emit(routine, step, path, {.op = Op::Other, .operands = std::move(operands)});
    return true;
}

void Evaluator::probeWarpSync(ValueId mask)
{
    m_loads.clear();
    append(m_graph.make(
        {.op = Op::Probe, .text = "probe.sync ?", .operands = {mask}, .probe = {cpu::ProbeKind::WarpSync}}));
}

// A power of two. Bits 8 to 12 of `bounds` hold 32 less the width.
void Evaluator::requireShuffleWidth(ValueId bounds)
{
    if (const auto bits = m_graph.bitsOf(bounds)) {
        append(m_graph.check(m_graph.constant(!std::has_single_bit(cpu::warpSize - (*bits >> 8 & 31)))));
        return;
    }
    const auto apply = [&](std::string text, ValueId operand) {
        return m_graph.pure(std::move(text), Width::Narrow, {operand});
    };
    const ValueId ones = apply("popc.b32 =, ?", apply("sub.s32 =, 0x2000, ?", apply("and.b32 =, ?, 0x1f00", bounds)));
    append(m_graph.check(m_graph.pure("setp.ne.u32 =, ?, 1", Width::Predicate, {ones})));
}

bool Evaluator::runStep(const Routine &routine, const Step &step, Path &path)
{
    using enum Step::Rule;
    if (step.rule == Unsupported || step.rule == Ignored)
        return step.rule == Ignored;
    if (step.rule == Unset) {
        if (step.results.empty())
            renew(step.sources[0].index, path);
        else
            path.registers[step.results[0]] = undefinedValue;
        return true;
    }
    if (step.rule == Call)
        return callFunction(step, path);
    if (step.rule == Load && step.sources[0].kind == Source::Kind::KernelParameter)
        return readKernelParameter(routine, step, path);
    ValueIds operands;
    for (const Source &source : step.sources)
        operands.push_back(valueOf(source, path));

    switch (step.rule) {
    case Load:
    case Store:
    case Atomic: return access(routine, step, path, std::move(operands));
    case MatrixMove:
    case Texture:
    case Copy: return transfer(routine, step, path, std::move(operands));
    case CopyGroup:
        m_loads.clear();
        groupCopies(step, operands);
        return true;
    case Pure: return runPure(routine, step, path, std::move(operands));
    case Move:
    case ConvertAddress: {
        if (step.arguments != "=, ?")
            return false;
        const Width width = routine.registers[step.results[0]];
        ValueId value = operands[0];
        if (const auto bits = m_graph.bitsOf(value))
            value = m_graph.constant(*bits, width);
        else if (value != undefinedValue && m_graph[value].width != width)
            value = width == Width::Wide ? m_graph.extend(value, false) : m_graph.extract(value, 0, 4);
        const std::uint64_t window = step.rule == Move ? 0 : cpu::addresses::toGeneric(step.space, 0);
        if (window != 0)
            value = m_graph.add(width, value, m_graph.constant(step.has("to") ? -window : window, width));
        path.registers[step.results[0]] = value;
        return true;
    }
    case Shuffle: {
        if (operands.size() != 4 || step.results.empty() || step.results[0] == none)
            return false;
        requireShuffleWidth(operands[2]);
        emit(routine, step, path, {.op = Op::Shuffle, .operands = std::move(operands)});
        return true;
    }
    case Barrier:
        m_hasSeenBarrier = true;
        m_loads.clear();
        path.memory.write(m_graph, hasWorked, m_graph.constant(0));
        emit(routine, step, path, {.op = Op::Barrier, .operands = std::move(operands)});
        return true;
    case Fence:
        m_loads.clear();
        append(m_graph.make({.op = Op::Probe, .text = "probe.fence", .probe = {cpu::ProbeKind::Fence}}));
        return true;
    case WarpSync: probeWarpSync(operands[0]); [[fallthrough]];
    default: emit(routine, step, path, {.op = Op::Effect, .operands = std::move(operands)}); return true;
    }
}

} // namespace kernelpad::rewrite
