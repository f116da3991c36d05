#include "engine/analysis/rewrite/Routine.h"

#include "engine/analysis/rewrite/Steps.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace kernelpad::rewrite {
namespace {

class RoutineBuilder {
public:
    RoutineBuilder(const ptx::Function &function, RoutineSetting &setting)
        : m_function(function)
        , m_reader(function, setting, m_routine)
    {
        for (const ptx::Label &label : function.labels)
            m_labels[{label.scope, label.name}] = label.statement;
    }

    Routine build() &&
    {
        BlockId block = addBlock();
        for (const ptx::Statement &statement : m_function.statements)
            if (const std::uint32_t target = targetOf(statement); target != none && !m_targets.contains(target))
                m_targets[target] = addBlock();
        for (std::uint32_t index = 0; index <= m_function.statements.size(); ++index) {
            if (const auto target = m_targets.find(index); target != m_targets.end())
                m_successors[std::exchange(block, target->second)] = {target->second};
            if (index < m_function.statements.size())
                block = addStatement(block, m_function.statements[index]);
        }
        m_routine.blocks[block].end = RoutineBlock::End::Return;
        m_routine.flow = ControlFlow(std::move(m_successors));
        m_routine.isSupported &= m_routine.flow.isReducible;
        if (m_routine.isSupported) {
            findLiveRegisters();
            findMembers();
        }
        return std::move(m_routine);
    }

private:
    BlockId addBlock()
    {
        m_routine.blocks.emplace_back();
        m_successors.emplace_back();
        return static_cast<BlockId>(m_successors.size() - 1);
    }

    std::uint32_t targetOf(const ptx::Statement &statement) const
    {
        if (statement.opcode != "bra" || statement.arguments.size() != 1)
            return none;
        for (std::uint32_t scope = statement.scope; scope != none; scope = m_function.enclosingScopes[scope])
            if (const auto found = m_labels.find({scope, statement.arguments[0].name}); found != m_labels.end())
                return found->second;
        return none;
    }

    // Gives the block that the next statement goes into.
    BlockId addStatement(BlockId block, const ptx::Statement &statement)
    {
        if (!statement.guard)
            return addUnguarded(block, statement);
        const auto guard = m_reader.sourceOf(*statement.guard, statement.scope);
        m_routine.isSupported &= guard.has_value();
        const BlockId run = addBlock();
        const BlockId skip = addBlock();
        m_routine.blocks[block].end = RoutineBlock::End::Branch;
        m_routine.blocks[block].condition = guard.value_or(Source());
        m_routine.blocks[block].endsInGuard = statement.opcode != "bra";
        m_successors[block] = {run, skip};
        const BlockId last = addUnguarded(run, statement);
        m_successors[last] = {skip};
        return skip;
    }

    BlockId addUnguarded(BlockId block, const ptx::Statement &statement)
    {
        std::ranges::move(m_reader.stepsBefore(statement), std::back_inserter(m_routine.blocks[block].steps));
        if (const std::uint32_t target = targetOf(statement); target != none) {
            m_successors[block] = {m_targets.at(target)};
        } else if (statement.opcode == "ret" || statement.opcode == "exit") {
            m_routine.blocks[block].end =
                statement.opcode == "ret" ? RoutineBlock::End::Return : RoutineBlock::End::Exit;
        } else {
            m_routine.blocks[block].steps.push_back(m_reader.read(statement));
            return block;
        }
        return addBlock();
    }

    void findLiveRegisters()
    {
        const ControlFlow &flow = m_routine.flow;
        for (const BlockId id : flow.order) {
            RoutineBlock &block = m_routine.blocks[id];
            block.live.resize(m_routine.registers.size());
            block.assigned.resize(m_routine.registers.size());
            const auto read = [&](const Source &source) {
                if (source.kind == Source::Kind::Register && !block.assigned[source.index])
                    block.live.set(source.index);
            };
            for (const Step &step : block.steps) {
                std::ranges::for_each(step.sources, read);
                for (const Bound &bound : step.bounds)
                    read({.kind = Source::Kind::Register, .index = bound.start});
                for (const std::uint32_t result : step.results)
                    if (result != none && step.statement->opcode != "call")
                        block.assigned.set(result);
                for (const auto &[pointer, isRestrict] : step.restricts)
                    read({.kind = Source::Kind::Register, .index = pointer});
            }
            read(block.condition);
        }
        for (bool changed = true; std::exchange(changed, false);) {
            for (const BlockId id : flow.order | std::views::reverse) {
                RoutineBlock &block = m_routine.blocks[id];
                for (const BlockId next : flow.successors[id]) {
                    const boost::dynamic_bitset<> passed = m_routine.blocks[next].live - block.assigned;
                    changed |= !passed.is_subset_of(block.live);
                    block.live |= passed;
                }
            }
        }
    }

    void findMembers()
    {
        const ControlFlow &flow = m_routine.flow;
        const auto around = [&](BlockId id) { return flow.loop[id] == id ? flow.outerLoop[id] : flow.loop[id]; };
        for (const BlockId id : flow.order)
            (around(id) == none ? m_routine.members : m_routine.blocks[around(id)].members).push_back(id);
        for (const BlockId id : flow.order | std::views::reverse)
            if (around(id) != none)
                m_routine.blocks[around(id)].assigned |= m_routine.blocks[id].assigned;
    }

    const ptx::Function &m_function;
    Routine m_routine;
    StepReader m_reader;
    std::map<std::pair<std::uint32_t, std::string_view>, std::uint32_t> m_labels;
    std::map<std::uint32_t, BlockId> m_targets; // by statement
    std::vector<BlockIds> m_successors;
};

} // namespace

Routine prepareRoutine(const ptx::Function &function, RoutineSetting &setting)
{
    return RoutineBuilder(function, setting).build();
}

} // namespace kernelpad::rewrite
