#include "engine/analysis/rewrite/RewrittenKernel.h"

#include "engine/analysis/rewrite/Evaluator.h"
#include "engine/analysis/rewrite/Passes.h"
#include "engine/ptx/StrongAccess.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>
#include <utility>

namespace kernelpad::rewrite {
namespace {

std::vector<ValueId> effectsOf(const Graph &graph)
{
    std::vector<ValueId> effects;
    for (const Block &block : graph.blocks)
        effects.insert(effects.end(), block.effects.begin(), block.effects.end());
    return effects;
}

// Until no object that it promotes turns out to need an address, and no further memory to hold rows.
std::optional<Graph> evaluate(const ptx::Function &kernel, RoutineSetting &setting)
{
    constexpr int mostRounds = 6;
    Evaluator::Routines routines;
    for (int round = 0; round < mostRounds; ++round) {
        const auto rowHolders = setting.rowHolders;
        std::optional<Graph> graph = Evaluator(kernel, setting, routines).run();
        if (!graph)
            break;
        const std::vector<bool> live = graph->liveValues();
        bool isSettled = rowHolders == setting.rowHolders;
        for (ValueId id = 0; id < live.size(); ++id) {
            const Value &value = (*graph)[id];
            if (!live[id] || (value.op != Op::Local && value.op != Op::Frame))
                continue;
            Object &object = setting.objects[value.bits];
            if (value.op == Op::Frame || object.isParameter)
                return std::nullopt;
            isSettled &= std::exchange(object.isInMemory, true);
        }
        if (isSettled)
            return graph;
    }
    return std::nullopt;
}

bool storesToGlobal(const Value &effect)
{
    return effect.text.starts_with("st.") && effect.text.contains(".global");
}

std::string declarationOf(std::string_view space, std::uint32_t alignment, std::string_view name, std::uint64_t bytes)
{
    return fmt::format("{} .align {} .b8 {}[{}]", space, alignment, name, bytes);
}

} // namespace

RewrittenKernel::RewrittenKernel(const ptx::Module &module, const ptx::Function &kernel)
    : m_module(module)
    , m_kernel(kernel)
{
}

RewrittenKernel::~RewrittenKernel() = default;

std::unique_ptr<RewrittenKernel> RewrittenKernel::make(const ptx::Module &module, const ptx::Function &kernel,
                                                       const SourceFacts &facts)
{
    if (kernel.needsCluster || !kernel.requiredCluster.empty() || !kernel.requiredBlock.empty())
        return nullptr;
    RoutineSetting setting{module, facts};
    std::optional<Graph> graph = evaluate(kernel, setting);
    if (!graph)
        return nullptr;
    graph->originalValues = static_cast<ValueId>(graph->values.size());
    auto rewritten = std::make_unique<RewrittenKernel>(module, kernel);
    probeStoredValues(*graph);
    markFirstGuesses(*graph);
    rewritten->ticket = checkTicket(*graph);
    // Before the merging, which makes Updates of a load and a store.
    rewritten->tellsStoredValues = std::ranges::none_of(effectsOf(*graph), [&](ValueId id) {
        const ProbeForm &form = (*graph)[id].probe;
        return form.space != cpu::Space::Shared
            && (form.kind == cpu::ProbeKind::Update || (form.kind == cpu::ProbeKind::Store && form.count == 0));
    });
    if (facts.isDebugBuild())
        checkUndefinedValues(*graph);
    rewritten->dependsOnlyOnRetries = doSwapsOnlyRetry(*graph);
    mergeChecksAndProbes(*graph);

    rewritten->isWhole = !graph->hasUnfollowed;
    rewritten->m_graph = std::make_unique<Graph>(*std::move(graph));
    std::ranges::transform(setting.objects, std::back_inserter(rewritten->m_objectBytes), &Object::bytes);
    rewritten->describeAccesses();
    rewritten->dropNeedlessProbes();
    rewritten->findRepeats();
    rewritten->findWhatIsSameInEveryBlock();
    return rewritten;
}

void RewrittenKernel::dropProbes(cpu::ProbeKind kind)
{
    Graph &graph = *m_graph;
    for (Block &block : graph.blocks)
        std::erase_if(block.effects,
                      [&](ValueId id) { return graph[id].op == Op::Probe && graph[id].probe.kind == kind; });
}

// No thread can skip a barrier that all threads of a block come to alike.
void RewrittenKernel::dropNeedlessProbes()
{
    const Graph &graph = *m_graph;
    const Variance amongThreads(graph, Op::ThreadIndex);
    bool maySkipBarrier = false;
    for (const ValueId id : effectsOf(graph)) {
        maySkipBarrier |= graph[id].op == Op::Barrier && amongThreads.ofBlocks[graph[id].block];
        mayTakeTickets |= graph[id].probe.kind == cpu::ProbeKind::Fence && dependsOnBlockOrder;
    }
    dependsOnlyOnRetries &= !maySkipBarrier;
    if (!maySkipBarrier)
        dropProbes(cpu::ProbeKind::Exit);
    if (!mayTakeTickets)
        dropProbes(cpu::ProbeKind::Fence);
}

// The probes of shared memory stand or fall together, with the synchronisation between them, and so do those of
// local memory.
void RewrittenKernel::findWhatIsSameInEveryBlock()
{
    const Graph &graph = *m_graph;
    const Variance amongBlocks(graph, Op::BlockIndex);
    std::vector<ValueId> shared;
    std::vector<ValueId> local;
    for (const ValueId id : effectsOf(graph)) {
        const Value &effect = graph[id];
        if (effect.op == Op::Check && !amongBlocks.varies(effect))
            sameInEveryBlock.push_back(id);
        else if (effect.probe.space == cpu::Space::Local)
            local.push_back(id);
        else if (effect.probe.space == cpu::Space::Shared || effect.probe.kind == cpu::ProbeKind::WarpSync
                 || effect.op == Op::Barrier)
            shared.push_back(id);
    }
    if (m_mayReachSharedGenerically)
        shared.clear();
    for (const std::vector<ValueId> *group : {&shared, &local}) {
        if (std::ranges::any_of(*group, [&](ValueId id) { return amongBlocks.varies(graph[id]); }))
            continue;
        isSharedSameInEveryBlock |= group == &shared && !shared.empty();
        for (const ValueId id : *group)
            if (graph[id].op == Op::Probe)
                (graph[id].probe.kind == cpu::ProbeKind::WarpSync ? warpSyncs : sameInEveryBlock).push_back(id);
    }
}

// For each value, the inputs that it is computed from in 64 bits. A large constant is an address of no known kind.
std::vector<std::uint64_t> RewrittenKernel::findInputs()
{
    const Graph &graph = *m_graph;
    const std::vector<bool> live = graph.liveValues();
    std::vector<std::uint64_t> inputsOf(live.size());
    for (ValueId id = 0; id < live.size(); ++id) {
        const Value &value = graph[id];
        if (!live[id])
            continue;
        const bool isVariable = value.op == Op::Symbol && value.root == none;
        if (isVariable)
            variables.push_back(graph.symbols[value.bits]->name);
        if (isVariable || (value.op == Op::Parameter && value.bytes == 8)) {
            inputsOf[id] = std::uint64_t{1} << std::min<std::size_t>(inputs.size(), 63);
            inputs.push_back(isVariable ? Input{.symbol = variables.back()}
                                        : Input{static_cast<std::uint32_t>(value.bits >> 32),
                                                static_cast<std::uint32_t>(value.bits)});
        } else if (value.width == Width::Wide
                   && (value.op > Op::Phi || value.op == Op::Result || value.op == Op::Pack || value.text.contains('{')
                       || (value.op == Op::Constant && isLargeOffset(value.bits)))) {
            inputsOf[id] = loadedInput;
        }
    }
    inputs.resize(std::min<std::size_t>(inputs.size(), 63));
    for (bool changed = true; std::exchange(changed, false);) {
        for (ValueId id = 0; id < live.size(); ++id) {
            const Value &value = graph[id];
            if (!live[id] || value.width != Width::Wide || value.op > Op::Phi)
                continue;
            for (const ValueId operand : value.operands) {
                changed |= (inputsOf[operand] & ~inputsOf[id]) != 0;
                inputsOf[id] |= inputsOf[operand];
            }
        }
    }
    return inputsOf;
}

void RewrittenKernel::describeAccesses()
{
    const Graph &graph = *m_graph;
    const std::vector<std::uint64_t> inputsOf = findInputs();
    const std::vector<bool> live = graph.liveValues();
    std::vector<bool> isUsed(live.size());
    for (ValueId id = 0; id < live.size(); ++id)
        for (const ValueId operand : graph[id].operands)
            isUsed[operand] = isUsed[operand] || live[id];
    dependsOnlyOnTicket = ticket.has_value();
    mayLogAtomics = tellsStoredValues;
    const bool probesTicket = std::ranges::any_of(
        effectsOf(graph), [&](ValueId id) { return graph[id].probe.kind == cpu::ProbeKind::Ticket; });
    for (const ValueId id : effectsOf(graph)) {
        const Value &effect = graph[id];
        const auto has = [&](std::string_view part) { return effect.text.contains(part); };
        if (effect.op == Op::Check && effect.operands.size() > 1)
            rowChecks.push_back({id, inputsOf[effect.operands[1]], effect.bits});
        if (effect.op == Op::Atomic) {
            const bool depends =
                isUsed[id] || effect.results > 1 || has(".exch") || has(".cas") || has(".inc") || has(".dec");
            dependsOnBlockOrder |= depends;
            dependsOnlyOnTicket = dependsOnlyOnTicket && (!depends || id == ticket->atomic) && effect.bits != none;
            dependsOnlyOnRetries &= !depends || (has(".cas") && effect.results == 1);
            usesAtomicResults |= (isUsed[id] || effect.results > 1) && !(probesTicket && id == ticket->atomic);
            mayLogAtomics &= !has(".cas") && effect.bits != none;
            if (effect.bits != none)
                atomics.push_back({id, static_cast<ValueId>(effect.bits), inputsOf[effect.operands[0]]});
            roundsByBlockOrder |= has(".f") || has(".bf16");
        }
        if (storesToGlobal(effect))
            stores.push_back({id, inputsOf[effect.operands[0]], has(".v2") || has(".v4") || has(".v8")});
        prints |= has("vprintf");
        mayPoll |= effect.text.starts_with("ld.") && has(".global") && std::ranges::any_of(ptx::strongModifiers, has);
        if (effect.op == Op::Probe && effect.probe.space != cpu::Space::Local
            && (effect.probe.kind < cpu::ProbeKind::Fresh || effect.probe.kind >= cpu::ProbeKind::Flag))
            describeProbe(id, inputsOf[effect.operands[0]]);
    }
}

void RewrittenKernel::describeProbe(std::uint32_t id, std::uint64_t from)
{
    const Value &effect = (*m_graph)[id];
    const ProbeForm &form = effect.probe;
    const bool isShared = form.space == cpu::Space::Shared;
    from |= isLargeOffset(effect.bits) || form.space == cpu::Space::Global ? loadedInput : 0;
    const bool isUnknown = form.space == cpu::Space::Generic && (from == 0 || from >= loadedInput);
    const cpu::ProbeKind kind = form.kind == cpu::ProbeKind::Ticket ? cpu::ProbeKind::Atomic : form.kind;
    if (!isShared)
        (kind == cpu::ProbeKind::Flag ? flagProbes : globalProbes)
            .push_back({.id = id, .kind = kind, .inputs = from, .readsOwnStore = form.isReloaded});
    if (isShared || isUnknown)
        narrowestAccess = std::min(narrowestAccess, form.width);
    m_mayReachSharedGenerically |= isUnknown;
}

void RewrittenKernel::findRepeats()
{
    using cpu::ProbeKind;
    const Graph &graph = *m_graph;
    const ControlFlow flow = graph.controlFlow();
    std::ranges::stable_sort(globalProbes, {},
                             [&](const GlobalProbe &each) { return flow.position[graph[each.id].block]; });
    std::multimap<std::array<std::uint64_t, 5>, GlobalProbe *> firsts;
    for (GlobalProbe &probe : globalProbes) {
        const Value &value = graph[probe.id];
        if (value.probe.count == 0)
            continue;
        const std::array<std::uint64_t, 5> bytes{value.operands[0], value.bits, value.probe.width, value.probe.count,
                                                 value.probe.stride};
        const auto [begin, end] = firsts.equal_range(bytes);
        const auto first = std::find_if(
            begin, end, [&](const auto &each) { return flow.dominates(graph[each.second->id].block, value.block); });
        probe.isRepeat = first != end && probe.kind != ProbeKind::ReadOnlyLoad && probe.kind != ProbeKind::Atomic;
        probe.readsOwnStore |= probe.isRepeat && probe.kind != ProbeKind::Store
            && (first->second->precedesStore || first->second->kind != ProbeKind::Load
                || flow.loop[value.block] != none);
        if (probe.isRepeat)
            first->second->precedesStore |= probe.kind != ProbeKind::Load;
        else if (probe.kind != ProbeKind::Atomic)
            firsts.emplace(bytes, &probe);
    }
}

std::vector<std::uint32_t> RewrittenKernel::needlessForAtomics(std::span<const std::uint32_t> keptProbes) const
{
    const Graph &graph = *m_graph;
    std::vector<ValueId> needless = effectsOf(graph);
    std::vector<bool> mayDrop(graph.values.size());
    for (const ValueId id : needless) {
        const Value &effect = graph[id];
        mayDrop[id] = effect.op == Op::Check || effect.op == Op::Probe || storesToGlobal(effect)
            || effect.text.starts_with("ld.") || effect.text.contains("vprintf");
    }
    for (const std::uint32_t id : keptProbes)
        mayDrop[id] = false;
    std::erase_if(needless, [live = graph.liveValues(mayDrop)](ValueId id) { return live[id]; });
    return needless;
}

std::string RewrittenKernel::print(std::span<const std::uint32_t> droppedIds) const
{
    const Graph &graph = *m_graph;
    std::vector<bool> dropped(graph.values.size());
    for (const std::uint32_t id : droppedIds)
        dropped[id] = true;
    const std::vector<bool> live = graph.liveValues(dropped);

    // In a -G build, each shared variable is aligned for any access.
    const std::uint32_t leastAlignment = m_module.isDebug ? 16 : 1;
    std::string globals;
    std::string locals;
    std::multimap<std::uint32_t, std::string> shared; // in the order of their lines, as they are laid out
    for (ValueId id = 0; id < live.size(); ++id) {
        const Value &value = graph[id];
        if (live[id] && value.op == Op::Local)
            locals +=
                declarationOf(".local", 16, fmt::format("$local{}", value.bits), m_objectBytes[value.bits]) + ";\n";
        if (!live[id] || value.op != Op::Symbol)
            continue;
        const ptx::Variable &variable = *graph.symbols[value.bits];
        if (variable.storage == ptx::Storage::Shared)
            shared.emplace(variable.ptxLine,
                           declarationOf(variable.isExtern ? ".extern .shared" : ".shared",
                                         std::max(variable.alignment, leastAlignment),
                                         fmt::format("$shared{}", value.bits), variable.bytes));
        else
            globals += declarationOf(variable.storage == ptx::Storage::Const ? ".const" : ".global", variable.alignment,
                                     variable.name, variable.bytes)
                + ";\n";
    }
    for (const std::string &declaration : shared | std::views::values)
        globals += declaration + ";\n";
    std::string parameters;
    for (std::size_t index = 0; const ptx::Variable &parameter : m_kernel.parameters) {
        parameters += index == 0 ? "" : ", ";
        parameters +=
            declarationOf(".param", parameter.alignment, fmt::format("$parameter{}", index++), parameter.bytes);
    }
    return fmt::format(".version 8.0\n.target {}\n.address_size 64\n"
                       ".extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 arguments);\n"
                       "{}.entry {}({}){}\n{{\n{}{}}}\n",
                       m_module.target, globals, m_kernel.name, parameters,
                       m_kernel.maxThreads == 0 ? "" : fmt::format(" .maxntid {}", m_kernel.maxThreads), locals,
                       printBody(graph, dropped, live));
}

} // namespace kernelpad::rewrite
