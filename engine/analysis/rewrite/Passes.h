#pragma once

#include "engine/analysis/rewrite/Graph.h"
#include "engine/analysis/rewrite/RewrittenKernel.h"

namespace kernelpad::rewrite {

// Traps where an effect or a branch would use an undefined value. Whatever is computed from one counts as undefined,
// unless its bits are masked out, and so does whatever the value tracker takes to be.
void checkUndefinedValues(Graph &graph);

// These three come first. They prepare for what looks like a mistake or depends on the order of the blocks, and need
// not. Tells the value of each store that several threads may make, and which stores can be right only in a struct's
// padding.
void probeStoredValues(Graph &graph);
// Counts the load that gives an atomicCAS() its first guess as an atomic.
void markFirstGuesses(Graph &graph);
std::optional<RewrittenKernel::Ticket> checkTicket(Graph &graph);

// Drops the checks that an earlier one has made, and makes one probe of those that are evenly spaced.
void mergeChecksAndProbes(Graph &graph);

// What may differ between threads, or between blocks.
struct Variance {
    // `source` is ThreadIndex or BlockIndex. The result of any effect may differ too.
    Variance(const Graph &graph, Op source);

    bool varies(const Value &effect) const; // in its operands, or in whether it runs

    std::vector<bool> ofValues;
    std::vector<bool> ofBlocks;
};

// The statements of the kernel's body, and its registers.
std::string printBody(const Graph &graph, const std::vector<bool> &dropped, const std::vector<bool> &live);

} // namespace kernelpad::rewrite
