#include "engine/analysis/values/LocalBits.h"

#include "engine/analysis/values/UndefinedLog.h"

#include <algorithm>

namespace kernelpad::analysis {
namespace {

Bits bitFieldsAt(const Type &type, std::uint64_t offset)
{
    Bits bits = 0;
    for (const BitField &field : type.bitFields)
        if (offset - field.offset < sizeof(Bits))
            bits |= lowBits(field.bits.count) << field.bits.first >> 8 * (offset - field.offset) & 0xff;
    return bits;
}

bool isUnion(const Type &type)
{
    const auto overlap = [](const Field &a, const Field &b) { return b.offset < a.offset + a.type.size; };
    return std::ranges::adjacent_find(type.fields, overlap) != type.fields.end();
}

// Of a union: only what any of its members would set.
Bits bitsOfAllMembers(std::span<const Field> members, std::uint64_t byte)
{
    Bits bits = 0xff;
    for (const Field &field : members)
        if (field.offset == members.front().offset || byte - field.offset < field.type.size)
            bits &= byte - field.offset < field.type.size ? dataBitsAt(field.type, byte - field.offset) : 0;
    return bits;
}

} // namespace

Bits dataBitsAt(const Type &type, std::uint64_t offset, bool inUnions)
{
    if (type.kind == TypeKind::Array && type.inner.front().size != 0)
        return dataBitsAt(type.inner.front(), offset % type.inner.front().size, inUnions);
    if (type.kind != TypeKind::Struct)
        return 0xff;
    if (!inUnions && isUnion(type))
        return 0;
    Bits bits = bitFieldsAt(type, offset);
    for (const Field &field : type.fields)
        if (offset - field.offset < field.type.size)
            bits |= dataBitsAt(field.type, offset - field.offset, inUnions);
    return bits;
}

bool LocalBits::isDefined(ByteSpan span, LaneMask lanes) const
{
    for (std::uint64_t at = span.begin; at < std::min(span.end, m_bytes.size()); ++at)
        if ((m_bytes[at].lanes & lanes) != 0)
            return false;
    return true;
}

Bits LocalBits::at(unsigned lane, std::uint64_t offset) const
{
    if (offset >= m_bytes.size() || !hasLane(m_bytes[offset].lanes, lane))
        return 0;
    const auto defined = m_definedBits.find(offset);
    return defined == m_definedBits.end() ? 0xff : 0xff ^ defined->second[lane];
}

void LocalBits::store(LaneMask lanes, std::uint64_t offset, unsigned bytes, const Undefined &value)
{
    if ((value.lanes & lanes) == 0) {
        for (std::uint64_t at = offset; at < std::min(offset + bytes, m_bytes.size()); ++at)
            m_bytes[at].lanes &= ~lanes;
        return;
    }
    m_bytes.resize(std::max(m_bytes.size(), offset + bytes));
    for (unsigned index = 0; index < bytes; ++index) {
        const Undefined part = value.in(lanes).part(8 * index, 8);
        Byte &byte = m_bytes[offset + index];
        byte = {(byte.lanes & ~lanes) | part.lanes, part.lanes != 0 ? part.origin : byte.origin};
        if (part.each || part.same != 0xff || m_definedBits.contains(offset + index))
            for (const unsigned lane : eachLane(part.lanes))
                m_definedBits[offset + index][lane] = static_cast<std::uint8_t>(~part.bitsIn(lane));
    }
}

void LocalBits::restore(const LocalBits &initial, ByteSpan span, LaneMask lanes)
{
    for (std::uint64_t offset = span.begin; offset < span.end; ++offset)
        if (const Bits bits = initial.at(0, offset); bits != 0)
            store(lanes, offset, 1, {lanes, initial.originAt(offset), bits});
}

void LocalBits::declare(std::uint64_t offset, const Type &type, std::uint32_t origin, bool isWholeVariable)
{
    const auto mark = [&](std::uint64_t byte, Bits bits, std::uint32_t from) {
        if (bits != 0)
            store(cpu::allLanes, offset + byte, 1, {cpu::allLanes, from, bits});
    };
    if (type.kind == TypeKind::Array) {
        const Type &element = type.inner.front();
        for (std::uint64_t at = 0; element.size != 0 && at + element.size <= type.size; at += element.size)
            declare(offset + at, element, origin, false);
    } else if (type.kind == TypeKind::Struct) {
        for (std::uint64_t byte = 0; !type.bitFields.empty() && !isUnion(type) && byte < type.size; ++byte)
            mark(byte, bitFieldsAt(type, byte), origin);
        // The members of an anonymous union are among those of its struct.
        for (auto first = type.fields.begin(), last = first; first != type.fields.end(); first = last) {
            std::uint64_t end = 0;
            for (; last != type.fields.end() && (last == first || last->offset < end); ++last)
                end = std::max(end, last->offset + last->type.size);
            const bool isAll = isWholeVariable && last - first == std::ssize(type.fields);
            if (last - first == 1 && end <= type.size)
                declare(offset + first->offset, first->type, origin, false);
            for (std::uint64_t byte = first->offset; last - first > 1 && byte < end; ++byte)
                mark(byte, bitsOfAllMembers({first, last}, byte), UndefinedLog::asPadding(origin, !isAll));
        }
    } else if (type.kind != TypeKind::Opaque) {
        store(cpu::allLanes, offset, static_cast<unsigned>(type.size), {cpu::allLanes, origin});
    }
}

} // namespace kernelpad::analysis
