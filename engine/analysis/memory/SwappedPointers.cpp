#include "engine/analysis/memory/SwappedPointers.h"

#include <algorithm>
#include <bit>
#include <ranges>

namespace kernelpad::analysis {

void SwappedPointers::watch(const ptx::Function &function, const PointerSources &sources)
{
    constexpr std::uint64_t anyOther = std::uint64_t{1} << unknown;
    std::unordered_map<std::string_view, std::uint64_t> reaching; // a bit for each parameter
    const auto resultOf = [](const ptx::Statement &statement) {
        const bool hasOne = statement.arguments.size() >= 2 && statement.opcode != "call"
            && statement.arguments[0].kind == ptx::Argument::Kind::Name;
        return hasOne ? statement.arguments[0].name : std::string_view();
    };
    // Empty unless the statement passes on one register's pointer.
    const auto sourceOf = [&](const ptx::Statement &statement) {
        const std::vector<std::string_view> behind = pointersBehind(statement);
        return behind.size() == 1 && !sources.definitionsOf(behind[0]).empty() ? behind[0] : std::string_view();
    };
    const auto parametersOf = [&](const ptx::Statement &statement) {
        if (const std::string_view source = sourceOf(statement); !source.empty())
            return reaching[source];
        const auto &parameters = function.parameters;
        const ptx::Argument &address = statement.arguments[1];
        const auto found = std::ranges::find(parameters, address.name, &ptx::Variable::name);
        return statement.opcode == "ld" && found != parameters.end() && found->bytes == 8 && address.bits == 0
            ? std::uint64_t{1} << std::min<std::ptrdiff_t>(found - parameters.begin(), unknown)
            : anyOther;
    };
    for (bool changed = true; std::exchange(changed, false);) {
        for (const ptx::Statement &statement : function.statements) {
            if (const std::string_view result = resultOf(statement); !result.empty()) {
                const std::uint64_t added = parametersOf(statement);
                changed |= (added & ~reaching[result]) != 0;
                reaching[result] |= added;
            }
        }
    }
    if (std::ranges::none_of(reaching | std::views::values,
                             [](std::uint64_t bits) { return std::popcount(bits & ~anyOther) > 1; }))
        return;

    Plan &plan = m_plans[&function];
    for (const auto &[name, bits] : reaching)
        if (std::popcount(bits) > 1)
            plan.slots.emplace(name, plan.slots.size());
    for (const ptx::Statement &statement : function.statements) {
        std::optional<Copy> &copy = plan.copies.emplace_back();
        const auto to = plan.slots.find(resultOf(statement));
        if (to == plan.slots.end())
            continue;
        if (const auto from = plan.slots.find(sourceOf(statement)); from != plan.slots.end())
            copy = Copy{to->second, from->second};
        else
            copy =
                Copy{to->second, {}, static_cast<std::uint8_t>(std::countr_zero(parametersOf(statement) | anyOther))};
    }
}

void SwappedPointers::step(const cpu::FrameView &frame, const Plan &plan, std::span<const cpu::Site> sites,
                           LaneMask lanes)
{
    std::vector<Parameters> &slots = m_calls[frame.key()];
    slots.resize(plan.slots.size());
    for (const cpu::Site &site : sites) {
        const std::optional<Copy> &copy = plan.copies[site.statement - site.function->statements.data()];
        for (const unsigned lane : eachLane(copy ? lanes : 0))
            slots[copy->to][lane] = copy->from ? slots[*copy->from][lane] : copy->parameter;
    }
}

void SwappedPointers::run(cpu::WarpView warp, const cpu::SequenceEvent &event)
{
    if (const auto plan = m_plans.find(event.sites.back().function); plan != m_plans.end()) {
        step(warp.frame(), plan->second, m_cursor.finish(event), event.active);
        step(warp.frame(), plan->second, event.sites.last(1), event.enabled);
    }
}

void SwappedPointers::reach(cpu::WarpView warp, const cpu::Site &access)
{
    if (const auto plan = m_plans.find(access.function); plan != m_plans.end())
        step(warp.frame(), plan->second, m_cursor.reach(access), warp.active());
}

const SwappedPointers::Parameters *SwappedPointers::find(const cpu::FrameView &frame, std::string_view pointer) const
{
    const auto plan = m_plans.find(&frame.function());
    if (plan == m_plans.end())
        return nullptr;
    const auto slot = plan->second.slots.find(pointer);
    const auto call = m_calls.find(frame.key());
    return slot == plan->second.slots.end() || call == m_calls.end() ? nullptr : &call->second[slot->second];
}

} // namespace kernelpad::analysis
