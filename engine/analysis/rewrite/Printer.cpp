#include "engine/analysis/rewrite/Passes.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>
#include <utility>

namespace kernelpad::rewrite {
namespace {

class BodyPrinter {
public:
    BodyPrinter(const Graph &graph, const std::vector<bool> &dropped, const std::vector<bool> &live)
        : m_graph(graph)
        , m_dropped(dropped)
        , m_live(live)
        , m_flow(graph.controlFlow())
        , m_places(live.size(), none)
        , m_uses(live.size())
        , m_isPrinted(live.size())
        , m_pureValues(graph.blocks.size())
    {
    }

    std::string print() &&
    {
        placeValues();
        m_text = fmt::format(".reg .pred %p<{0}>;\n.reg .b32 %r<{0}>;\n.reg .b64 %rd<{0}>;\n", 2 * m_live.size());
        for (const BlockId block : m_flow.order)
            printBlock(block);
        return std::move(m_text);
    }

private:
    // The statement that gives a value.
    ValueId makerOf(ValueId id) const { return m_graph[id].op == Op::Result ? m_graph[id].operands[0] : id; }

    void noteUse(ValueId id, BlockId block)
    {
        ++m_uses[id];
        m_places[makerOf(id)] = m_flow.commonDominator(m_places[makerOf(id)], block);
    }

    // A pure value goes into as few loops as its operands allow, and there where the source had it or else late.
    void placeValues()
    {
        std::vector<BlockId> earliest(m_live.size());
        for (ValueId id = 0; id < m_live.size(); ++id) {
            const Value &value = m_graph[id];
            if (!m_live[id] || value.op >= Op::Phi) {
                earliest[id] = value.block;
                continue;
            }
            for (const ValueId operand : value.operands)
                if (m_flow.position[earliest[operand]] > m_flow.position[earliest[id]])
                    earliest[id] = earliest[operand];
        }
        for (const BlockId id : m_flow.order) {
            const Block &block = m_graph.blocks[id];
            for (const ValueId phi : block.phis)
                for (std::size_t edge = 0; m_live[phi] && edge < block.predecessors.size(); ++edge)
                    noteUse(m_graph[phi].operands[edge], block.predecessors[edge]);
            for (const ValueId effect : block.effects)
                for (const ValueId operand : m_dropped[effect] ? ValueIds() : m_graph[effect].operands)
                    noteUse(operand, id);
            if (block.end == Block::End::Branch)
                noteUse(block.condition, id);
        }
        for (auto id = static_cast<ValueId>(m_live.size()); id-- > 0;) {
            const Value &value = m_graph[id];
            if (!m_live[id] || !value.isPure())
                continue;
            BlockId best = m_places[id];
            for (BlockId block = best; block != earliest[id] && block != 0;) {
                block = m_flow.dominator[block];
                if (m_flow.loopDepth(block) < m_flow.loopDepth(best) + (block == value.block ? 1 : 0))
                    best = block;
            }
            m_pureValues[m_places[id] = best].push_back(id);
            for (const ValueId operand : value.operands)
                noteUse(operand, best);
        }
    }

    static std::string registerName(Width width, std::size_t number)
    {
        return fmt::format("%{}{}", width == Width::Predicate ? "p" : width == Width::Wide ? "rd" : "r", number);
    }

    std::string nameOf(ValueId id) const
    {
        const Value &value = m_graph[id];
        return value.isNumber() ? fmt::format("{:#x}", value.bits) : registerName(value.width, id);
    }

    static std::string textOfProbe(const Value &value)
    {
        constexpr std::array kinds{"ld", "nc", "st", "update", "atom", "ticket", "fresh", "padding"};
        const ProbeForm &form = value.probe;
        return fmt::format("probe.{}{} [?+{:#x}], {}, {}, {}", kinds[std::to_underlying(form.kind)],
                           form.space == cpu::Space::Shared      ? ".shared"
                               : form.space == cpu::Space::Local ? ".local"
                                                                 : "",
                           value.bits, form.width, form.count, form.stride);
    }

    // The device runs the lanes that do not branch first, so none waits at the trap while the others go on.
    static std::string textOfCheck(ValueId id)
    {
        return fmt::format("not.pred %p{0}, ?; @%p{0} bra $pass{0}; trap; $pass{0}:", id);
    }

    void printOperands(ValueId id, BlockId block)
    {
        for (const ValueId operand : m_graph[id].operands)
            printPure(operand, block);
    }

    void printPure(ValueId id, BlockId block)
    {
        id = makerOf(id);
        if (m_graph[id].isPure() && m_places[id] == block && !m_isPrinted[id])
            printStatement(id, block, id);
    }

