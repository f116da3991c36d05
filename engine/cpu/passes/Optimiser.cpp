#include "engine/cpu/passes/Passes.h"

#include "engine/cpu/access/WarpAccess.h"
#include "engine/cpu/decode/InstructionSet.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

namespace kernelpad::cpu {
namespace {

// PTX is not in single-assignment form, though most of its registers are written once.
struct Usage {
    std::uint32_t writes = 0;
    std::uint32_t reads = 0;
    // The latest write that the walk has passed. A parameter is written at position 0, by no node.
    const Node *writer = nullptr;
    std::uint32_t position = 0;
    bool isInLoop = false;
    std::uint32_t readsAsNumber = 0; // by nodes that treat every NaN alike
};

struct ScaledIndex {
    Operand index;
    AddressForm form;
    std::uint64_t scale = 1;
};

// An address as a sum.
struct AddressTerms {
    std::uint64_t constant = 0;
    std::vector<Operand> uniform;
    std::vector<Operand> varying;
};

class Optimiser {
public:
    Optimiser(KernelBuilder &kernel, FunctionDraft &draft)
        : m_kernel(kernel)
        , m_graph(draft.graph)
    {
        for (const Row &parameter : draft.code->parameters)
            ++usage(parameter.operand).writes;
        for (const BasicBlock &block : m_graph) {
            for (const Node &node : block.nodes) {
                for (const Operand operand : node.destinations)
                    ++usage(operand).writes;
                for (const Operand operand : node.sources)
                    ++usage(operand).reads;
            }
        }
    }

    void run()
    {
        std::vector<unsigned> ways(m_graph.size());
        for (const BasicBlock &block : m_graph)
            for (const std::uint32_t next : block.successors())
                ++ways[next];
        for (std::uint32_t index = 0; index < m_graph.size(); ++index) {
            BasicBlock &block = m_graph[index];
            // A block that only follows the one before counts as part of it.
            if (index == 0 || ways[index] != 1 || !std::ranges::contains(m_graph[index - 1].successors(), index))
                m_blockStart = m_position + 1;
            for (Node &node : block.nodes) {
                ++m_position;
                simplify(node);
                for (const Operand operand : node.destinations) {
                    Usage &written = usage(operand);
                    written = {written.writes, written.reads, &node, m_position, block.isInLoop};
                }
            }
        }
        for (BasicBlock &block : m_graph | std::views::reverse)
            removeUnused(block);
        for (BasicBlock &block : m_graph)
            compact(block);
        for (const Node &sum : m_uniformSums)
            m_kernel.addToPrologue(row(sum.destinations[0]).bank, sum);
        relaxNans();
    }

private:
    Usage &usage(Operand operand) { return m_usages[operand.code]; }
    Register &row(Operand operand) { return m_kernel.registers()[operand.code]; }
    bool isUniform(Operand operand) { return row(operand).bank == Bank::Launch || row(operand).bank == Bank::Block; }

    static bool isPure(const Node &node)
    {
        return node.effect == Effect::None && node.flow == Flow::Straight && !node.wholeWarp;
    }

    void replace(Operand &source, Operand with)
    {
        --usage(source).reads;
        ++usage(with).reads;
        source = with;
    }

    // The node that gave a register its value, if running it again here would give the same.
    const Node *recipeOf(Operand operand)
    {
        const Usage made = usage(operand);
        const bool isInThisBlock = made.position >= m_blockStart;
        if (!made.writer || !isPure(*made.writer) || (made.writes > 1 && !isInThisBlock))
            return nullptr;
        const auto isUnchanged = [&](Operand source) {
            const Usage &input = usage(source);
            const bool isSettled = input.writes == 1 && !input.isInLoop && (input.writer || row(source).isPinned);
            return row(source).bank != Bank::Frame || (input.position < made.position && (isInThisBlock || isSettled));
        };
        return std::ranges::all_of(made.writer->sources, isUnchanged) ? made.writer : nullptr;
    }

