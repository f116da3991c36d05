#include "engine/analysis/memory/LocalBounds.h"

namespace kernelpad::analysis {

void LocalBounds::access(cpu::WarpView warp, const cpu::MemoryEvent &event)
{
    const LocalPointers::Variables *variables = m_pointers.behind(warp, event);
    for (const unsigned lane : eachLane(variables ? event.lanes | event.faulted : 0)) {
        const FrameVariable *variable = (*variables)[lane];
        if (!variable)
            continue;
        const std::int64_t offset = event.targets.offsets[lane] - variable->start;
        if (offset < 0 || offset + event.width > static_cast<std::int64_t>(variable->description->type.size))
            [[unlikely]]
            report(warp, event, lane, *variable);
    }
    m_pointers.access(warp, event);
}

void LocalBounds::report(cpu::WarpView warp, const cpu::MemoryEvent &event, unsigned lane, const FrameVariable &overrun)
{
    const auto [variable, start] = overrun;
    const cpu::Site &site = warp.userSite(event.site);
    const auto [entry, isNew] = m_overruns.try_emplace({site.file, site.line, variable->name});
    if (isNew) {
        const std::int64_t offset = event.targets.offsets[lane] - start;
        const ArrayLabel label = labelFor(variable->name, variable->type);
        const NamedElement element = nameElement(label, offset, event.width);
        const cause::Access access{event.kind,          cause::Memory::Local, event.width, offset,
                                   variable->type.size, label.element.size,   true};
        entry->second.first = warp.findingAt(
            event.site, lane,
            cause::LocalOutOfBounds{access, element.text, elementCount(label.shape), !label.shape.empty()});
        entry->second.first.element = element.id;
    }
    entry->second.threads.add(warp.block().index(), warp.index(), laneBit(lane));
}

} // namespace kernelpad::analysis
