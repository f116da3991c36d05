#include "engine/analysis/rewrite/Passes.h"

#include <algorithm>
#include <set>
#include <utility>

namespace kernelpad::rewrite {
namespace {

using cpu::ProbeKind;

// Between two synchronisations, the order of a warp's accesses matters only to whether a load finds its bytes written.
class ProbeMerger {
public:
    explicit ProbeMerger(Graph &graph)
        : m_graph(graph)
    {
    }

    void run(Block &block)
    {
        for (const ValueId id : block.effects) {
            const Value &effect = m_graph[id];
            if (effect.probe.space == cpu::Space::Generic
                && (effect.probe.kind == ProbeKind::Flag || effect.probe.kind == ProbeKind::Padding))
                continue;
            if (effect.op == Op::Probe && effect.probe.kind < ProbeKind::Fresh && effect.probe.count != 0)
                add(id);
            else if (effect.op == Op::Probe || effect.op == Op::Barrier)
                synchronise();
        }
        synchronise();
        for (const std::vector<ValueId> &group : std::exchange(m_closed, {}))
            merge(group);
        std::vector<ValueId> kept;
        for (const ValueId id : block.effects) {
            if (const auto merged = m_merged.find(id); merged != m_merged.end())
                kept.insert(kept.end(), merged->second.begin(), merged->second.end());
            else if (!m_dropped.contains(id))
                kept.push_back(id);
        }
        block.effects = std::move(kept);
    }

private:
    using Key = std::tuple<ValueId, cpu::Space, std::uint32_t, std::uint64_t>; // base, space, width, kind or offset

    void close()
    {
        for (auto &[key, group] : std::exchange(m_open, {}))
            m_closed.push_back(std::move(group));
    }

    void synchronise()
    {
        close();
        m_loads.clear();
    }

    void add(ValueId id)
    {
        const Value &value = m_graph[id];
        const ProbeForm &form = value.probe;
        const Key bytes{value.operands[0], form.space, form.width, value.bits};
        if (form.kind == ProbeKind::Load || form.kind == ProbeKind::Store) {
            // The load has shown that the bytes are written, so the store can be told of as early.
            if (const auto load = m_loads.find(bytes); load != m_loads.end()) {
                ProbeForm &first = m_graph.values[load->second].probe;
                first.isReloaded |= form.kind == ProbeKind::Load && first.kind == ProbeKind::Update;
                if (form.kind == ProbeKind::Store)
                    first.kind = ProbeKind::Update;
                if (form.kind == ProbeKind::Store && m_hasReadOnlyLoad)
                    close();
                m_dropped.insert(id);
                return;
            }
        }
        if (form.kind == ProbeKind::Load)
            m_loads[bytes] = id;
        m_hasReadOnlyLoad |= form.kind == ProbeKind::ReadOnlyLoad;
        if (const ProbeKind sort = std::max(form.kind, ProbeKind::ReadOnlyLoad);
            std::exchange(m_openSort, sort) != sort)
            close();
        m_open[{value.operands[0], form.space, form.width, std::to_underlying(form.kind)}].push_back(id);
    }

    void merge(const std::vector<ValueId> &group)
    {
        constexpr std::int64_t widestStride = 1 << 16;
        constexpr std::uint32_t mostAccesses = 1 << 10;
        std::map<ProbeKind, std::set<std::int64_t>> offsets;
        for (const ValueId id : group)
            offsets[m_graph[id].probe.kind].insert(static_cast<std::int64_t>(m_graph[id].bits));
        const bool isReloaded = std::ranges::any_of(group, [&](ValueId id) { return m_graph[id].probe.isReloaded; });
        auto next = group.begin();
        for (const auto &[kind, ofKind] : offsets) {
            for (auto offset = ofKind.begin(); offset != ofKind.end();) {
                Value &merged = m_graph.values[*next++];
                ProbeForm &form = merged.probe;
                form.kind = kind;
                form.isReloaded = isReloaded;
                merged.bits = static_cast<std::uint64_t>(*offset);
                for (std::uint64_t last = merged.bits; ++offset != ofKind.end(); ++form.count) {
                    const std::uint64_t step = static_cast<std::uint64_t>(*offset) - last;
                    if (step > widestStride || step % form.width != 0 || form.count == mostAccesses
                        || (form.count > 1 && step != form.stride))
                        break;
                    form.stride = static_cast<std::uint32_t>(step);
                    last += step;
                }
            }
        }
        m_merged[group.front()].assign(group.begin(), next);
        m_dropped.insert(group.begin(), group.end());
    }

    Graph &m_graph;
    std::map<Key, ValueId> m_loads;
    std::map<Key, std::vector<ValueId>> m_open;
    std::vector<std::vector<ValueId>> m_closed;
    std::map<ValueId, std::vector<ValueId>>
        m_merged; // in place of a group's first, so that no access precedes its probe
    std::set<ValueId> m_dropped;
    ProbeKind m_openSort = ProbeKind::Store; // with all loads as one
    bool m_hasReadOnlyLoad = false;
};

// One that is the same for the whole launch, as whether a divisor is 0, moves out of its loop.
void mergeChecks(Graph &graph)
{
    const ControlFlow flow = graph.controlFlow();
    std::multimap<ValueId, BlockId> made;
    std::vector<ValueId> atStart;
    for (const BlockId block : flow.order) {
        std::erase_if(graph.blocks[block].effects, [&](ValueId id) {
            Value &check = graph.values[id];
            if (check.op != Op::Check)
                return false;
            const ValueId condition = check.operands[0];
            const auto [first, last] = made.equal_range(condition);
            if (graph.bitsOf(condition) == 0
                || std::any_of(first, last, [&](const auto &earlier) { return flow.dominates(earlier.second, block); }))
                return true;
            if (check.operands.size() > 1)
                return false; // a launch may drop it
            const bool moves = flow.loop[block] != none && !graph.bitsOf(condition) && graph.isKnownAtLaunch(condition);
            check.block = moves ? 0 : block;
            made.emplace(condition, check.block);
            if (moves)
                atStart.push_back(id);
            return moves;
        });
    }
    std::ranges::copy(atStart, std::back_inserter(graph.blocks.front().effects));
}

} // namespace

void mergeChecksAndProbes(Graph &graph)
{
    mergeChecks(graph);
    ProbeMerger merger(graph);
    for (Block &block : graph.blocks)
        merger.run(block);
}

} // namespace kernelpad::rewrite
