#include "engine/analysis/rows/RowBounds.h"

#include <algorithm>
#include <fmt/format.h>

namespace kernelpad::analysis {
namespace {

using Basis = ptx::IndexedRow::Basis;

std::int64_t offsetIn(const cpu::Region &region, DeviceAddress address)
{
    return static_cast<std::int64_t>(region.space == cpu::Space::Local ? offsetInFrame(address)
                                                                       : address - region.address);
}

// The row or member array that starts at `offset`, whose subscripts and members are added to `path`.
const Type *rowAt(const Type &type, std::uint64_t offset, const ptx::IndexedRow &row, std::string &path)
{
    const auto inside = [&](const Type &part, std::uint64_t start, const std::string &step) -> const Type * {
        const bool isRow = part.kind == TypeKind::Array && part.size == row.rowBytes && offset == start
            && (row.elementBytes == 0 || row.elementBytes == part.inner.front().size);
        std::string longer = path + step;
        const Type *found = isRow ? &part : rowAt(part, offset - start, row, longer);
        path = found ? longer : path;
        return found;
    };
    if (offset >= type.size)
        return nullptr;
    if (type.kind == TypeKind::Array) {
        const Type &element = type.inner.front();
        return inside(element, offset - offset % element.size, fmt::format("[{}]", offset / element.size));
    }
    // In a union, a longer member may be the one that is meant.
    const auto covers = [&](const Field &field) { return offset - field.offset < field.type.size; };
    if (std::ranges::count_if(type.fields, covers) != 1)
        return nullptr;
    const Field &field = *std::ranges::find_if(type.fields, covers);
    return inside(field.type, field.offset, "." + field.name);
}

// Only a pointer to a row holds all of a wide access to it: `&tile[y][x]` may stand for what follows.
bool leaves(const RegionAccess &request, unsigned lane, DeviceAddress start, const ptx::IndexedRow &row)
{
    const std::uint64_t offset = request.offset(lane) - offsetIn(request.region, start);
    return offset >= row.rowBytes || (row.basis == Basis::Pointer && offset + request.event.width > row.rowBytes);
}

bool isCompound(const Type &type)
{
    return type.kind == TypeKind::Struct || type.kind == TypeKind::Array;
}

} // namespace

void RowBounds::access(const RegionAccess &request)
{
    const KeptRows::Rows *kept = m_kept.access(request);
    const cpu::Site &site = request.event.site;
    const cpu::Region &region = request.region;
    const bool mayHaveRows =
        !region.symbol.empty() || region.space == cpu::Space::Local || isCompound(region.label.element);
    // A library takes a row's address for that of a whole tile.
    if ((site.isLibrary || site.line == 0) && request.event.kind != cpu::AccessKind::Atomic)
        return;
    bool isDone = false;
    for (const unsigned lane : eachLane(kept && mayHaveRows ? kept->lanes & request.lanes : 0)) {
        const auto [start, bytes] = kept->each[lane];
        if (const ptx::IndexedRow row{.rowBytes = bytes, .basis = Basis::Pointer}; leaves(request, lane, start, row))
            isDone |= report(request, row, laneBit(lane), offsetIn(region, start));
    }
    m_tracer.follow(
        request.view.frame(), m_tracer.addressOf(site), [&](const cpu::FrameView &frame, const PointerUse &use) {
            const auto [rows, isNew] = m_rows.try_emplace(&use);
            if (isNew)
                rows->second = m_arrays.around(use);
            for (const ptx::IndexedRow &row : rows->second) {
                const std::uint64_t *starts = isDone || (!mayHaveRows && row.basis != Basis::Declaration)
                    ? nullptr
                    : frame.wideRegister(row.address);
                LaneMask outside = 0;
                for (const unsigned lane : eachLane(starts ? request.lanes : 0))
                    outside |= LaneMask{leaves(request, lane, starts[lane], row)} << lane;
                // Lanes may have other rows, of which only the first stands for the whole table.
                for (LaneMask left = outside; left != 0 && !isDone; left &= row.basis == Basis::Pointer ? left - 1 : 0)
                    isDone = report(request, row, left, offsetIn(region, starts[firstLane(left)]));
            }
            isDone |= use.source.offset != 0; // a member of a struct
        });
}

bool RowBounds::report(const RegionAccess &request, const ptx::IndexedRow &row, LaneMask lanes, std::int64_t rowStart)
{
    const bool isLocal = request.region.space == cpu::Space::Local;
    const unsigned lane = firstLane(lanes);
    const LocalPointers::Variables *locals = isLocal ? m_locals.behind(request.view, request.event) : nullptr;
    const auto [local, start] = locals && (*locals)[lane] ? *(*locals)[lane]
        : isLocal                                         ? m_locals.around(request, rowStart)
                                                          : FrameVariable();
    const Type *type = local ? &local->type : isLocal ? nullptr : m_names.typeOf(request.region);
    std::optional<Type> buffer;
    if (const Type &element = request.region.label.element; !type && !isLocal && element.size != 0)
        type = &buffer.emplace(arrayOf(element, request.region.size / element.size));
    const std::string &name = local ? local->name : request.region.label.name;
    const std::int64_t offset = request.event.targets.offsets[lane];
    std::string path = name;
    const Type *found = type && static_cast<std::uint64_t>(offset - start) < type->size
        ? rowAt(*type, rowStart - start, row, path)
        : nullptr;
    if (found ? row.basis == Basis::Pointer && path.ends_with("[0]") : row.basis != Basis::Declaration)
        return false;

    const auto [entry, isNew] = m_overruns.try_emplace({request.site.file, request.site.line, name});
    if (isNew) {
        const Type element = found ? found->inner.front() : Type{.kind = TypeKind::Opaque, .size = row.elementBytes};
        // Of an access that starts in the row, the first element past it is named.
        const std::int64_t outside = offset < rowStart
            ? offset - rowStart
            : std::max(offset - rowStart, static_cast<std::int64_t>(row.rowBytes));
        const ElementId inRow = nameElement({name, element}, outside, request.event.width).id;
        entry->second.first = request.view.findingAt(request.event.site, lane,
                                                     cause::RowOverrun{request.event.kind,
                                                                       found ? path : fmt::format("{}[...]", row.table),
                                                                       inRow.index, row.rowBytes / element.size});
        if (type && !name.empty())
            entry->second.first.element = nameElement(labelFor(name, *type), offset - start, request.event.width).id;
    }
    entry->second.threads.add(request.block, request.warp, lanes);
    return true;
}

} // namespace kernelpad::analysis