    const Node *recipeOf(Operand operand, Pattern pattern)
    {
        const Node *recipe = recipeOf(operand);
        return recipe && recipe->pattern == pattern ? recipe : nullptr;
    }

    void simplify(Node &node)
    {
        for (Operand &source : node.sources)
            if (const Node *copy = recipeOf(source, Pattern::Move))
                replace(source, copy->sources[0]);
        if (node.pattern == Pattern::Access)
            foldAddress(node);
        else if (node.flow == Flow::Branch)
            foldCondition(node);
        else if (isPure(node))
            hoist(node);
    }

    // Only marks the results; the node stays until it is known to be needed.
    void hoist(const Node &node)
    {
        Bank bank = Bank::Launch;
        for (const Operand source : node.sources) {
            const Bank needed = row(source).bank;
            if (needed == Bank::Frame || (needed != Bank::Launch && bank != Bank::Launch && needed != bank))
                return;
            bank = std::max(bank, needed);
        }
        if (std::ranges::all_of(node.destinations,
                                [&](Operand result) { return usage(result).writes == 1 && !row(result).isPinned; }))
            for (const Operand result : node.destinations)
                row(result).bank = bank;
    }

    void foldCondition(Node &branch)
    {
        unsigned deadReads = 0; // by an inversion that nothing needs any more
        if (const Node *inversion = recipeOf(branch.sources[0], Pattern::Invert)) {
            deadReads = usage(branch.sources[0]).reads == 1 ? 1 : 0;
            replace(branch.sources[0], inversion->sources[0]);
            std::swap(branch.labels[0], branch.labels[1]);
        }
        const Operand condition = branch.sources[0];
        const Node *comparison = recipeOf(condition, Pattern::Compare);
        if (!comparison || row(condition).bank != Bank::Frame || usage(condition).reads - deadReads != 1)
            return;
        branch.handler = comparison->branchingHandler;
        branch.mode = comparison->mode;
        branch.sources = comparison->sources;
        --usage(condition).reads;
        for (const Operand source : branch.sources)
            ++usage(source).reads;
    }

    std::optional<ScaledIndex> scaledIndexOf(Operand operand, bool mayBeProduct = true)
    {
        const Node *recipe = recipeOf(operand);
        if (!recipe || recipe->sources.empty())
            return std::nullopt;
        const auto factor = recipe->sources.size() > 1 ? row(recipe->sources[1]).constant : 1;
        std::optional<ScaledIndex> found;
        if (recipe->pattern == Pattern::ExtendSigned)
            found = {recipe->sources[0], AddressForm::SignedIndex};
        else if (recipe->pattern == Pattern::ExtendUnsigned)
            found = {recipe->sources[0], AddressForm::UnsignedIndex};
        else if (mayBeProduct
                 && (recipe->pattern == Pattern::ShiftLeftWide || recipe->pattern == Pattern::MultiplyWide))
            found = scaledIndexOf(recipe->sources[0], false);
        if (!found || !factor || *factor > AccessMode::largestScale)
            return std::nullopt;
        found->scale *= recipe->pattern == Pattern::ShiftLeftWide ? 1 << std::min<std::uint64_t>(*factor, 30) : *factor;
        return found->scale > 0 && found->scale <= AccessMode::largestScale ? found : std::nullopt;
    }

    void collectTerms(Operand operand, AddressTerms &terms, int depth = 0)
    {
        constexpr int deepest = 4;
        if (const auto known = row(operand).constant) {
            terms.constant += *known;
        } else if (isUniform(operand)) {
            terms.uniform.push_back(operand);
        } else if (const Node *sum = depth < deepest ? recipeOf(operand, Pattern::AddWide) : nullptr) {
            collectTerms(sum->sources[0], terms, depth + 1);
            collectTerms(sum->sources[1], terms, depth + 1);
        } else {
            terms.varying.push_back(operand);
        }
    }

