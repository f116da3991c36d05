#include "engine/runtime/graphs/Instance.h"

#include "engine/runtime/graphs/Nodes.h"
#include "engine/runtime/process/Events.h"

#include <cstring>
#include <set>

namespace kernelpad::runtime {
namespace {

// Each node after those that it depends on, and otherwise in the order of adding. A cycle's nodes are left out.
std::vector<const GraphNode *> inRunningOrder(const Graph &graph)
{
    std::unordered_map<cudaGraphNode_t, std::vector<std::size_t>> dependents;
    std::vector<std::size_t> waitingFor;
    std::set<std::size_t> ready;
    for (const auto &node : graph.nodes) {
        for (const cudaGraphNode_t dependency : node->dependencies)
            dependents[dependency].push_back(waitingFor.size());
        if (node->dependencies.empty())
            ready.insert(waitingFor.size());
        waitingFor.push_back(node->dependencies.size());
    }
    std::vector<const GraphNode *> order;
    while (!ready.empty()) {
        order.push_back(graph.nodes[ready.extract(ready.begin()).value()].get());
        for (const std::size_t dependent : dependents[order.back()->handle])
            if (--waitingFor[dependent] == 0)
                ready.insert(dependent);
    }
    return order;
}

} // namespace

Status<std::shared_ptr<Instance>> Instance::of(Process &process, const Graph &graph)
{
    const std::vector<const GraphNode *> order = inRunningOrder(graph);
    if (order.size() != graph.nodes.size())
        return invalid("the graph has a cycle");
    auto instance = std::make_shared<Instance>();
    instance->m_conditions = graph.conditions;
    std::unordered_map<cudaGraphNode_t, std::size_t> places;
    std::vector<std::size_t> lastSteps; // of each branch
    for (const GraphNode *node : order) {
        Step step{.node = *node, .branch = lastSteps.size()};
        for (const cudaGraphNode_t dependency : node->dependencies) {
            const std::size_t earlier = step.after.emplace_back(places.at(dependency));
            if (const std::size_t branch = instance->m_steps[earlier].branch; lastSteps[branch] == earlier)
                step.branch = std::min(step.branch, branch);
        }
        KP_TRY(instance->instantiateInner(process, step));
        lastSteps.resize(std::max(lastSteps.size(), step.branch + 1));
        lastSteps[step.branch] = places[node->handle] = instance->m_steps.size();
        instance->m_steps.push_back(std::move(step));
    }
    instance->m_branches.resize(std::max<std::size_t>(lastSteps.size(), 1), {.flags = cudaStreamNonBlocking});
    for (Stream &branch : std::span(instance->m_branches).subspan(1))
        branch.sequence = process.streams.newSequence();
    return instance;
}

Status<> Instance::instantiateInner(Process &process, Step &step)
{
    step.inner.clear();
    for (const auto &graph : graphsIn(step.node)) {
        step.inner.push_back(KP_TRY(of(process, *graph)));
        std::ranges::copy(step.inner.back()->m_conditions, std::back_inserter(m_conditions));
    }
    return {};
}

Status<> Instance::runBodies(Process &process, Step &step, const ConditionalNode &node, Stream &branch)
{
    do {
        process.finishHeldWork(branch.clock);
        std::uint32_t value = 0;
        std::memcpy(&value, KP_TRY(process.memory.bytes(node.condition, sizeof value, false)), sizeof value);
        const std::size_t body = node.type == cudaGraphCondTypeSwitch ? value : value == 0;
        if (body >= step.inner.size() || process.errors.hasFault())
            break;
        KP_TRY(step.inner[body]->run(process, branch));
    } while (node.type == cudaGraphCondTypeWhile);
    return {};
}

Status<> Instance::runStep(Process &process, Step &step, Stream &branch)
{
    if (const auto *node = std::get_if<ConditionalNode>(&step.node.work))
        return runBodies(process, step, *node, branch);
    if (!step.inner.empty())
        return step.inner.front()->run(process, branch);
    if (const auto *node = std::get_if<MemoryNode>(&step.node.work))
        if (Block *block = process.memory.find(node->address))
            process.memory.setHeldByGraph(*block, !node->isFree);
    if (const auto *operation = std::get_if<Operation>(&step.node.work))
        return process.run(branch, *operation, *step.node.site);
    if (const auto *node = std::get_if<EventNode>(&step.node.work)) {
        Event &event = *KP_TRY(process.streams.events.find(node->event));
        node->isWait ? awaitEvent(process, event, branch) : recordEvent(process, event, branch);
    }
    return {};
}

Status<> Instance::launch(Process &process, Stream &stream)
{
    for (const auto &[address, start] : m_conditions)
        if (start)
            std::memcpy(KP_TRY(process.memory.bytes(address, sizeof *start, true)), &*start, sizeof *start);
    return run(process, stream);
}

Status<> Instance::run(Process &process, Stream &stream)
{
    stream.clock.join(m_finished);
    process.streams.catchUp(stream);
    m_branches.front().sequence = stream.sequence;
    for (Stream &branch : m_branches) {
        branch.number = stream.number;
        branch.clock = stream.clock;
    }
    for (Step &step : m_steps) {
        Stream &branch = m_branches[step.branch];
        for (const std::size_t earlier : step.after)
            branch.clock.join(m_steps[earlier].finished);
        if (step.node.isEnabled)
            KP_TRY(runStep(process, step, branch));
        step.finished = branch.clock;
    }
    for (const Stream &branch : m_branches)
        stream.clock.join(branch.clock);
    process.streams.publish(stream);
    m_finished = stream.clock;
    return {};
}

Status<GraphNode *> Instance::node(cudaGraphNode_t handle)
{
    for (Step &step : m_steps)
        if (step.node.handle == handle)
            return &step.node;
    return invalid("the node is not in the graph that was instantiated");
}

Status<> Instance::replace(Process &process, cudaGraphNode_t handle, GraphNode replacement)
{
    GraphNode &found = *KP_TRY(node(handle));
    KP_TRY(replaceWork(found, std::move(replacement)));
    return instantiateInner(process, *std::ranges::find(m_steps, &found, [](Step &step) { return &step.node; }));
}

cudaGraphExecUpdateResult Instance::update(const Instance &other)
{
    if (!std::ranges::equal(m_steps, other.m_steps, {}, &Step::after, &Step::after))
        return cudaGraphExecUpdateErrorTopologyChanged;
    const auto type = [](const Step &step) { return typeOf(step.node); };
    if (!std::ranges::equal(m_steps, other.m_steps, {}, type, type))
        return cudaGraphExecUpdateErrorNodeTypeChanged;
    for (std::size_t index = 0; index < m_steps.size(); ++index) {
        m_steps[index].node.work = other.m_steps[index].node.work;
        m_steps[index].node.site = other.m_steps[index].node.site;
        m_steps[index].inner = other.m_steps[index].inner;
    }
    m_conditions = other.m_conditions;
    return cudaGraphExecUpdateSuccess;
}

} // namespace kernelpad::runtime
