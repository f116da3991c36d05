// The Evaluator's matrix moves, lookups and asynchronous copies. The device reports their accesses, so their probes
// serve only to plan a launch.

#include "engine/analysis/rewrite/Evaluator.h"

#include <algorithm>
#include <fmt/format.h>

namespace kernelpad::rewrite {

using cpu::ProbeKind;
using cpu::Space;

void Evaluator::groupCopies(const Step &step, const ValueIds &operands)
{
    const auto add = [&](ProbeKind kind, std::string text) {
        append(m_graph.make({.op = Op::Probe, .text = std::move(text), .probe = {kind, Space::Shared}}));
    };
    if (!step.has("wait_group"))
        add(ProbeKind::Commit, "probe.commit");
    if (!step.has("commit_group"))
        add(ProbeKind::Wait, fmt::format("probe.wait {}", operands.empty() ? 0 : m_graph[operands[0]].bits));
}

bool Evaluator::transfer(const Routine &routine, const Step &step, Path &path, ValueIds operands)
{
    const std::string_view opcode = step.statement->opcode;
    const bool isCopy = step.rule == Step::Rule::Copy;
    const bool isStore = step.results.empty();
    // A constant in place of "ignore the source" would be read as a size.
    if (isCopy && operands.size() > 3 && step.sources[3].kind == Source::Kind::Register
        && routine.registers[step.sources[3].index] == Width::Predicate && m_graph[operands[3]].isNumber())
        return false;
    // Which lane moves which element is the hardware's affair, so the warp acts as one.
    const auto synchronise = [&] {
        if (step.rule == Step::Rule::MatrixMove)
            probeWarpSync(m_graph.constant(cpu::allLanes));
    };
    const auto plan = [&](ProbeForm form, ValueIds from) {
        form.count = 0;
        append(m_graph.make({.op = Op::Probe, .operands = std::move(from), .probe = form}));
    };
    if (step.rule == Step::Rule::MatrixMove)
        append(m_graph.make({.op = Op::Effect, .text = "probe.whole"}));
    synchronise();
    if (step.rule == Step::Rule::Texture) {
        plan({isStore ? ProbeKind::Store : ProbeKind::ReadOnlyLoad, Space::Global}, {m_graph.constant(0)});
        operands[0] = m_graph.pure("mov.b64 =, ?", Width::Wide, {operands[0]}); // the object must be in a register
    }

    std::string text = step.operation + ' ' + step.arguments;
    for (std::size_t at = 0, index = 0; (at = text.find('@')) != std::string::npos; ++index) {
        const ValueId root = m_graph[operands[index]].root;
        if (root != none && m_graph[root].op == Op::Local)
            return false;
        const Source &named = step.sources[index];
        text.replace(at, 1, fmt::format("[?+{:#x}]", named.kind == Source::Kind::Register ? named.bits : 0));
        const bool isShared = isCopy ? index == 0 : step.space == Space::Shared || root != none;
        const std::uint32_t narrowest = isCopy                       ? 4
            : opcode != "wmma"                                       ? 16
            : step.has("f16") || step.has("bf16")                    ? 2
            : step.has("f32") || step.has("s32") || step.has("tf32") ? 4
                                                                     : 1;
        const ProbeKind kind = isCopy ? (isShared ? ProbeKind::Copy : ProbeKind::Load)
            : isStore                 ? ProbeKind::Store
                                      : ProbeKind::Load;
        ValueIds from{operands[index]};
        if (opcode == "wmma")
            from.push_back(operands.back()); // the stride
        plan({kind, isShared ? Space::Shared : Space::Generic, narrowest}, std::move(from));
    }
    if (isStore)
        noteWork(path, true);
    m_loads.clear();
    emit(routine, step, path, {.op = Op::Effect, .text = std::move(text), .operands = std::move(operands)});
    synchronise();
    return true;
}

} // namespace kernelpad::rewrite
