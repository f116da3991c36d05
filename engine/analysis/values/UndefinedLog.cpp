#include "engine/analysis/values/UndefinedLog.h"

#include <algorithm>

namespace kernelpad::analysis {
namespace {

// The variable is known by one of the registers that the unset one is copied to.
const debug::LocalVariable *variableIn(ValueSlot slot, const FlowPlan &plan, const debug::Function &function)
{
    constexpr std::size_t mostCopies = 8;
    std::vector slots{slot};
    for (std::size_t next = 0; next < std::min(slots.size(), mostCopies); ++next) {
        for (const debug::LocalVariable &variable : function.variables)
            if (std::ranges::contains(variable.assignments, plan.names[slots[next]], &debug::Assignment::registerName))
                return &variable;
        for (const FlowStep &step : plan.steps)
            if ((step.rule == FlowStep::Rule::Any || step.rule == FlowStep::Rule::Bitwise) && step.results.size() == 1
                && step.sources.size() == 1 && step.sources[0] == slots[next])
                slots.push_back(step.results[0]);
    }
    return nullptr;
}

} // namespace

std::uint32_t UndefinedLog::add(const void *key, Origin origin)
{
    m_origins.push_back(std::move(origin));
    return m_numbers[key] = static_cast<std::uint32_t>(2 * (m_origins.size() - 1));
}

std::uint32_t UndefinedLog::variable(const debug::LocalVariable &variable)
{
    const auto known = m_numbers.find(&variable);
    return known != m_numbers.end() ? known->second
                                    : add(&variable, {{.variable = variable.name}, variable.declaration});
}

std::uint32_t UndefinedLog::unsetRegister(const UnsetRegister &unset, const FlowPlan &plan,
                                          const debug::Function *function, const cpu::Site &firstRead)
{
    const debug::LocalVariable *named = function ? variableIn(unset.slot, plan, *function) : nullptr;
    if (named)
        return variable(*named);
    return asPadding(statement(firstRead, Cause::Origin::UnsetVariable), !unset.lastWrite);
}

std::uint32_t UndefinedLog::statement(const cpu::Site &userSite, Cause::Origin kind, std::uint32_t number)
{
    const auto known = m_numbers.find(&userSite);
    return known != m_numbers.end() ? known->second
                                    : add(&userSite, {{.origin = kind, .number = number}, userSite.location()});
}

std::uint32_t UndefinedLog::temporaries(const debug::Function &function)
{
    return asPadding(add(&function, {}));
}

std::uint32_t UndefinedLog::unwrittenRead(const UnwrittenRead &read)
{
    const auto known = m_numbers.find(read.isUsed);
    return known != m_numbers.end() ? known->second : add(read.isUsed, {.isUsed = read.isUsed});
}

void UndefinedLog::lose(const Undefined &value) const
{
    if (value.lanes != 0 && m_origins[value.origin / 2].isUsed != nullptr)
        *m_origins[value.origin / 2].isUsed = true;
}

void UndefinedLog::use(cpu::WarpView warp, const cpu::Site &site, const Undefined &value, Cause::Use use,
                       const std::function<NamedElement()> &target)
{
    const Origin &origin = m_origins[value.origin / 2];
    if (value.lanes == 0 || origin.isUsed != nullptr)
        return lose(value);
    const auto [entry, isNew] = m_firstUses.try_emplace(value.origin / 2);
    Finding &finding = entry->second.first;
    if (isNew) {
        const NamedElement element = target ? target() : NamedElement();
        Cause cause = origin.cause;
        cause.use = use;
        cause.target = element.text;
        finding = warp.findingAt(site, firstLane(value.lanes), std::move(cause));
        finding.otherLocation = origin.location.line != 0 ? origin.location : finding.location;
        if (!element.id.array.empty())
            finding.element = element.id;
    }
    if (warp.userSite(site).line == finding.location.line)
        entry->second.threads.add(warp.block().index(), warp.index(), value.lanes);
}

} // namespace kernelpad::analysis
