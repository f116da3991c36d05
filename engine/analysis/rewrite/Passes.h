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

// Whether the kernel has atomicCAS()s, and what they and their guesses read decides only how often they are tried,
// what they write, and where a thread exits. Before the merging of probes.
bool doSwapsOnlyRetry(const Graph &graph);

// Drops the checks that an earlier one has made, and makes one probe of those that are evenly spaced.
void mergeChecksAndProbes(Graph &graph);

// What may differ between threads, between blocks, or by what some effects give.
struct Variance {
    // `source` is ThreadIndex or BlockIndex. The result of any effect may differ too.
    Variance(const Graph &graph, Op source);
    Variance(const Graph &graph, const std::function<bool(ValueId)> &isSource);

    bool varies(const Value &effect) const; // in its operands, or in whether it runs

    std::vector<bool> ofValues;
    std::vector<bool> ofBlocks;
};

// The statements of the kernel's body, and its registers.
std::string printBody(const Graph &graph, const std::vector<bool> &dropped, const std::vector<bool> &live);

} // namespace kernelpad::rewrite
