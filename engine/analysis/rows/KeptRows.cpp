#include "engine/analysis/rows/KeptRows.h"

#include <algorithm>

namespace kernelpad::analysis {
namespace {

std::uintptr_t storedSlotOf(const RegionAccess &request, unsigned lane, std::uint64_t byte)
{
    return (reinterpret_cast<std::uintptr_t>(request.event.targets.dataOf(lane)) + byte) / rowSlotBytes;
}

std::pair<cpu::Space, std::uint64_t> holderOf(const RegionAccess &request)
{
    return {request.region.space, request.region.id};
}

} // namespace

void KeptRows::Call::set(ValueSlot slot, LaneMask active, const Rows *value)
{
    const LaneMask known = value ? value->lanes & active : 0;
    if ((known | lanes[slot]) == 0)
        return;
    Rows &own = rows[slot];
    for (const unsigned lane : eachLane(known))
        own.each[lane] = value->each[lane];
    own.lanes = lanes[slot] = (lanes[slot] & ~active) | known;
}

KeptRows::KeptRows(cpu::LaunchView launch, std::vector<RowFlow> flows)
    : m_flows(std::move(flows))
    , m_cursor(launch.sites())
{
}

void KeptRows::enter(cpu::WarpView warp)
{
    if (m_flows.empty())
        return;
    const cpu::FrameView frame = warp.frame();
    Call &call = callOf(frame);
    const auto [plan, isNew] = m_plans.try_emplace(&frame.function());
    if (isNew)
        plan->second = planFlow(frame.function());
    call.plan = &plan->second;
    call.lanes.assign(call.plan->names.size(), 0);
    call.announced = {};
    if (!frame.callSite())
        return;
    Call &caller = callOf(*frame.caller());
    const std::vector<SlotRange> &arguments = caller.stepAt(*frame.callSite()).arguments;
    const std::vector<SlotRange> &parameters = call.plan->parameters;
    for (std::size_t index = 0; index < std::min(arguments.size(), parameters.size()); ++index)
        for (std::uint32_t at = 0; at < std::min(arguments[index].count, parameters[index].count); at += rowSlotBytes)
            call.set(parameters[index].first + at, warp.active(), caller.find(arguments[index].first + at));
}

void KeptRows::leave(cpu::WarpView warp)
{
    if (m_flows.empty())
        return;
    const cpu::FrameView frame = warp.frame();
    Call &call = callOf(frame);
    Call &caller = callOf(*frame.caller());
    const SlotRange to = caller.stepAt(*frame.callSite()).parameter;
    const SlotRange from = call.plan->result;
    for (std::uint32_t at = 0; at < std::min(to.count, from.count); at += rowSlotBytes)
        caller.set(to.first + at, warp.active(), call.find(from.first + at));
}

KeptRows::Call &KeptRows::catchUp(cpu::WarpView warp, std::span<const cpu::Site> passed)
{
    const cpu::FrameView frame = warp.frame();
    Call &call = callOf(frame);
    if (const auto [site, lanes] = std::exchange(call.announced, {}); site)
        step(frame, call, *site, lanes);
    for (const cpu::Site &site : passed)
        step(frame, call, site, warp.active());
    return call;
}

void KeptRows::run(cpu::WarpView warp, const cpu::SequenceEvent &event)
{
    if (m_flows.empty())
        return;
    Call &call = catchUp(warp, m_cursor.finish(event));
    if (const cpu::Site &last = event.sites.back(); m_flows[last.index].madeBytes != 0)
        call.announced = {&last, event.enabled};
    else
        step(warp.frame(), call, last, event.enabled);
}

void KeptRows::step(const cpu::FrameView &frame, Call &call, const cpu::Site &site, LaneMask lanes) const
{
    const FlowStep &step = call.stepAt(site);
    const RowFlow &flow = m_flows[site.index];
    if (step.rule == FlowStep::Rule::ReadParameter || step.rule == FlowStep::Rule::WriteParameter)
        return moveParameter(call, site, lanes);
    if (step.rule == FlowStep::Rule::Call)
        for (std::uint32_t at = 0; at < step.parameter.count; at += rowSlotBytes)
            call.set(step.parameter.first + at, lanes, nullptr);
    if (const std::uint64_t *starts =
            flow.madeBytes != 0 ? frame.wideRegister(site.statement->arguments[0].name) : nullptr) {
        Rows made{lanes};
        for (const unsigned lane : eachLane(lanes))
            made.each[lane] = {starts[lane], flow.madeBytes};
        return call.set(step.results[0], lanes, &made);
    }
    const Rows *passed = flow.passes && !step.sources.empty() ? call.find(step.sources[0]) : nullptr;
    for (const ValueSlot result : step.results)
        call.set(result, lanes, passed);
}

void KeptRows::moveParameter(Call &call, const cpu::Site &site, LaneMask lanes)
{
    const FlowStep &step = call.stepAt(site);
    const bool isRead = step.rule == FlowStep::Rule::ReadParameter;
    const std::size_t elements = isRead ? step.results.size() : step.sources.size();
    const std::uint64_t start = site.statement->arguments[isRead ? 1 : 0].bits;
    for (std::size_t element = 0; element < elements; ++element) {
        const std::uint64_t offset = start + element * (step.parameter.count / elements);
        const auto slot = static_cast<ValueSlot>(step.parameter.first - start + offset - offset % rowSlotBytes);
        if (isRead)
            call.set(step.results[element], lanes, call.find(slot));
        else
            call.set(slot, lanes, call.find(step.sources[element]));
    }
}

const KeptRows::Rows *KeptRows::access(const RegionAccess &request)
{
    if (m_flows.empty())
        return nullptr;
    const cpu::Site &site = request.event.site;
    Call &call = catchUp(request.view, m_cursor.reach(site));
    if (request.event.kind != cpu::AccessKind::Load)
        store(request, call);
    else if (m_flows[site.index].passes && m_holders.contains(holderOf(request)))
        load(request, call);
    return m_flows[site.index].isHeld ? call.find(call.stepAt(site).address) : nullptr;
}

void KeptRows::load(const RegionAccess &request, Call &call)
{
    const FlowStep &step = call.stepAt(request.event.site);
    for (std::size_t element = 0; element < step.results.size(); ++element) {
        Rows loaded;
        for (const unsigned lane : eachLane(request.lanes)) {
            const std::uint64_t byte = element * (request.event.width / step.results.size());
            if (const auto found = m_stored.find(storedSlotOf(request, lane, byte)); found != m_stored.end()) {
                loaded.lanes |= laneBit(lane);
                loaded.each[lane] = found->second;
            }
        }
        call.set(step.results[element], request.lanes, &loaded);
    }
}

void KeptRows::store(const RegionAccess &request, Call &call)
{
    for (const unsigned lane : eachLane(m_holders.contains(holderOf(request)) ? request.lanes : 0))
        for (std::uint64_t byte = 0; byte < request.event.width; byte += rowSlotBytes)
            m_stored.erase(storedSlotOf(request, lane, byte));
    const FlowStep &step = call.stepAt(request.event.site);
    for (std::size_t element = 0; m_flows[request.event.site.index].passes && element < step.sources.size();
         ++element) {
        const Rows *rows = call.find(step.sources[element]);
        if (!rows)
            continue;
        m_holders.insert(holderOf(request));
        const std::uint64_t byte = element * (request.event.width / step.sources.size());
        for (const unsigned lane : eachLane(rows->lanes & request.lanes))
            m_stored[storedSlotOf(request, lane, byte)] = rows->each[lane];
    }
}

} // namespace kernelpad::analysis
