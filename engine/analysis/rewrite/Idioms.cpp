#include "engine/analysis/rewrite/Passes.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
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

void markFirstGuesses(Graph &graph)
{
    std::map<ValueId, ValueId> probes; // by their access
    for (const Block &block : graph.blocks) {
        ValueId latest = none;
        for (const ValueId id : block.effects) {
            latest = graph[id].op == Op::Probe ? id : latest;
            const std::string &text = graph[id].text;
            const bool isCas = text.starts_with("atom") && text.contains(".cas");
            // The guess races with any other update, and the atomicCAS that would excuse it may never run.
            if (!isCas && (text.starts_with("atom") || text.starts_with("red.")))
                return;
            if (latest != none && probesOneAccess(graph[latest]) && (isCas || text.starts_with("ld.")))
                probes[id] = latest;
        }
    }
    for (const auto &[access, probe] : probes) {
        if (!graph[access].text.starts_with("atom"))
            continue;
        std::set<ValueId> seen;
        for (std::vector<ValueId> guesses{graph[access].operands[1]}; !guesses.empty();) {
            const ValueId guess = guesses.back();
            guesses.pop_back();
            if (graph[guess].op == Op::Phi && seen.insert(guess).second)
                guesses.insert(guesses.end(), graph[guess].operands.begin(), graph[guess].operands.end());
            Value *load = probes.contains(guess) ? &graph.values[probes.at(guess)] : nullptr;
            if (load && load->probe.kind == ProbeKind::Load && load->operands == graph[probe].operands
                && load->bits == graph[probe].bits && load->probe.width == graph[probe].probe.width)
                load->probe.kind = ProbeKind::Atomic;
        }
    }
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
            if (const auto number = onlyNumberBeside(graph, live, atomic)) {
                const auto probe = std::find_if(std::reverse_iterator(effect), effects.rend(),
                                                [&](ValueId each) { return graph[each].op == Op::Probe; });
                if (probe != effects.rend() && graph[*probe].probe.kind == ProbeKind::Atomic)
                    graph.values[*probe].probe.stride = 1; // by which the screen tells it from other atomics
                const ValueId isLast = graph.pure("setp.eq.u32 =, ?, ?", Width::Predicate, {atomic, *number});
                return RewrittenKernel::Ticket{atomic, *effects.insert(effect + 1, graph.check(isLast))};
            }
        }
    }
    return std::nullopt;
}

} // namespace kernelpad::rewrite
