#include "engine/analysis/rewrite/Passes.h"

#include <algorithm>
#include <fmt/format.h>
#include <functional>
#include <map>
#include <ranges>
#include <set>
#include <utility>

namespace kernelpad::rewrite {
namespace {

using cpu::ProbeKind;

bool probesOneAccess(const Value &value)
{
    return value.op == Op::Probe && value.probe.kind < ProbeKind::Fresh && value.probe.count == 1;
}

ValueId flagProbe(Graph &graph, const Value &probe, std::uint32_t element, std::uint32_t bytes, ValueId stored)
{
    return graph.make({.op = Op::Probe,
                       .text = fmt::format("probe.flag.{}{} [?+{:#x}], {}, ?", typeOf(graph[stored].width),
                                           probe.probe.space == cpu::Space::Shared ? ".shared" : "",
                                           probe.bits + element * bytes, bytes),
                       .operands = {probe.operands[0], stored},
                       .bits = probe.bits,
                       .probe = {ProbeKind::Flag, probe.probe.space, bytes}});
}

// Zeros in place of the bytes that never have a value, with a probe of each such run.
ValueId withoutPadding(Graph &graph, const Value &probe, std::uint32_t offset, std::uint32_t bytes, ValueId stored)
{
    const Value &value = graph[stored];
    if (value.op == Op::Pack && value.bytes == bytes / 2) {
        const ValueId low = withoutPadding(graph, probe, offset, bytes / 2, value.operands[0]);
        return graph.pack(low, withoutPadding(graph, probe, offset + bytes / 2, bytes / 2, value.operands[1]),
                          bytes / 2);
    }
    if (stored != undefinedValue)
        return stored;
    graph.blocks[graph.current].effects.push_back(
        graph.make({.op = Op::Probe,
                    .operands = probe.operands,
                    .bits = probe.bits + offset,
                    .probe = {ProbeKind::Padding, cpu::Space::Generic, bytes}}));
    return graph.constant(0);
}

// The number that a result is compared with, if nothing else uses it.
std::optional<ValueId> onlyNumberBeside(const Graph &graph, const std::vector<bool> &live, ValueId result)
{
    std::set<ValueId> numbers;
    for (ValueId id = 0; id < live.size(); ++id) {
        const Value &user = graph[id];
        if (!live[id] || !std::ranges::contains(user.operands, result))
            continue;
        const bool compares = user.text.starts_with("setp.eq.") || user.text.starts_with("setp.ne.");
        if (!compares || !user.text.ends_with("32 =, ?, ?") || user.text.contains(".f32"))
            return std::nullopt;
        numbers.insert(user.operands[user.operands[0] == result ? 1 : 0]);
    }
    return numbers.size() == 1 && graph.isKnownAtLaunch(*numbers.begin()) ? std::optional(*numbers.begin())
                                                                          : std::nullopt;
}

enum class Way : std::uint8_t { Forward, Back };

// Goes through the effects after or before one, as far as those that `stops` holds for, and not past a block that
// `isEnd` holds for. Gives whether some way leads to the kernel's exit or start instead.
bool leavesKernel(const Graph &graph, ValueId from, Way way, const std::function<bool(ValueId)> &stops,
                  const std::function<bool(const Block &)> &isEnd = {})
{
    bool leaves = false;
    std::set<BlockId> seen;
    std::vector<BlockId> work{graph[from].block};
    for (bool isFirst = true; !work.empty(); isFirst = false) {
        const Block &block = graph.blocks[work.back()];
        work.pop_back();
        std::vector<ValueId> effects = block.effects;
        if (way == Way::Back)
            std::ranges::reverse(effects);
        if (std::any_of(isFirst ? std::ranges::find(effects, from) + 1 : effects.begin(), effects.end(), stops)
            || (isEnd && isEnd(block)))
            continue;
        leaves |= way == Way::Back ? block.predecessors.empty() : block.end == Block::End::Exit;
        for (const BlockId next : way == Way::Back ? block.predecessors : block.successors)
            if (seen.insert(next).second)
                work.push_back(next);
    }
    return leaves;
}

// Whether a thread comes to `later` only from `earlier`, and with no barrier between.
bool followsWithNoBarrier(const Graph &graph, ValueId earlier, ValueId later)
{
    bool hasBarrier = false;
    const auto stops = [&](ValueId id) {
        hasBarrier |= graph[id].op == Op::Barrier;
        return id == earlier;
    };
    return !leavesKernel(graph, later, Way::Back, stops) && !hasBarrier;
}

// The loads of its own bytes that an atomicCAS() may compare with. `probes` has those of both.
std::vector<ValueId> loadsThatGuess(const Graph &graph, const std::map<ValueId, ValueId> &probes, ValueId swap)
{
    std::vector<ValueId> loads;
    std::set<ValueId> seen;
    for (std::vector<ValueId> work{graph[swap].operands[1]}; probes.contains(swap) && !work.empty();) {
        const ValueId guess = work.back();
        work.pop_back();
        if (!seen.insert(guess).second)
            continue;
        if (graph[guess].op == Op::Phi)
            work.insert(work.end(), graph[guess].operands.begin(), graph[guess].operands.end());
        if (!probes.contains(guess))
            continue;
        const Value &load = graph[probes.at(guess)];
        const Value &update = graph[probes.at(swap)];
        if (load.probe.kind == ProbeKind::Load && load.operands == update.operands && load.bits == update.bits
            && load.probe.width == update.probe.width)
            loads.push_back(guess);
    }
    return loads;
}

// By a load of global memory that no barrier, fence or branch holds back.
bool mayBeOvertaken(const Graph &graph, ValueId ticket)
{
    bool hasLoad = false;
    const auto stops = [&](ValueId id) {
        const Value &effect = graph[id];
        hasLoad |=
            effect.op == Op::Probe && effect.probe.kind == ProbeKind::Load && effect.probe.space == cpu::Space::Generic;
        return effect.op == Op::Barrier || effect.probe.kind == ProbeKind::Fence;
    };
    leavesKernel(graph, ticket, Way::Forward, stops,
                 [](const Block &block) { return block.end == Block::End::Branch && !block.endsInGuard; });
    return hasLoad;
}

} // namespace

// In global memory Flags come besides the store's own probe, and a launch drops them unless threads have met there.
void probeStoredValues(Graph &graph)
{
    const Variance amongThreads(graph, Op::ThreadIndex);
    for (BlockId id = 0; id < graph.blocks.size(); ++id) {
        std::vector<ValueId> &effects = graph.blocks[graph.current = id].effects;
        const std::vector<ValueId> given = std::exchange(effects, {});
        for (std::size_t index = 0; index < given.size(); ++index) {
            const Value &probe = graph[effects.emplace_back(given[index])];
            if (!probesOneAccess(probe) || probe.probe.kind != ProbeKind::Store)
                continue;
            Value &store = graph.values[given[index + 1]];
            const std::uint32_t elements = store.text.contains(".v2") ? 2
                : store.text.contains(".v4")                          ? 4
                : store.text.contains(".v8")                          ? 8
                                                                      : 1;
            const std::uint32_t bytes = probe.probe.width / elements;
            if (probe.probe.space == cpu::Space::Generic) {
                for (std::uint32_t element = 0; element < elements; ++element) {
                    ValueId &stored = store.operands[1 + element];
                    stored = withoutPadding(graph, probe, element * bytes, bytes, stored);
                    effects.push_back(flagProbe(graph, probe, element, bytes, stored));
                }
            } else if (probe.probe.space == cpu::Space::Shared && elements == 1
                       && !amongThreads.ofValues[probe.operands[0]]
                       && (!amongThreads.ofBlocks[id] || graph.isKnownAtLaunch(store.operands[1]))) {
                effects.back() = flagProbe(graph, probe, 0, bytes, store.operands[1]);
            }
        }
    }
}

// The exact checks excuse a line's plain loads once an atomicCAS() of the same warp has followed one of them. That
// holds wherever it matters if the load always goes on to its atomicCAS(), or if each atomicCAS() follows a load of
// that line.
void markFirstGuesses(Graph &graph)
{
    std::map<ValueId, ValueId> probes; // by their access
    std::vector<ValueId> swaps;
    for (const Block &block : graph.blocks) {
        ValueId latest = none;
        for (const ValueId id : block.effects) {
            latest = graph[id].op == Op::Probe ? id : latest;
            const std::string &text = graph[id].text;
            if (text.starts_with("atom") && text.contains(".cas"))
                swaps.push_back(id);
            else if (text.starts_with("atom") || text.starts_with("red."))
                return;
            else if (!text.starts_with("ld."))
                continue;
            if (latest != none && probesOneAccess(graph[latest]))
                probes[id] = latest;
        }
    }
    std::vector<std::pair<ValueId, ValueId>> plainGuesses; // each with its swap
    std::vector<ValueId> guesses;
    for (const ValueId swap : swaps) {
        for (const ValueId load : loadsThatGuess(graph, probes, swap)) {
            const auto has = [&](const char *part) { return graph[load].text.contains(part); };
            if (has(".cta") || has(".cluster"))
                continue;
            if (has(".volatile") || has(".relaxed") || has(".acquire"))
                guesses.push_back(load);
            else if (graph[load].bits != none && followsWithNoBarrier(graph, load, swap))
                plainGuesses.emplace_back(load, swap);
        }
    }
    const bool isOneLine = std::ranges::equal(plainGuesses | std::views::values, swaps)
        && std::ranges::all_of(plainGuesses, [&](auto each) {
                               return graph[each.first].bits == graph[plainGuesses.front().first].bits;
                           });
    for (const auto &[load, swap] : plainGuesses)
        if (isOneLine || !leavesKernel(graph, load, Way::Forward, [&](ValueId id) { return id == swap; }))
            guesses.push_back(load);
    for (const ValueId load : guesses)
        graph.values[probes.at(load)].probe.kind = ProbeKind::Atomic;
}

std::optional<RewrittenKernel::Ticket> checkTicket(Graph &graph)
{
    const std::vector<bool> live = graph.liveValues();
    for (BlockId id = 0; id < graph.blocks.size(); ++id) {
        std::vector<ValueId> &effects = graph.blocks[graph.current = id].effects;
        for (auto effect = effects.begin(); effect != effects.end(); ++effect) {
            const ValueId atomic = *effect;
            const Value &value = graph[atomic];
            if (value.op != Op::Atomic || value.width != Width::Narrow
                || !(value.text.contains(".inc.") || value.text.contains(".add.u") || value.text.contains(".add.s"))
                || !std::ranges::all_of(value.operands, [&](ValueId each) { return graph.isKnownAtLaunch(each); })
                || graph.bitsOf(value.operands[1]) == 0)
                continue;
            const auto number = onlyNumberBeside(graph, live, atomic);
            if (!number)
                continue;
            const auto probe = std::find_if(std::reverse_iterator(effect), effects.rend(),
                                            [&](ValueId each) { return graph[each].op == Op::Probe; });
            if (probe != effects.rend() && graph[*probe].probe.kind == ProbeKind::Atomic
                && !mayBeOvertaken(graph, atomic))
                graph.values[*probe].probe.kind = ProbeKind::Ticket;
            const auto checkEqual = [&](ValueId a, ValueId b) {
                return graph.check(graph.pure("setp.eq.u32 =, ?, ?", Width::Predicate, {a, b}));
            };
            const ValueId isLast = checkEqual(atomic, *number);
            // One that leaves its counter as it was releases nothing.
            effects.insert(effect + 1, {isLast, checkEqual(value.operands[1], graph.constant(0))});
            return RewrittenKernel::Ticket{atomic, isLast};
        }
    }
    return std::nullopt;
}

} // namespace kernelpad::rewrite