    Operand uniformSumOf(std::span<const Operand> terms)
    {
        if (terms.size() < 2)
            return terms.empty() ? m_kernel.constant(0, RowKind::Wide) : terms[0];
        const Operand rest = uniformSumOf(terms.subspan(1));
        const Operand sum = m_kernel.addRegister(RowKind::Wide, std::max(row(terms[0]).bank, row(rest).bank));
        m_uniformSums.push_back(addWideNode(sum, terms[0], rest));
        ++usage(terms[0]).reads;
        ++usage(rest).reads;
        return sum;
    }

    void foldAddress(Node &access)
    {
        Operand &base = access.sources[access.sources.size() - 2];
        Operand &index = access.sources.back();
        AddressTerms terms;
        collectTerms(base, terms);
        if (terms.varying.size() > 1)
            return;
        const auto scaled =
            terms.varying.empty() ? ScaledIndex{index, AddressForm::UnsignedIndex} : scaledIndexOf(terms.varying[0]);
        if (!scaled && !terms.uniform.empty())
            return;
        access.offset = static_cast<std::int64_t>(access.offset + terms.constant);
        replace(base, scaled ? uniformSumOf(terms.uniform) : terms.varying[0]);
        if (!scaled)
            return;
        replace(index, scaled->index);
        auto mode = std::bit_cast<AccessMode>(access.mode);
        mode.form = scaled->form;
        mode.scale = static_cast<std::uint16_t>(scaled->scale);
        access.mode = std::bit_cast<std::uint32_t>(mode);
        access.handler = access.accessHandler(access.mode);
    }

    void relaxNans()
    {
        auto arithmetic = m_graph | std::views::transform(&BasicBlock::nodes) | std::views::join
            | std::views::filter([](const Node &node) { return node.anyNanHandler != nullptr; });
        for (const Node &node : arithmetic)
            for (const Operand source : node.sources)
                ++usage(source).readsAsNumber;
        for (Node &node : arithmetic)
            if (const Operand result = node.destinations[0];
                usage(result).readsAsNumber == usage(result).reads && !row(result).isPinned)
                node.handler = node.anyNanHandler;
    }

    // Leaves them with no handler.
    void removeUnused(BasicBlock &block)
    {
        const auto isUnused = [&](Operand result) { return usage(result).reads == 0 && !row(result).isPinned; };
        for (Node &node : block.nodes | std::views::reverse) {
            if (!isPure(node) || !std::ranges::all_of(node.destinations, isUnused))
                continue;
            node.handler = nullptr;
            for (const Operand source : node.sources)
                --usage(source).reads;
        }
    }

    // `t = a + b; x = t` becomes `x = a + b`.
    bool absorbs(Node &previous, const Node &copy)
    {
        if (copy.pattern != Pattern::Move || previous.destinations != copy.sources || previous.wholeWarp
            || usage(copy.sources[0]).reads != 1 || row(copy.sources[0]).isPinned)
            return false;
        previous.destinations = copy.destinations;
        return true;
    }

    void compact(BasicBlock &block)
    {
        for (Node &node : std::exchange(block.nodes, {})) {
            if (!node.handler)
                continue;
            if (const Bank bank = node.destinations.empty() ? Bank::Frame : row(node.destinations[0]).bank;
                bank != Bank::Frame)
                m_kernel.addToPrologue(bank, std::move(node));
            else if (block.nodes.empty() || !absorbs(block.nodes.back(), node))
                block.nodes.push_back(std::move(node));
        }
    }

    KernelBuilder &m_kernel;
    FlowGraph &m_graph;
    std::unordered_map<std::uint32_t, Usage> m_usages;
    std::vector<Node> m_uniformSums; // for the prologues, after what they read
    std::uint32_t m_position = 0;
    std::uint32_t m_blockStart = 0;
};

} // namespace

void optimise(KernelBuilder &kernel, FunctionDraft &draft)
{
    Optimiser(kernel, draft).run();
}

} // namespace kernelpad::cpu
