#pragma once

#include "engine/runtime/process/Process.h"

namespace kernelpad::runtime {

// A graph as it was when it was instantiated. Each branch runs in a stream of its own, so that a missing edge shows as
// a race.
class Instance {
public:
    static Status<std::shared_ptr<Instance>> of(Process &process, const Graph &graph);

    Status<> launch(Process &process, Stream &stream);
    Status<GraphNode *> node(cudaGraphNode_t handle);
    Status<> replace(Process &process, cudaGraphNode_t handle, GraphNode replacement);
    // Takes the work of a graph of the same shape.
    cudaGraphExecUpdateResult update(const Instance &other);

    unsigned long long flags = 0;

private:
    struct Step {
        GraphNode node;
        std::vector<std::size_t> after; // earlier steps
        std::size_t branch = 0;
        std::vector<std::shared_ptr<Instance>> inner; // its child graph, or its bodies
        Clock finished;
    };

    Status<> instantiateInner(Process &process, Step &step);
    Status<> run(Process &process, Stream &stream);
    static Status<> runStep(Process &process, Step &step, Stream &branch);
    static Status<> runBodies(Process &process, Step &step, const ConditionalNode &node, Stream &branch);

    std::vector<Step> m_steps;
    std::vector<Condition> m_conditions; // those of inner graphs too
    std::vector<Stream> m_branches; // the first stands for the stream of the launch
    Clock m_finished; // one launch of a graph comes after the one before
};

struct Instances {
    Handles<cudaGraphExec_t, Instance> all{"instantiated graph", cudaErrorInvalidValue};
};

} // namespace kernelpad::runtime
