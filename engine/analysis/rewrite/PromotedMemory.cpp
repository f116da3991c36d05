#include "engine/analysis/rewrite/PromotedMemory.h"

#include <algorithm>
#include <set>

namespace kernelpad::rewrite {

const PromotedMemory::Bytes &PromotedMemory::bytesOf(ObjectId object) const
{
    static const Bytes unwritten;
    const auto found = m_objects.find(object);
    return found == m_objects.end() ? unwritten : *found->second;
}

bool PromotedMemory::isOneValue(const Bytes &bytes, Place place)
{
    const Byte first = byteAt(bytes, place.offset);
    for (std::uint32_t index = 1; index < place.bytes; ++index)
        if (byteAt(bytes, place.offset + index) != (first == Byte() ? first : Byte{first.value, first.index + index}))
            return false;
    return true;
}

ValueId PromotedMemory::read(Graph &graph, Place place) const
{
    const Bytes &bytes = bytesOf(place.object);
    if (const Byte first = byteAt(bytes, place.offset); isOneValue(bytes, place))
        return graph.extract(first.value, first.index, place.bytes);
    const std::uint32_t half = place.bytes / 2;
    const ValueId low = read(graph, {place.object, place.offset, half});
    return graph.pack(low, read(graph, {place.object, place.offset + half, half}), half);
}

// Each byte is traced to the value that first held it, so that a struct which is copied in other parts than its
// members still has them, and its undefined padding stays apart.
void PromotedMemory::write(const Graph &graph, Place place, ValueId value)
{
    std::shared_ptr<Bytes> &bytes = m_objects[place.object];
    if (bytes.use_count() != 1)
        bytes = std::make_shared<Bytes>(bytes ? *bytes : Bytes());
    bytes->resize(std::max<std::size_t>(bytes->size(), place.offset + place.bytes));
    for (std::uint32_t index = 0; index < place.bytes; ++index) {
        Byte byte{value, index};
        for (;;) {
            const Value &holder = graph[byte.value];
            if (holder.op == Op::Extract && byte.index < holder.bytes)
                byte = {holder.operands[0], static_cast<std::uint32_t>(holder.bits + byte.index)};
            else if (holder.op == Op::Pack && byte.index < 2U * holder.bytes)
                byte = {holder.operands[byte.index / holder.bytes], byte.index % holder.bytes};
            else
                break;
        }
        (*bytes)[place.offset + index] = byte.value == undefinedValue ? Byte() : byte;
    }
}

void PromotedMemory::move(ObjectId from, ObjectId to)
{
    forget(to);
    for (const ObjectId part : {ObjectId{0}, rowsBit}) {
        if (const auto found = m_objects.find(from | part); found != m_objects.end()) {
            std::shared_ptr<Bytes> bytes = std::move(found->second);
            m_objects.erase(found);
            m_objects[to | part] = std::move(bytes);
        }
    }
}

void PromotedMemory::forget(ObjectId object)
{
    m_objects.erase(object);
    m_objects.erase(object | rowsBit);
}

KeptRow PromotedMemory::rowAt(Graph &graph, ObjectId object, std::uint32_t slot) const
{
    return {read(graph, {object | rowsBit, 16 * slot, 8}), read(graph, {object | rowsBit, 16 * slot + 8, 8})};
}

void PromotedMemory::setRow(Graph &graph, ObjectId object, std::uint32_t slot, KeptRow row)
{
    if (row == rowAt(graph, object, slot))
        return;
    write(graph, {object | rowsBit, 16 * slot, 8}, row.start);
    write(graph, {object | rowsBit, 16 * slot + 8, 8}, row.bytes);
}

bool PromotedMemory::addDifferences(std::span<const PromotedMemory *const> memories, std::vector<Place> &places)
{
    std::set<ObjectId> changed;
    for (const PromotedMemory *memory : memories)
        for (const auto &[object, bytes] : memory->m_objects)
            if (std::ranges::any_of(memories,
                                    [&](const auto *other) { return &other->bytesOf(object) != bytes.get(); }))
                changed.insert(object);

    const std::size_t known = places.size();
    for (const ObjectId object : changed) {
        std::vector<const Bytes *> versions;
        std::size_t size = 0;
        for (const PromotedMemory *memory : memories)
            size = std::max(size, versions.emplace_back(&memory->bytesOf(object))->size());
        std::vector<bool> isCovered(size + 8);
        const auto cover = [&](Place place) {
            for (std::uint32_t at = place.offset; at < std::min<std::size_t>(place.offset + place.bytes, size); ++at)
                isCovered[at] = true;
        };
        for (const Place place : places)
            if (place.object == object)
                cover(place);
        const auto fits = [&](Place place) {
            return place.offset % place.bytes == 0
                && !std::ranges::contains(isCovered.begin() + place.offset,
                                          isCovered.begin() + place.offset + place.bytes, true)
                && std::ranges::all_of(versions, [&](const Bytes *bytes) { return isOneValue(*bytes, place); });
        };
        for (std::uint32_t offset = 0; offset < size; ++offset) {
            const auto isAlike = [&](const Bytes *bytes) {
                return byteAt(*bytes, offset) == byteAt(*versions[0], offset);
            };
            if (isCovered[offset] || std::ranges::all_of(versions, isAlike))
                continue;
            Place place{object, offset, 8};
            while (!fits(place))
                place.bytes /= 2;
            cover(places.emplace_back(place));
        }
    }
    return places.size() != known;
}

} // namespace kernelpad::rewrite
