// Undefined values in calls, sequences of statements and shuffles.

#include "engine/analysis/values/ValueTracker.h"

#include "engine/analysis/values/FoldedReads.h"
#include "engine/analysis/values/PrintfArguments.h"
#include "engine/analysis/values/Redeclarations.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

namespace kernelpad::analysis {
namespace {

using Rule = FlowStep::Rule;

// Libraries sort and reduce whole tiles, of which the user may have filled only the part that is kept.
bool isInLibrary(cpu::WarpView warp, const cpu::Site &innermost)
{
    std::optional frame = warp.frame();
    for (const cpu::Site *site = &innermost; site; goToCaller(frame)) {
        if (site->isLibrary || site->line == 0)
            return true;
        site = frame->callSite();
    }
    return false;
}

} // namespace

void ValueTracker::Call::set(ValueSlot slot, LaneMask active, const Undefined &value)
{
    if ((value.lanes & active) == 0) {
        if (hasUndefined)
            slots[slot].lanes &= ~active;
        return;
    }
    Undefined merged = value.in(active);
    if (!std::exchange(hasUndefined, true))
        slots.assign(function->plan.names.size(), {});
    merged.include(slots[slot].in(~active));
    slots[slot] = std::move(merged);
}

ValueTracker::ValueTracker(cpu::LaunchView launch, SourceTokens &source, const debug::DebugInfo &debugInfo,
                           const ArrayNames &names)
    : m_module(launch.module())
    , m_sites(launch.sites())
    , m_source(source)
    , m_debugInfo(debugInfo)
    , m_names(names)
{
}

const ValueTracker::Function &ValueTracker::functionOf(const cpu::FrameView &frame)
{
    const ptx::Function &syntax = frame.function();
    const auto [entry, isNew] = m_functions.try_emplace(&syntax);
    Function &function = entry->second;
    if (!isNew)
        return function;
    function.plan = planFlow(syntax);
    const cpu::Site *first = &*std::ranges::find(m_sites, &syntax, &cpu::Site::function);
    const std::span sites(first, syntax.statements.size());
    if (std::ranges::all_of(sites, [](const cpu::Site &site) { return site.isLibrary || site.line == 0; }))
        return function;

    for (const ptx::Statement *store : printedLocalStringsIn(m_module, syntax))
        function.plan.steps[store - syntax.statements.data()].isPrintedString = true;
    const debug::Function *described = m_debugInfo.findFunction(syntax.name);
    for (const UnsetRegister &unset : unsetRegistersOf(syntax, function.plan)) {
        // The copy that joins two paths has the line of what follows it.
        const cpu::Site &read = sites[unset.firstRead - syntax.statements.data()];
        const bool isSetByUser = unset.lastWrite && !sites[unset.lastWrite - syntax.statements.data()].isLibrary;
        if (!read.isLibrary || isSetByUser)
            function.unsetRegisters.emplace_back(unset.slot,
                                                 m_log.unsetRegister(unset, function.plan, described, read));
    }
    for (const auto &[site, variable] : foldedReadsIn(sites, described, m_source))
        readUndefined(function, *site,
                      variable ? m_log.variable(*variable)
                               : m_log.statement(*site, cause::UndefinedValue::Origin::UnsetVariable));
    const auto depot = std::ranges::find_if(
        syntax.variables, [](const ptx::Variable &each) { return each.name.starts_with("__local_depot"); });
    const auto start = described && depot != syntax.variables.end() ? frame.localOffset(depot->name) : std::nullopt;
    for (const auto &[statement, variable] : redeclarationsIn(syntax, described)) {
        if (const std::uint64_t offset = start.value_or(0) + variable->frameOffset.value_or(0); variable->frameOffset)
            function.redeclared.emplace(statement, ByteSpan{offset, offset + variable->type.size});
        else if (const cpu::Site &copy = sites[statement - syntax.statements.data()];
                 !copy.isLibrary || variable->inlinedFunction.empty())
            readUndefined(function, copy, m_log.variable(*variable));
    }
    if (start)
        declareVariables(function.local, *described, {*start, *start + depot->bytes});
    return function;
}

void ValueTracker::declareVariables(LocalBits &local, const debug::Function &function, ByteSpan frame)
{
    const auto isInFrame = [&](const debug::LocalVariable &variable) {
        return variable.frameOffset && frame.begin + *variable.frameOffset + variable.type.size <= frame.end;
    };
    const auto setAll = [&](std::uint64_t first, std::uint64_t bytes, const Undefined &value) {
        local.store(cpu::allLanes, first, static_cast<unsigned>(bytes), value);
    };
    setAll(frame.begin, frame.end - frame.begin, {cpu::allLanes, m_log.temporaries(function)});
    for (const debug::LocalVariable &variable : function.variables | std::views::filter(isInFrame))
        setAll(frame.begin + *variable.frameOffset, variable.type.size, {});
    for (const debug::LocalVariable &variable : function.variables | std::views::filter(isInFrame))
        if (!variable.isParameter)
            local.declare(frame.begin + *variable.frameOffset, variable.type, m_log.variable(variable));
}

// The statement gets a register of its own that nothing sets, in place of what the compiler made up.
void ValueTracker::readUndefined(Function &function, const cpu::Site &site, std::uint32_t origin)
{
    const auto slot = static_cast<ValueSlot>(function.plan.names.size());
    function.plan.names.emplace_back();
    function.unsetRegisters.emplace_back(slot, origin);
    FlowStep &step = function.plan.steps[site.statement - site.function->statements.data()];
    if (site.statement->opcode == "bra")
        step.guard = slot;
    else
        std::ranges::fill(step.sources, slot);
}

ValueTracker::Call &ValueTracker::callOf(const cpu::FrameView &frame)
{
    if (frame.key() != m_latestCall.first)
        m_latestCall = {frame.key(), &m_calls[frame.key()]};
    return *m_latestCall.second;
}

void ValueTracker::enter(cpu::WarpView warp)
{
    const cpu::FrameView frame = warp.frame();
    Call &call = callOf(frame);
    if (!call.function) // a frame serves only one function
        call.function = &functionOf(frame);
    call.hasUndefined = false;
    call.decision = {};
    call.local = call.function->local;
    for (const auto &[slot, origin] : call.function->unsetRegisters)
        call.set(slot, cpu::allLanes, {cpu::allLanes, origin});

    const Call *caller = frame.callSite() ? &callOf(*frame.caller()) : nullptr;
    if (!caller || !caller->hasUndefined)
        return;
    const std::vector<SlotRange> &arguments = caller->stepAt(*frame.callSite()).arguments;
    const std::vector<SlotRange> &parameters = call.function->plan.parameters;
    for (std::size_t index = 0; index < std::min(arguments.size(), parameters.size()); ++index)
        for (std::uint32_t byte = 0; byte < std::min(arguments[index].count, parameters[index].count); ++byte)
            call.set(parameters[index].first + byte, warp.active(), (*caller)[arguments[index].first + byte]);
}

void ValueTracker::leave(cpu::WarpView warp)
{
    const cpu::FrameView frame = warp.frame();
    const Call &call = callOf(frame);
    if (!call.hasUndefined)
        return;
    Call &caller = callOf(*frame.caller());
    const SlotRange to = caller.stepAt(*frame.callSite()).parameter;
    const SlotRange from = call.function->plan.result;
    for (std::uint32_t byte = 0; byte < std::min(to.count, from.count); ++byte) {
        Undefined value = call[from.first + byte];
        value.include(call.decision.whole());
        caller.set(to.first + byte, warp.active(), value);
    }
}

ValueTracker::Call &ValueTracker::catchUp(cpu::WarpView warp, const cpu::Site &site)
{
    Call &call = callOf(warp.frame());
    const std::span<const cpu::Site> passed = m_cursor.reach(site);
    for (const cpu::Site &each : passed.first(call.hasUndefined ? passed.size() : 0))
        step(warp, call, each, warp.active());
    return call;
}

void ValueTracker::run(cpu::WarpView warp, const cpu::SequenceEvent &event)
{
    const std::span<const cpu::Site> passed = m_cursor.finish(event);
    Call &call = callOf(warp.frame());
    const cpu::Site &last = event.sites.back();
    for (auto [each, end] = call.function->redeclared.equal_range(last.statement); each != end; ++each)
        call.local.restore(call.function->local, each->second, event.active);
    if (!call.hasUndefined) {
        if (!m_offers.empty() && call.stepAt(last).rule == Rule::Shuffle)
            m_offers[{warp.block().slot(), warp.index()}].lanes &= ~event.enabled;
        return;
    }
    for (const cpu::Site &site : passed)
        step(warp, call, site, event.active);

    Undefined guard = call[call.stepAt(last).guard];
    guard.lanes &= event.active;
    if (guard.lanes != 0 && isInLibrary(warp, last)) {
        call.decision.include(guard);
        m_log.lose(guard);
    } else {
        m_log.use(warp, last, guard, cause::UndefinedValue::Use::Branch);
    }
    step(warp, call, last, event.enabled);
}

void ValueTracker::shuffle(cpu::WarpView warp, const cpu::ShuffleEvent &event)
{
    using Origin = cause::UndefinedValue::Origin;
    const auto offer = m_offers.find({warp.block().slot(), warp.index()});
    const Undefined offered = offer == m_offers.end() ? Undefined() : offer->second;
    if (offered.lanes == 0 && event.present == cpu::allLanes && std::has_single_bit(event.width))
        return;
    LaneMask absent = 0;
    for (const unsigned lane : eachLane(warp.active()))
        absent |= LaneMask{!hasLane(event.present, event.sources[lane])} << lane;
    Undefined value = Undefined::of(warp.active() & ~absent, offered.origin,
                                    [&](unsigned lane) { return offered.bitsIn(event.sources[lane]); });
    const cpu::Site &user = warp.userSite(event.site);
    if (!std::has_single_bit(event.width))
        value = {warp.active(), m_log.statement(user, Origin::ShuffleWidth, event.width)};
    else if (absent != 0)
        value.include(Undefined{absent, m_log.statement(user, Origin::AbsentLane, event.sources[firstLane(absent)])});
    Call &call = callOf(warp.frame());
    if (const FlowStep &step = call.stepAt(event.site); !step.results.empty())
        call.set(step.results.front(), value.lanes, value);
}

void ValueTracker::divideByZero(cpu::WarpView warp, const cpu::Site &site, LaneMask lanes)
{
    Call &call = catchUp(warp, site);
    const ValueSlot result = call.stepAt(site).results.front();
    lanes &= ~call[result].lanes;
    if (lanes != 0)
        call.set(result, lanes,
                 {lanes, m_log.statement(warp.userSite(site), cause::UndefinedValue::Origin::DivisionByZero)});
}

} // namespace kernelpad::analysis
