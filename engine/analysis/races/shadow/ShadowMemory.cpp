#include "engine/analysis/races/shadow/ShadowMemory.h"

#include <utility>

namespace kernelpad::analysis {
namespace {

constexpr std::size_t fewRuns = 4;
constexpr std::size_t mostRuns = 256; // beyond that, cells and their Crowds drop what is needless
constexpr std::size_t largestPackedCrowd = 32;

} // namespace

ShadowMemory::ShadowMemory(const GridOrder &grid, const std::vector<RouteTraits> &routes, std::size_t spareBytes)
    : m_grid(grid)
    , m_routes(routes)
    , m_spareBytes(spareBytes)
{
}

AccessKinds ShadowMemory::kindOf(Record record) const
{
    const Role role = RecordFormat::role(record);
    if (role == Role::Read)
        return ReadKind;
    if (isPlainWrite(role))
        return (record & RecordFormat::updateBit) != 0 ? OtherKind : StoreKind;
    if (isPending(role) || m_routes[RecordFormat::route(record)].scope != cpu::Scope::Device)
        return OtherKind;
    return role == Role::StrongRead ? StrongReadKind : AtomicKind;
}

PackedPage &ShadowMemory::packedOf(ShadowPage &page)
{
    if (!page.packed) {
        page.packed = std::make_unique<PackedPage>();
        m_packedBytes += page.packed->bytes();
        ++m_pageCount;
    }
    return *page.packed;
}

bool ShadowMemory::tryAddPacked(ShadowPage &page, const AccessRun &run, AccessKinds kind)
{
    PackedPage &packed = packedOf(page);
    const std::size_t before = packed.bytes();
    if (packed.runs().size() >= mostRuns || !packed.tryAdd(run, kind, m_grid.format()))
        return false;
    m_packedBytes += packed.bytes() - before;
    if (packed.runs().size() > std::max<std::size_t>(fewRuns, packed.forgetAt) && !std::exchange(page.isLong, true))
        m_longPages.push_back(&page);
    return true;
}

void ShadowMemory::endBlock()
{
    if (m_packedBytes <= m_spareBytes)
        return;
    for (ShadowPage *page : m_longPages) {
        page->isLong = false;
        forgetSealed(*page);
    }
    m_longPages.clear();
}

// A thread that has seen a counter may still reset it, which only the Records show.
void ShadowMemory::forgetSealed(ShadowPage &page)
{
    PackedPage &packed = *page.packed;
    if (page.keepsAll || packed.runs().size() <= fewRuns)
        return;
    const auto isNeedless = [&](const AccessRun &run) {
        const bool isOneMoment = run.step < RecordFormat::nextLane * warpSize
            && m_grid.format().distance(run.first, run.record(run.count - 1)) != Distance::OtherBlock;
        for (unsigned index = isOneMoment ? run.count - 1 : 0; index < run.count; ++index)
            if (!m_grid.isSealed(run.record(index)))
                return false;
        return !m_routes[RecordFormat::route(run.first)].observes;
    };
    m_packedBytes -= packed.bytes();
    packed.forget(isNeedless, [this](Record record) { return kindOf(record); });
    packed.forgetAt = static_cast<std::uint16_t>(std::min(2 * packed.runs().size(), mostRuns));
    m_packedBytes += packed.bytes();
}

void ShadowMemory::makeCells(ShadowPage &page, unsigned widthBits, bool isShared)
{
    const bool hadCells = page.cells != nullptr;
    if (!hadCells && !isShared) {
        for (const AccessRun &run : packedOf(page).runs())
            widthBits = std::min<unsigned>(widthBits, run.widthBits);
        m_withCells.push_back(&page);
    }
    const std::span<Record> cells = m_pool.take(shadowPageBytes >> widthBits);
    m_cellBytes += cells.size_bytes();
    if (hadCells) {
        for (std::size_t index = 0; index < cells.size(); ++index)
            cells[index] = m_crowds.copyOf(page.cell(index << widthBits));
        dropCells(page);
    }
    page.cells = cells.data();
    page.cellBits = static_cast<std::uint8_t>(widthBits);
    if (!hadCells && !isShared)
        unpack(page);
}

void ShadowMemory::unpack(ShadowPage &page)
{
    m_credit -= std::ssize(page.all());
    for (const AccessRun &run : page.packed->runs()) {
        m_credit -= run.count;
        for (unsigned index = 0; index < run.count; ++index) {
            const Record record = run.record(index);
            for (Record &cell : std::span(&page.cell(run.offset(index)), 1U << (run.widthBits - page.cellBits))) {
                if (cell == 0 && run.lanes == 0)
                    cell = record;
                else
                    m_crowds.of(cell).add(run.lanes == 0 ? Member::of(record) : Member{record, run.lanes});
            }
        }
    }
    m_packedBytes -= page.packed->bytes();
    page.packed->clearRuns();
    m_packedBytes += page.packed->bytes();
}

void ShadowMemory::dropCells(ShadowPage &page)
{
    for (Record &cell : m_crowds.bytes() != 0 ? page.all() : std::span<Record>())
        if (Crowds::isCrowd(cell))
            m_crowds.clear(cell);
    m_cellBytes -= page.all().size_bytes();
    m_pool.giveBack(page.all());
    page.cells = nullptr;
    page.cellBits = ShadowPage::noCells;
}

// Each call looks at two pages, which is more than a request adds on average.
void ShadowMemory::packOldPages()
{
    for (int turn = 0; turn < 2 && m_credit > 0 && !m_withCells.empty(); ++turn) {
        ShadowPage &page = *m_withCells.front();
        m_withCells.pop_front();
        const auto isLarge = [&](Record cell) {
            return Crowds::isCrowd(cell) && m_crowds[cell].size() > largestPackedCrowd;
        };
        if (std::exchange(page.isRecent, false))
            m_withCells.push_back(&page);
        else if (std::ranges::none_of(page.all(), isLarge))
            pack(page);
    }
}

// In layers: the first access of every cell, then the second, so that those of neighbouring threads form runs.
void ShadowMemory::pack(ShadowPage &page)
{
    PackedPage &packed = *page.packed;
    m_packedBytes -= packed.bytes();
    const std::span<Record> cells = page.all();
    const auto append = [&](std::size_t index, Member member) {
        const bool isSingle = std::has_single_bit(member.lanes);
        packed.append({.first = isSingle ? member.first() : member.laneZero,
                       .lanes = isSingle ? 0 : member.lanes,
                       .begin = static_cast<std::uint32_t>(index << page.cellBits),
                       .widthBits = page.cellBits},
                      kindOf(member.laneZero));
    };
    bool hasCrowds = false;
    for (std::size_t index = 0; index < cells.size(); ++index) {
        if (Crowds::isCrowd(cells[index]))
            hasCrowds = true;
        else if (cells[index] != 0)
            append(index, Member::of(cells[index]));
    }
    for (const auto list : {&Crowd::stores, &Crowd::reads, &Crowd::strong}) {
        for (std::size_t layer = 0, layers = hasCrowds ? 1 : 0; layer < layers; ++layer) {
            for (std::size_t index = 0; index < cells.size(); ++index) {
                if (!Crowds::isCrowd(cells[index]))
                    continue;
                const auto &members = (m_crowds[cells[index]].*list).members;
                layers = std::max(layers, members.size());
                if (layer < members.size())
                    append(index, members[layer]);
            }
        }
    }
    m_packedBytes += packed.bytes();
    dropCells(page);
    forgetSealed(page);
}

void ShadowMemory::release(Shadow &shadow)
{
    shadow.forEachPage([&](ShadowPage &page) {
        if (std::exchange(page.isLong, false))
            std::erase(m_longPages, &page);
        if (page.cells && page.packed)
            std::erase(m_withCells, &page);
        if (page.cells)
            dropCells(page);
        if (page.packed) {
            m_packedBytes -= std::exchange(page.packed, nullptr)->bytes();
            --m_pageCount;
        }
    });
}

} // namespace kernelpad::analysis
