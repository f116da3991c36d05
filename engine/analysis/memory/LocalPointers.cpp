#include "engine/analysis/memory/LocalPointers.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace kernelpad::analysis {

const LocalPointers::Variables *LocalPointers::behind(cpu::WarpView warp, const PointerUse &use)
{
    const auto [source, frame] = m_tracer.follow(warp.frame(), use, [](const cpu::FrameView &, const PointerUse &) {});
    if (source.kind == PointerSource::Kind::Frame)
        return variableAt(frame, source.place);
    const auto result = source.kind == PointerSource::Kind::Result
        ? m_results.find({frame.key(), source.place, source.offset})
        : m_results.end();
    return result == m_results.end() ? nullptr : &result->second;
}

// A subscript goes forward from the start of the chosen variable. Going back, that may be the end of another.
const LocalPointers::Variables *LocalPointers::behind(cpu::WarpView warp, const cpu::MemoryEvent &event)
{
    const cpu::Site &site = event.site;
    if (const Variables *known = behind(warp, site))
        return known;
    const auto [source, frame] =
        m_tracer.follow(warp.frame(), m_tracer.addressOf(site), [](const cpu::FrameView &, const PointerUse &) {});
    const debug::Function *function =
        source.kind == PointerSource::Kind::Choice ? m_debugInfo.findFunction(frame.function().name) : nullptr;
    if (!function)
        return nullptr;
    const auto [subscripts, isNew] = m_subscripts.try_emplace(&site);
    if (isNew)
        subscripts->second = ptx::subscriptsOf(*site.function, *site.statement);
    const std::uint64_t *starts =
        subscripts->second.empty() ? nullptr : warp.frame().wideRegister(subscripts->second.back().array);
    const std::uint64_t depot = frame.localOffset(function->frameSymbol).value_or(0);
    m_chosen = {};
    for (const unsigned lane : eachLane(starts ? event.lanes : 0)) {
        const std::uint64_t start = offsetInFrame(starts[lane]);
        if (const Variables *there =
                std::cmp_less(event.targets.offsets[lane], start) ? nullptr : variableAt(frame, start - depot))
            m_chosen[lane] = there->front();
    }
    return &m_chosen;
}

FrameVariable LocalPointers::around(const RegionAccess &request, std::int64_t offset) const
{
    const std::optional<cpu::FrameView> frame = frameReachedBy(request);
    const debug::Function *function = frame ? m_debugInfo.findFunction(frame->function().name) : nullptr;
    if (!function)
        return {};
    const std::uint64_t depot = frame->localOffset(function->frameSymbol).value_or(0);
    for (const debug::LocalVariable &variable : function->variables)
        if (variable.frameOffset && offset - depot - *variable.frameOffset < variable.type.size)
            return {&variable, static_cast<std::int64_t>(depot + *variable.frameOffset)};
    return {};
}

const LocalPointers::Variables *LocalPointers::variableAt(const cpu::FrameView &frame, std::uint64_t offset)
{
    const auto [entry, isNew] = m_declared.try_emplace({&frame.function(), offset});
    FrameVariable &found = entry->second.variable;
    if (const debug::Function *function = isNew ? m_debugInfo.findFunction(frame.function().name) : nullptr) {
        found.start = static_cast<std::int64_t>(frame.localOffset(function->frameSymbol).value_or(0) + offset);
        for (const debug::LocalVariable &variable : function->variables) {
            if (variable.frameOffset == offset
                && variable.type.size > (found.description ? found.description->type.size : 0))
                found.description = &variable;
        }
        entry->second.inAllLanes.fill(&found);
    }
    return found.description ? &entry->second.inAllLanes : nullptr;
}

void LocalPointers::setResult(const ResultKey &key, LaneMask lanes, const Variables *variables)
{
    if (!variables && !m_results.contains(key))
        return;
    Variables &result = m_results[key];
    for (const unsigned lane : eachLane(lanes))
        result[lane] = variables ? (*variables)[lane] : nullptr;
}

void LocalPointers::access(cpu::WarpView warp, const cpu::MemoryEvent &event)
{
    const bool isLoad = event.kind == cpu::AccessKind::Load;
    if (event.width < sizeof(DeviceAddress) || (isLoad && m_stored.empty()))
        return;
    const cpu::Site &site = event.site;
    forEachPointerSized(*site.statement, [&](std::uint64_t offset, const ptx::Argument &argument) {
        const Variables *stored = isLoad ? nullptr : behind(warp, m_tracer.storedBy(site, argument));
        Variables loaded{};
        for (const unsigned lane : eachLane(stored || !m_stored.empty() ? event.lanes : 0)) {
            const std::byte *place = event.targets.dataOf(lane) + offset;
            std::uint64_t value = 0;
            std::memcpy(&value, place, sizeof value);
            if (isLoad) {
                const auto known = m_stored.find(place);
                if (known != m_stored.end() && known->second.value == value)
                    loaded[lane] = known->second.variable;
                else if (const auto copied = m_values.find(value); copied != m_values.end())
                    loaded[lane] = copied->second;
                continue;
            }
            const FrameVariable *variable = stored ? (*stored)[lane] : nullptr;
            if (variable || m_values.contains(value))
                if (const FrameVariable *&only = m_values.try_emplace(value, variable).first->second; only != variable)
                    only = nullptr;
            m_stored[place] = {value, variable};
        }
        if (isLoad)
            setResult({warp.frame().key(), site.statement - site.function->statements.data(), offset}, event.lanes,
                      loaded == Variables() ? nullptr : &loaded);
    });
}

void LocalPointers::leave(cpu::WarpView warp)
{
    const cpu::FrameView frame = warp.frame();
    const cpu::Site &call = *frame.callSite();
    for (const auto &[offset, use] : resultsOf(frame.function()))
        setResult({frame.caller()->key(), call.statement - call.function->statements.data(), offset}, warp.active(),
                  use ? behind(warp, *use) : nullptr);
}

// Null for one that is returned from several places.
const LocalPointers::Results &LocalPointers::resultsOf(const ptx::Function &function)
{
    const auto [entry, isNew] = m_returned.try_emplace(&function);
    Results &results = entry->second;
    for (const cpu::Site &site : isNew && !function.results.empty() ? m_sites : m_sites.first(0)) {
        if (site.function != &function || site.statement->opcode != "st"
            || addressRegisterOf(*site.statement) != function.results.front().name)
            continue;
        forEachPointerSized(*site.statement, [&](std::uint64_t offset, const ptx::Argument &value) {
            const auto [result, isFirst] =
                results.try_emplace(site.statement->arguments[0].bits + offset, &m_tracer.storedBy(site, value));
            if (!isFirst)
                result->second = nullptr;
        });
    }
    return results;
}

} // namespace kernelpad::analysis
