// The Evaluator's loads, stores and atomics.

#include "engine/analysis/rewrite/Evaluator.h"

#include "engine/ptx/StrongAccess.h"

#include <algorithm>
#include <fmt/format.h>

namespace kernelpad::rewrite {
namespace {

using cpu::ProbeKind;
using cpu::Space;

unsigned elementsOf(const Step &step)
{
    return step.has("v2") ? 2 : step.has("v4") ? 4 : step.has("v8") ? 8 : 1;
}

// One of the values that a 64-bit address is the sum of.
struct Term {
    ValueId value;
    std::uint64_t scale;
};

void collectTerms(const Graph &graph, Term term, std::vector<Term> &terms, std::uint64_t &constant)
{
    constexpr std::size_t mostTerms = 16;
    const Value &value = graph[term.value];
    if (value.op == Op::Constant) {
        constant += value.bits * term.scale;
    } else if (value.op == Op::Add && value.width == Width::Wide && terms.size() < mostTerms) {
        for (const ValueId operand : value.operands)
            collectTerms(graph, {operand, term.scale}, terms, constant);
    } else if (value.op == Op::Multiply && value.width == Width::Wide && value.bits != 0) {
        collectTerms(graph, {value.operands[0], term.scale * value.bits}, terms, constant);
    } else {
        terms.push_back(term);
    }
}

bool isExtension(const Value &value)
{
    return value.op == Op::SignExtend || value.op == Op::ZeroExtend;
}

} // namespace

unsigned Step::accessBytes() const
{
    return ptx::bytesOf(*type) * elementsOf(*this);
}

void Evaluator::probe(ProbeForm form, Offset address)
{
    if (form.space == Space::Local && !m_setting.facts.isDebugBuild())
        return;
    const ValueId base = address.base == none ? m_graph.constant(0) : address.base;
    append(m_graph.make({.op = Op::Probe, .operands = {base}, .bits = address.bits, .probe = form}));
}

// Leaving a row is a mistake only where the memory's type has one. That of a buffer is known at the launch.
void Evaluator::checkRow(ValueId address, ValueId start, const Bound &bound, unsigned width)
{
    using Basis = ptx::IndexedRow::Basis;
    if (bound.basis == Basis::Declaration) {
        append(m_graph.check(isOutside(address, start, bound.bytes)));
        return;
    }
    const ValueId root = m_graph[address].root;
    if (root != none
        && (m_graph[root].op == Op::Local || (bound.basis != Basis::Code && m_graph.hasOneRoot(address)))) {
        const Value &variable = m_graph[root];
        const Type *type = variable.op == Op::Local
            ? m_setting.objects[variable.bits].type
            : m_setting.facts.typeOfVariable(m_graph.symbols[variable.bits]->name);
        if (!type || !hasRow(*type, bound.bytes))
            return;
    }
    const std::uint64_t tail = bound.basis == Basis::Pointer ? std::min<std::uint64_t>(width - 1, bound.bytes) : 0;
    Value &check = m_graph.values[append(m_graph.check(isOutside(address, start, bound.bytes - tail)))];
    if (root == none) {
        check.operands.push_back(m_graph.split(address).base == none ? address : m_graph.split(address).base);
        check.bits = bound.bytes;
    }
}

// Whether an address is not within the `bytes` from `start` on.
ValueId Evaluator::isOutside(ValueId address, ValueId start, std::uint64_t bytes)
{
    std::vector<Term> terms;
    std::uint64_t offset = 0;
    collectTerms(m_graph, {address, 1}, terms, offset);
    collectTerms(m_graph, {start, ~std::uint64_t{0}}, terms, offset);
    for (auto term = terms.begin(); term != terms.end(); ++term) {
        const auto first = std::ranges::find(terms.begin(), term, term->value, &Term::value);
        if (first != term)
            first->scale += std::exchange(term->scale, 0);
    }
    std::erase_if(terms, [](Term term) { return term.scale == 0; });

    if (terms.empty())
        return m_graph.constant(offset >= bytes);
    const Value &first = m_graph[terms[0].value];
    if (terms.size() == 1 && isExtension(first) && offset < std::min(terms[0].scale, bytes) && bytes >> 31 == 0
        && terms[0].scale >> 31 == 0) {
        const ValueId count = m_graph.constant((bytes - offset - 1) / terms[0].scale + 1);
        return m_graph.pure("setp.ge.u32 =, ?, ?", Width::Predicate, {first.operands[0], count});
    }
    ValueId distance = m_graph.constant(offset);
    for (const Term term : terms)
        distance = m_graph.add(Width::Wide, distance, m_graph.multiply(Width::Wide, term.value, term.scale));
    return m_graph.pure("setp.ge.u64 =, ?, ?", Width::Predicate, {distance, m_graph.constant(bytes)});
}

// That a __restrict__ parameter points into another array than any other parameter does.
void Evaluator::requireApart(const Pointers &pointers)
{
    const auto isLocal = [&](ValueId root) { return root != none && m_graph[root].op == Op::Local; };
    for (std::size_t index = 0; index < pointers.size(); ++index) {
        const ValueId pointer = pointers[index].first;
        for (const auto &[other, isRestrict] : std::span(pointers).first(index)) {
            const auto [root, otherRoot] = std::minmax(m_graph[pointer].root, m_graph[other].root);
            if ((!isRestrict && !pointers[index].second)
                || (root != otherRoot && (isLocal(root) || isLocal(otherRoot))))
                continue;
            // Each shared variable has a slot of its own, as each buffer has.
            const unsigned slotBits = otherRoot != none ? cpu::addresses::sharedSlotBits : cpu::addresses::slotBits;
            append(m_graph.check(isLocal(root)
                                     ? m_graph.constant(1)
                                     : m_graph.pure("setp.lt.u64 =, ?, ?", Width::Predicate,
                                                    {m_graph.pure("xor.b64 =, ?, ?", Width::Wide, {pointer, other}),
                                                     m_graph.constant(std::uint64_t{1} << slotBits)})));
        }
    }
}

// Its own, and those of the callers that its address or its arguments come from.
Evaluator::PassedRows Evaluator::rowsAround(const Step &step, const Path &path) const
{
    PassedRows rows;
    for (const Bound &bound : step.bounds)
        rows.emplace_back(path.registers[bound.start], bound);
    for (std::uint32_t argument = 0; argument < step.parameters.size(); ++argument)
        for (const auto &[start, bound] : m_passedRows)
            if (bound.argument == step.parameters[argument])
                rows.emplace_back(start, Bound{0, bound.bytes, bound.basis, argument});
    return rows;
}

// The address for the probe, and its base in 32 bits for the access. A constant moves out of a 32-bit index, so that
// the turns of an unrolled loop share one base. If that index wraps, the probe is far outside shared memory.
std::pair<Offset, ValueId> Evaluator::sharedAddress(Offset address)
{
    std::vector<Term> terms;
    if (address.base != none)
        collectTerms(m_graph, {address.base, 1}, terms, address.bits);
    const bool isOneIndex = terms.size() <= 2 && address.bits == 0;
    ValueId wide = m_graph.constant(0);
    ValueId narrow = wide;
    for (Term term : terms) {
        const Value &value = m_graph[term.value];
        if (const Offset index = isExtension(value) ? m_graph.split(value.operands[0]) : Offset(); index.bits != 0) {
            const bool isPointer = m_graph[index.base].root != none;
            if (value.op == Op::ZeroExtend && !isOneIndex && !isPointer)
                append(m_graph.check(m_graph.pure("setp.lt.s32 =, ?, 0", Width::Predicate, {value.operands[0]})));
            term.value = m_graph.extend(index.base, !isPointer);
            address.bits += extended(index.bits, 4, true) * term.scale;
        }
        wide = m_graph.add(Width::Wide, wide, m_graph.multiply(Width::Wide, term.value, term.scale));
        narrow = m_graph.add(Width::Narrow, narrow,
                             m_graph.multiply(Width::Narrow, m_graph.extract(term.value, 0, 4), term.scale));
    }
    return {{wide, address.bits}, narrow};
}

bool Evaluator::readKernelParameter(const Routine &routine, const Step &step, Path &path)
{
    const Source &source = step.sources[0];
    const unsigned bytes = ptx::bytesOf(*step.type);
    for (std::uint64_t offset = source.bits; const std::uint32_t result : step.results) {
        if (offset + bytes > m_kernel.parameters[source.index].bytes)
            return false;
        if (result != none)
            path.registers[result] = m_graph.make(
                {Op::Parameter,
                 routine.registers[result],
                 fmt::format("ld.param.{}{} =, [$parameter{}+{}]", ptx::isSignedInteger(*step.type) ? 's' : 'u',
                             8 * bytes, source.index, offset),
                 {},
                 std::uint64_t{source.index} << 32 | offset,
                 static_cast<std::uint8_t>(bytes)});
        offset += bytes;
    }
    return true;
}

bool Evaluator::accessPromoted(const Routine &routine, const Step &step, Path &path, const ValueIds &operands,
                               Offset address)
{
    const unsigned bytes = ptx::bytesOf(*step.type);
    const unsigned elements = elementsOf(step);
    const bool isLoad = step.rule == Step::Rule::Load;
    Place place{static_cast<ObjectId>(m_graph[address.base].bits), static_cast<std::uint32_t>(address.bits), bytes};
    const Object &object = m_setting.objects[place.object];
    const bool isAligned = m_setting.module.isDebug || (object.start + address.bits) % (bytes * elements) == 0;
    if (address.bits > object.bytes || address.bits + bytes * elements > object.bytes || !isAligned
        || (isLoad ? step.results.size() != elements : operands.size() <= elements))
        return false;
    if (!isLoad && step.space != Space::Param)
        noteWork(path, false);
    for (unsigned element = 0; element < elements; ++element, place.offset += bytes) {
        if (!isLoad) {
            path.memory.write(m_graph, place, operands[1 + element]);
        } else if (const std::uint32_t result = step.results[element]; result != none) {
            const bool isSigned = ptx::isSignedInteger(*step.type);
            ValueId value = path.memory.read(m_graph, place);
            if (const auto bits = m_graph.bitsOf(value))
                value = m_graph.constant(extended(*bits, bytes, isSigned), widthOfBytes(bytes));
            else if (bytes < 4)
                value = m_graph.make({Op::Extract,
                                      Width::Narrow,
                                      fmt::format("cvt.{0}32.{0}{1} =, ?", isSigned ? 's' : 'u', 8 * bytes),
                                      {value},
                                      0,
                                      static_cast<std::uint8_t>(bytes)});
            const bool widens = routine.registers[result] == Width::Wide && bytes < 8;
            path.registers[result] = widens ? m_graph.extend(value, isSigned) : value;
        }
    }
    return true;
}

ValueId Evaluator::wholeAddress(const Step &step, ValueId operand)
{
    const Source &named = step.sources[0];
    if (operand != undefinedValue && m_graph[operand].width == Width::Narrow)
        operand = m_graph.extend(operand, false);
    return withinFrame(
        m_graph.add(Width::Wide, operand, m_graph.constant(named.kind == Source::Kind::Register ? named.bits : 0)));
}

bool Evaluator::access(const Routine &routine, const Step &step, Path &path, ValueIds operands)
{
    const Source &named = step.sources[0];
    const bool isRegister = named.kind == Source::Kind::Register;
    const bool isDirect =
        m_graph.split(operands[0]).base != none && m_graph[m_graph.split(operands[0]).base].op == Op::Frame;
    const ValueId whole = wholeAddress(step, operands[0]);
    for (const auto &[start, bound] : rowsAround(step, path))
        checkRow(whole, start, bound, step.accessBytes());

    Offset address = m_graph.split(whole);
    Space space = step.space;
    const ValueId root = m_graph[whole].root;
    const bool isLocal = root != none && m_graph[root].op == Op::Local;
    if (root != none && (space == Space::Generic || (isLocal && space == Space::Param))) {
        const bool isGeneric = space == Space::Generic && isRegister;
        space = isLocal ? Space::Local : Space::Shared;
        address.bits -= isGeneric ? cpu::addresses::windowOf(space) : 0;
    }
    const unsigned width = step.accessBytes();
    if (isLocal != (space == Space::Local) || (isLocal && step.rule == Step::Rule::Atomic))
        return false;
    if (isLocal) {
        const Object &object = m_setting.objects[m_graph[root].bits];
        if (!object.isAlive || width > object.bytes)
            return false;
        m_indexedAccesses += !isDirect && isRegister && !object.isInMemory && object.bytes > width;
        if (!object.isInMemory && address.base == root)
            return accessPromoted(routine, step, path, operands, address);
        append(m_graph.check(isOutside(m_graph.add(Width::Wide, address), root, object.bytes - width + 1)));
    }

    operands[0] = address.base == none ? m_graph.constant(0) : address.base;
    if (space == Space::Shared)
        std::tie(address, operands[0]) = sharedAddress(address);
    // The device finds any memory at a global address, and is quicker when it need not expect local memory.
    constexpr std::array spaces{".global", ".global", ".const", ".param", ".shared", ".local"};
    std::string text = fmt::format("{}{} {}", step.operation, spaces[std::to_underlying(space)], step.arguments);
    text.replace(text.find('@'), 1, fmt::format("[?+{:#x}]", address.bits));
    const bool isLoad = step.rule == Step::Rule::Load;
    const bool mayRepeat = isLoad && !ptx::isStrong(*step.statement);
    const auto key = std::tuple(m_graph.current, operands[0], text);
    if (const auto earlier = m_loads.find(key);
        earlier != m_loads.end() && takeResults(routine, step, path, earlier->second)) {
        if (std::uint64_t &line = m_graph.values[earlier->second].bits; line != step.statement->ptxLine)
            line = none;
        return true;
    }

    const bool isAtomic = step.rule == Step::Rule::Atomic;
    const Space probed = space == Space::Global ? Space::Generic : space;
    // Between blocks, an atomic of a narrower scope races as a plain update does. So does an atomic store with a plain
    // one, even of the same value.
    if (isAtomic ? space != Space::Shared && (step.has("cta") || step.has("cluster"))
                 : !isLoad && (step.has("relaxed") || step.has("release")))
        probe({ProbeKind::Update, probed, width}, address);
    else if (!isLoad || (space != Space::Const && space != Space::Param))
        probe({isAtomic             ? ProbeKind::Atomic
                   : !isLoad        ? ProbeKind::Store
                   : step.has("nc") ? ProbeKind::ReadOnlyLoad
                                    : ProbeKind::Load,
               probed, width},
              address);
    if (!isLoad)
        noteWork(path, !isLocal);
    if (!mayRepeat)
        m_loads.clear();

    const Op op = isAtomic && space != Space::Shared ? Op::Atomic : Op::Effect;
    ValueId standIn = none;
    if (op == Op::Atomic && width <= 8)
        standIn = append(m_graph.make({.op = Op::Effect,
                                       .text = fmt::format("ld.global.b{} _, [?+{:#x}]", 8 * width, address.bits),
                                       .operands = {operands[0]}}));
    const ValueId made = emit(routine, step, path,
                              {.op = op,
                               .text = std::move(text),
                               .operands = std::move(operands),
                               .bits = isLoad ? step.statement->ptxLine : standIn});
    if (mayRepeat)
        m_loads[key] = made;
    return true;
}

} // namespace kernelpad::rewrite
