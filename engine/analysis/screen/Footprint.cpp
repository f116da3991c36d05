#include "engine/analysis/screen/Footprint.h"

namespace kernelpad::analysis {

bool UsedBytes::clashesWith(const UsedBytes &other) const
{
    const auto clashesOneWay = [](const UsedBytes &a, const UsedBytes &b) {
        return a.owned.overlaps(b.read) || a.owned.overlaps(b.updated) || a.read.overlaps(b.updated);
    };
    return clashesOneWay(*this, other)
        || (this != &other && (owned.overlaps(other.owned) || clashesOneWay(other, *this)));
}

void markWritten(std::shared_ptr<const WrittenBits> &bits, std::uint64_t bytes, const ByteBits &written)
{
    const std::uint64_t count = bits ? written.count() : 0;
    if (count == bytes)
        bits = nullptr;
    if (!bits || count == 0)
        return;
    WrittenBits after = *bits;
    written.addTo(after);
    bits =
        !bits->empty() && after.count(bytes) == bytes ? nullptr : std::make_shared<const WrittenBits>(std::move(after));
}

Footprint::Footprint(std::span<const CapturedArray> memory, const std::set<DeviceAddress> &arrays)
{
    for (const CapturedArray &captured : memory) {
        if (!arrays.contains(captured.address))
            continue;
        Array &array = m_arrays[captured.address];
        array.bytes = captured.contents.bytes.size();
        array.isAllWritten = !captured.written;
        for (ByteBits *bits : {&array.owned, &array.read, &array.updated})
            bits->cover(array.bytes);
    }
}

const UsedBytes *Footprint::find(DeviceAddress array) const
{
    const auto found = m_arrays.find(array);
    return found == m_arrays.end() ? nullptr : &found->second;
}

bool Footprint::add(const RegionAccess &request)
{
    const cpu::MemoryEvent &event = request.event;
    const auto found = m_arrays.find(request.region.address);
    if (found == m_arrays.end())
        return event.kind == cpu::AccessKind::Load;
    const bool isShareable =
        event.kind == cpu::AccessKind::Atomic && event.scope >= cpu::Scope::Device && found->second.isAllWritten;
    ByteBits &bits = event.kind == cpu::AccessKind::Load ? found->second.read
        : isShareable                                    ? found->second.updated
                                                         : found->second.owned;
    forEachRun(request.lanes, event.targets.adjoining(),
               [&](unsigned first, unsigned last) { bits.set(spanOf(event, first, last), false); });
    return true;
}

bool Footprint::join(const Footprint &other)
{
    for (auto &[address, ours] : m_arrays) {
        const Array &theirs = other.m_arrays.at(address);
        if (ours.clashesWith(theirs))
            return false;
        ours.owned.add(theirs.owned);
        ours.read.add(theirs.read);
        ours.updated.add(theirs.updated);
    }
    return true;
}

void Footprint::markWritten(WrittenArrays &written) const
{
    for (const auto &[address, array] : m_arrays)
        analysis::markWritten(written[address], array.bytes, array.owned);
}

} // namespace kernelpad::analysis