    void printStatement(ValueId id, BlockId block, ValueId result)
    {
        printOperands(id, block);
        m_isPrinted[id] = true;
        const Value &value = m_graph[id];
        auto operand = value.operands.begin();
        const std::string text = value.op == Op::Check ? textOfCheck(id)
            : value.text.empty()                       ? textOfProbe(value)
                                                       : value.text;
        for (const char character : text) {
            if (character == '=' || character == '?')
                m_text += nameOf(character == '=' ? result++ : *operand++);
            else
                m_text += character;
        }
        m_text += ";\n";
    }

    // The phis take their values at once, so one that another still needs is set last, or through a copy.
    void printCopies(BlockId from, BlockId to)
    {
        const Block &target = m_graph.blocks[to];
        const auto edge = std::ranges::find(target.predecessors, from) - target.predecessors.begin();
        std::vector<std::pair<ValueId, ValueId>> copies;
        for (const ValueId phi : target.phis)
            if (m_live[phi] && m_graph[phi].operands[edge] != phi)
                copies.emplace_back(phi, m_graph[phi].operands[edge]);
        const auto canBeDirect = [&](ValueId id) {
            return m_graph[id].isPure() && m_graph[id].results == 1 && m_uses[id] == 1 && m_places[id] == from
                && !m_isPrinted[id];
        };
        std::map<ValueId, unsigned> readers;
        const auto sourcesOf = [&](ValueId id) { return canBeDirect(id) ? m_graph[id].operands : ValueIds{id}; };
        for (const auto &[phi, value] : copies) {
            for (const ValueId source : sourcesOf(value)) {
                printPure(source, from);
                readers[source] += source != phi;
            }
        }
        for (const ValueId id : m_pureValues[from] | std::views::reverse)
            if (!std::ranges::contains(copies, id, &std::pair<ValueId, ValueId>::second))
                printPure(id, from);

        std::string last;
        for (const auto &[phi, value] : copies) {
            const Width width = m_graph[phi].width;
            const bool isFree = readers[phi] == 0;
            for (const ValueId source : sourcesOf(value))
                readers[source] -= source != phi;
            if (isFree && canBeDirect(value)) {
                printStatement(value, from, phi);
                continue;
            }
            printPure(value, from);
            const std::string spare = isFree ? nameOf(phi) : registerName(width, m_live.size() + phi);
            m_text += fmt::format("mov.{} {}, {};\n", typeOf(width), spare, nameOf(value));
            if (!isFree)
                last += fmt::format("mov.{} {}, {};\n", typeOf(width), nameOf(phi), spare);
        }
        m_text += last;
    }

    // Values keep the order of the source, which keeps few of them alive at once.
    void printBlock(BlockId id)
    {
        const Block &block = m_graph.blocks[id];
        m_text += fmt::format("$block{}:\n", id);
        auto pure = m_pureValues[id].rbegin();
        for (const ValueId effect : block.effects) {
            const Value &value = m_graph[effect];
            // Checks and probes may have moved up.
            const bool isOriginal = value.op < Op::Check && effect < m_graph.originalValues;
            for (; isOriginal && pure != m_pureValues[id].rend() && *pure < effect; ++pure)
                printPure(*pure, id);
            if (!m_dropped[effect] && value.probe.count != 0)
                printStatement(effect, id, effect);
        }
        if (block.end == Block::End::Jump)
            printCopies(id, block.successors[0]);
        for (const ValueId value : m_pureValues[id] | std::views::reverse)
            printPure(value, id);
        if (block.end == Block::End::Branch && block.condition != undefinedValue)
            m_text += fmt::format("@{} bra $block{};\n", nameOf(block.condition), block.successors[0]);
        m_text += block.successors.empty() ? block.end == Block::End::Exit ? "ret;\n" : "trap;\n"
                                           : fmt::format("bra $block{};\n", block.successors.back());
    }

    const Graph &m_graph;
    const std::vector<bool> &m_dropped;
    const std::vector<bool> &m_live;
    ControlFlow m_flow;
    std::vector<BlockId> m_places;
    std::vector<unsigned> m_uses;
    std::vector<bool> m_isPrinted;
    std::vector<std::vector<ValueId>> m_pureValues; // by block, the latest first
    std::string m_text;
};

} // namespace

std::string printBody(const Graph &graph, const std::vector<bool> &dropped, const std::vector<bool> &live)
{
    return BodyPrinter(graph, dropped, live).print();
}

} // namespace kernelpad::rewrite
