#include "engine/analysis/rewrite/Passes.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>
#include <ranges>
#include <utility>

namespace kernelpad::rewrite {
namespace {

class UndefinedChecker {
public:
    explicit UndefinedChecker(Graph &graph)
        : m_graph(graph)
        , m_suspectBits(graph.values.size())
        , m_flags(graph.values.size(), none)
    {
        for (bool changed = true; std::exchange(changed, false);) {
            for (ValueId id = 0; id < m_suspectBits.size(); ++id) {
                const std::uint64_t bits = m_suspectBits[id] | suspectBitsOf(id);
                changed |= std::exchange(m_suspectBits[id], bits) != bits;
            }
        }
    }

    void run()
    {
        makeFlags();
        for (BlockId id = 0; id < m_graph.blocks.size(); ++id)
            addChecks(id);
    }

private:
    bool namesAllLanes(const Value &shuffle) const
    {
        return extended(m_graph.bitsOf(shuffle.operands[3]).value_or(0), 4, false) == cpu::allLanes;
    }

    bool mayDivideByZero(const Value &value) const
    {
        return value.op == Op::Divide
            && extended(m_graph.bitsOf(value.operands[1]).value_or(0), value.bytes, false) == 0;
    }

    // Setting a bit field clears its bits in a word that may have no value yet, and reading it masks the others.
    std::uint64_t suspectBitsOf(ValueId id) const
    {
        const Value &value = m_graph[id];
        if (!followsFromUndefined(id))
            return 0;
        if (id == undefinedValue)
            return ~std::uint64_t{0};
        std::uint64_t any = 0;
        for (const ValueId operand : value.operands)
            any |= m_suspectBits[operand];
        const auto number = value.operands.size() == 2 ? m_graph.bitsOf(value.operands[1]) : std::nullopt;
        if (value.op == Op::Phi || value.text.starts_with("or.b") || value.text.starts_with("and.b"))
            return number && value.text.starts_with("and.b") ? any & *number : any;
        if (value.op == Op::Extract && !value.text.starts_with("cvt.s"))
            return extended(any >> 8 * value.bits, value.bytes, false);
        if (value.op == Op::Pack)
            return extended(m_suspectBits[value.operands[0]], value.bytes, false)
                | extended(m_suspectBits[value.operands[1]], value.bytes, false) << 8 * value.bytes;
        if (value.op == Op::Multiply && std::has_single_bit(value.bits))
            return any * value.bits;
        if (number && *number < 32 && (value.text.starts_with("shr.u32") || value.text.starts_with("shr.u64")))
            return extended(any, value.width == Width::Wide ? 8 : 4, false) >> *number;
        return ~std::uint64_t{0};
    }

    bool mayBeUndefined(ValueId id) const { return m_suspectBits[id] != 0; }

    bool followsFromUndefined(ValueId id) const
    {
        const Value &value = m_graph[id];
        const auto isSuspect = [&](ValueId operand) { return mayBeUndefined(operand); };
        if (value.op == Op::Shuffle)
            return isSuspect(value.operands[0]) || !namesAllLanes(value);
        if (value.op == Op::Result)
            return m_graph[value.operands[0]].isPure() && isSuspect(value.operands[0]);
        return id == undefinedValue || mayDivideByZero(value)
            || ((value.isPure() || value.op == Op::Phi) && std::ranges::any_of(value.operands, isSuspect));
    }

    // A predicate that holds in the lanes where a value is undefined.
    ValueId flagOf(ValueId id)
    {
        return id == undefinedValue || !mayBeUndefined(id) ? m_graph.constant(id == undefinedValue) : m_flags[id];
    }

    // A value's operands come before it, except a phi's.
    void makeFlags()
    {
        const std::vector<bool> live = m_graph.liveValues();
        std::vector<ValueId> phis;
        for (ValueId id = 1; id < live.size(); ++id) {
            const Value &value = m_graph[id];
            if (!live[id] || !mayBeUndefined(id))
                continue;
            m_graph.current = value.block;
            if (value.op == Op::Phi) {
                m_flags[phis.emplace_back(id)] = m_graph.phi(value.block, Width::Predicate, {});
            } else if (value.op == Op::Shuffle) {
                m_flags[id] = flagOfShuffle(id);
            } else {
                ValueId flag = m_graph.constant(0);
                if (mayDivideByZero(value))
                    flag = m_graph.pure(fmt::format("setp.eq.u{} =, ?, 0", 8 * value.bytes), Width::Predicate,
                                        {value.operands[1]});
                for (const ValueId operand : value.operands)
                    flag = m_graph.either(flag, flagOf(operand));
                m_flags[id] = flag;
            }
        }
        for (const ValueId phi : phis)
            for (const ValueId operand : m_graph[phi].operands)
                m_graph.values[m_flags[phi]].operands.push_back(flagOf(operand));
    }

    // A second shuffle passes 1 for a defined value. A lane that takes no part gives 0.
    ValueId flagOfShuffle(ValueId id)
    {
        const Value &shuffle = m_graph[id];
        ValueIds operands = shuffle.operands;
        operands[0] = m_graph.select(Width::Narrow, m_graph.constant(0), m_graph.constant(1), flagOf(operands[0]));
        const ValueId second = m_secondShuffles[id] = m_graph.make(
            {Op::Effect, Width::Narrow, shuffle.text.substr(0, shuffle.text.find(' ')) + " =, ?, ?, ?, ?", operands});
        return m_graph.pure("setp.eq.u32 =, ?, 0", Width::Predicate, {second});
    }

    void addChecks(BlockId id)
    {
        Block &block = m_graph.blocks[m_graph.current = id];
        const auto check = [&](ValueId used) {
            if (mayBeUndefined(used))
                block.effects.push_back(m_graph.check(flagOf(used)));
        };
        bool hasAllLanes = false;
        for (const ValueId effect : std::exchange(block.effects, {})) {
            const Value &value = m_graph[effect];
            if (value.op != Op::Check && value.op != Op::Probe)
                std::ranges::for_each(value.operands | std::views::drop(value.op == Op::Shuffle ? 1 : 0), check);
            if (const auto second = m_secondShuffles.find(effect); second != m_secondShuffles.end()) {
                block.effects.push_back(second->second);
            } else if (value.op == Op::Shuffle && !std::exchange(hasAllLanes, true)) {
                block.effects.push_back(m_graph.make({.op = Op::Effect, .text = "probe.whole"}));
            }
            block.effects.push_back(effect);
        }
        if (block.end == Block::End::Branch)
            check(block.condition);
    }

    Graph &m_graph;
    std::vector<std::uint64_t> m_suspectBits; // that may be undefined
    std::vector<ValueId> m_flags;
    std::map<ValueId, ValueId> m_secondShuffles;
};

} // namespace

void checkUndefinedValues(Graph &graph)
{
    UndefinedChecker(graph).run();
}

} // namespace kernelpad::rewrite
