#include "engine/analysis/rewrite/Graph.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>

namespace kernelpad::rewrite {

std::optional<std::uint64_t> Graph::bitsOf(ValueId id) const
{
    return values[id].op == Op::Constant ? std::optional(values[id].bits) : std::nullopt;
}

Offset Graph::split(ValueId id) const
{
    const Value &value = values[id];
    if (value.op == Op::Constant)
        return {none, value.bits};
    const auto bits = value.op == Op::Add ? bitsOf(value.operands[1]) : std::nullopt;
    return bits ? Offset{value.operands[0], *bits} : Offset{id, 0};
}

bool Graph::isKnownAtLaunch(ValueId id, unsigned depth) const
{
    constexpr unsigned deepest = 8;
    const Value &value = values[id];
    return value.op == Op::Constant
        || (value.isPure() && value.op != Op::ThreadIndex && value.op != Op::BlockIndex && depth < deepest
            && std::ranges::all_of(value.operands, [&](ValueId each) { return isKnownAtLaunch(each, depth + 1); }));
}

bool Graph::hasOneRoot(ValueId address) const
{
    const Value &value = values[address];
    const auto holds = [&](ValueId operand) { return values[operand].root == none || hasOneRoot(operand); };
    return value.op != Op::Phi && value.op != Op::Select && std::ranges::all_of(value.operands, holds);
}

ValueId Graph::constant(std::uint64_t bits, Width width)
{
    bits = width == Width::Predicate ? bits != 0 : width == Width::Narrow ? extended(bits, 4, false) : bits;
    const auto [entry, isNew] = m_constants.try_emplace(bits, static_cast<ValueId>(values.size()));
    if (isNew)
        values.push_back({.op = Op::Constant, .width = Width::Wide, .bits = bits});
    return entry->second;
}

ValueId Graph::make(Value value, std::span<const Width> further)
{
    ++made;
    const auto id = static_cast<ValueId>(values.size());
    if (value.isPure()) {
        std::string key = value.text;
        key += {'\0', static_cast<char>(value.op), static_cast<char>(value.width), static_cast<char>(value.bytes)};
        key.append(reinterpret_cast<const char *>(value.operands.data()), value.operands.size() * sizeof(ValueId));
        if (const auto [entry, isNew] = m_pure.try_emplace(std::move(key), id); !isNew)
            return entry->second;
    }
    const bool isShared = value.op == Op::Symbol && symbols[value.bits]->storage == ptx::Storage::Shared;
    if (isShared || value.op == Op::Local)
        value.root = id;
    value.results = static_cast<std::uint8_t>(value.op == Op::Phi ? 1 : std::ranges::count(value.text, '='));
    value.block = current;
    values.push_back(std::move(value));
    for (const Width width : further)
        values.push_back({.op = Op::Result, .width = width, .operands = {id}, .block = current});
    return id;
}

ValueId Graph::pure(std::string text, Width width, ValueIds operands)
{
    return make({Op::Other, width, std::move(text), std::move(operands)});
}

ValueId Graph::commonRoot(std::span<const ValueId> choices) const
{
    ValueId common = none;
    for (const ValueId choice : choices) {
        const ValueId root = values[choice].root;
        if (values[choice].isNumber())
            continue;
        if (root == none
            || (common != none && root != common && (values[root].op == Op::Local || values[common].op == Op::Local)))
            return none;
        common = root;
    }
    return common;
}

ValueId Graph::phi(BlockId block, Width width, ValueIds operands)
{
    const ValueId root = commonRoot({operands.data(), operands.size()});
    const ValueId id = make({.op = Op::Phi, .width = width, .operands = std::move(operands), .root = root});
    values[id].block = block;
    blocks[block].phis.push_back(id);
    return id;
}

ValueId Graph::add(Width width, ValueId a, ValueId b)
{
    const Offset left = split(a);
    const Offset right = split(b);
    ValueId base = std::min(left.base, right.base);
    if (left.base != none && right.base != none)
        base = make({.op = Op::Add,
                     .width = width,
                     .text = width == Width::Wide ? "add.s64 =, ?, ?" : "add.s32 =, ?, ?",
                     .operands = {left.base, right.base},
                     .root = std::min(values[left.base].root, values[right.base].root)});
    return add(width, {base, left.bits + right.bits});
}

ValueId Graph::add(Width width, Offset sum)
{
    const ValueId offset = constant(sum.bits, width);
    if (sum.base == none || values[offset].bits == 0)
        return sum.base == none ? offset : sum.base;
    return make({.op = Op::Add,
                 .width = width,
                 .text = width == Width::Wide ? "add.s64 =, ?, ?" : "add.s32 =, ?, ?",
                 .operands = {sum.base, offset},
                 .root = values[sum.base].root});
}

// A product with 0 stays, since its other factor may be undefined.
ValueId Graph::multiply(Width width, ValueId value, std::uint64_t factor)
{
    factor = values[constant(factor, width)].bits;
    auto [base, bits] = split(value);
    if (base != none && factor != 1) {
        const bool shifts = std::has_single_bit(factor);
        base = make({Op::Multiply,
                     width,
                     fmt::format("{}{} =, ?, ?", shifts ? "shl.b" : "mul.lo.s", width == Width::Wide ? 64 : 32),
                     {base, constant(shifts ? std::countr_zero(factor) : factor)},
                     factor});
    }
    return add(width, {base, bits * factor});
}

ValueId Graph::extend(ValueId narrow, bool isSigned)
{
    if (const auto bits = bitsOf(narrow))
        return constant(extended(*bits, 4, isSigned));
    return make({.op = isSigned ? Op::SignExtend : Op::ZeroExtend,
                 .width = Width::Wide,
                 .text = isSigned ? "cvt.s64.s32 =, ?" : "cvt.u64.u32 =, ?",
                 .operands = {narrow},
                 .root = values[narrow].root});
}

ValueId Graph::extract(ValueId whole, unsigned first, unsigned bytes)
{
    const Value &value = values[whole];
    if (value.op == Op::Constant)
        return constant(extended(value.bits >> 8 * first, bytes, false));
    if (whole == undefinedValue || (first == 0 && value.width == widthOfBytes(bytes)))
        return whole;
    if (first == 0 && (value.op == Op::SignExtend || value.op == Op::ZeroExtend))
        return value.operands[0];
    const std::string text = value.width == Width::Narrow ? fmt::format("shr.u32 =, ?, {}", 8 * first)
        : first == 0                                      ? "cvt.u32.u64 =, ?"
        : first == 4                                      ? "mov.b64 {_, =}, ?"
                                                          : "";
    if (text.empty())
        return extract(pure(fmt::format("shr.u64 =, ?, {}", 8 * first), Width::Wide, {whole}), 0, bytes);
    const auto kept = static_cast<std::uint8_t>(value.width == Width::Narrow ? 4 - first : 4);
    return make({Op::Extract, Width::Narrow, text, {whole}, first, kept});
}

ValueId Graph::pack(ValueId low, ValueId high, unsigned bytesOfEach)
{
    if (bitsOf(low) && bitsOf(high))
        return constant(extended(*bitsOf(low), bytesOfEach, false)
                        | extended(*bitsOf(high), bytesOfEach, false) << 8 * bytesOfEach);
    return make({Op::Pack,
                 widthOfBytes(2 * bytesOfEach),
                 fmt::format("mov.b{} =, {{?, ?}}", 16 * bytesOfEach),
                 {low, high},
                 0,
                 static_cast<std::uint8_t>(bytesOfEach)});
}

ValueId Graph::invert(ValueId predicate)
{
    if (const auto bits = bitsOf(predicate))
        return constant(*bits == 0);
    const Value &value = values[predicate];
    return value.op == Op::Not ? value.operands[0] : make({Op::Not, Width::Predicate, "not.pred =, ?", {predicate}});
}

ValueId Graph::either(ValueId a, ValueId b)
{
    if (const auto bits = bitsOf(a))
        return *bits != 0 ? a : b;
    if (bitsOf(b))
        return either(b, a);
    return a == b ? a : pure("or.pred =, ?, ?", Width::Predicate, {std::min(a, b), std::max(a, b)});
}

ValueId Graph::select(Width width, ValueId ifTrue, ValueId ifFalse, ValueId predicate)
{
    if (const auto bits = bitsOf(predicate))
        return *bits != 0 ? ifTrue : ifFalse;
    return make({.op = Op::Select,
                 .width = width,
                 .text = fmt::format("selp.{} =, ?, ?, ?", typeOf(width)),
                 .operands = {ifTrue, ifFalse, predicate},
                 .root = commonRoot(std::array{ifTrue, ifFalse})});
}

BlockId Graph::addBlock()
{
    blocks.emplace_back();
    return static_cast<BlockId>(blocks.size() - 1);
}

void Graph::link(BlockId from, BlockId to)
{
    blocks[from].successors.push_back(to);
    blocks[from].end = blocks[from].successors.size() == 1 ? Block::End::Jump : Block::End::Branch;
    blocks[to].predecessors.push_back(from);
}

ControlFlow Graph::controlFlow() const
{
    std::vector<BlockIds> successors;
    for (const Block &block : blocks)
        successors.push_back(block.successors);
    return ControlFlow(std::move(successors));
}

std::vector<bool> Graph::liveValues(const std::vector<bool> &dropped) const
{
    std::vector<ValueId> work;
    for (const Block &block : blocks) {
        std::ranges::copy_if(block.effects, std::back_inserter(work),
                             [&](ValueId effect) { return dropped.empty() || !dropped[effect]; });
        if (block.end == Block::End::Branch)
            work.push_back(block.condition);
    }
    std::vector<bool> live(values.size());
    while (!work.empty()) {
        const ValueId id = work.back();
        work.pop_back();
        if (!live[id])
            work.insert(work.end(), values[id].operands.begin(), values[id].operands.end());
        live[id] = true;
    }
    return live;
}

} // namespace kernelpad::rewrite
