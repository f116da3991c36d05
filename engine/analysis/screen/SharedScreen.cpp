#include "engine/analysis/screen/SharedScreen.h"

#include "engine/analysis/screen/LaneOrder.h"

#include <algorithm>
#include <utility>

namespace kernelpad::analysis {
namespace {

constexpr std::size_t longestLog = 2048;
constexpr std::size_t mostKeptBytes = 384 << 10;

[[KP_VECTORISED]] Cells cellsOf(const cpu::Probe &probe, std::uint32_t offset, unsigned cellBits)
{
    Cells cells;
    for (unsigned lane = 0; lane < warpSize; ++lane)
        cells[lane] = (probe.offsets[lane] + offset) >> cellBits;
    return cells;
}

} // namespace

SharedScreen::SharedScreen(unsigned cellBytes)
    : m_cellBits(static_cast<unsigned>(std::countr_zero(cellBytes)))
{
}

bool SharedScreen::place(const cpu::Region &variable)
{
    const std::size_t cells = (variable.size >> m_cellBits) + 1;
    m_variables.resize(std::max<std::size_t>(m_variables.size(), variable.id + 1));
    if (Placed &placed = m_variables[variable.id]; placed.cells == 0) {
        placed = {m_tags.size(), cells};
        m_tags.resize(m_tags.size() + cells);
    }
    return m_variables[variable.id].cells == cells;
}

bool SharedScreen::add(const cpu::Region *variable, const cpu::Probe &probe)
{
    if (m_expected && m_matched < m_expected->probes.size() && areSame(probe, m_expected->probes[m_matched])) {
        ++m_matched;
        return true;
    }
    if (variable && !place(*variable))
        return false;
    if (m_isChecking)
        return check(probe);
    leaveExpected();
    m_log.push_back(probe);
    return m_log.size() < longestLog || checkLog(false);
}

void SharedScreen::leaveExpected()
{
    if (const Phase *expected = std::exchange(m_expected, nullptr))
        m_log.assign(expected->probes.begin(), expected->probes.begin() + static_cast<std::ptrdiff_t>(m_matched));
}

bool SharedScreen::checkLog(bool isWholePhase)
{
    const auto syncsPart = [](const cpu::Probe &probe) {
        return probe.kind == cpu::ProbeKind::WarpSync && probe.count != 0;
    };
    m_areLanesOrdered = isWholePhase && std::ranges::any_of(m_log, syncsPart) && areLanesOrdered(m_log, m_cellBits);
    m_isChecking = true;
    m_written = *m_state;
    return std::ranges::all_of(m_log, [this](const cpu::Probe &probe) { return check(probe); });
}

bool SharedScreen::check(const cpu::Probe &probe)
{
    if (probe.runLength != 0)
        return check(withoutRuns(probe));
    if (probe.kind == cpu::ProbeKind::WarpSync) {
        if (probe.count == 0 || m_areLanesOrdered)
            m_clock.synchronise(probe.warp, [this](auto visit) { visit(m_tags); });
        return true;
    }
    if (probe.width >> m_cellBits == 0)
        return false;
    m_written.resize(m_tags.size());
    const TagUpdate update = m_clock.updateFor(kindInPhase(probe), probe.warp);
    Tag *tags = &m_tags[m_variables[probe.sharedVariable].firstCell];
    std::uint8_t *written = &m_written[m_variables[probe.sharedVariable].firstCell];
    for (std::uint32_t access = 0; access < probe.count; ++access) {
        for (std::uint32_t part = 0; part < probe.width; part += 1U << m_cellBits) {
            const Cells cells = cellsOf(probe, access * probe.stride + part, m_cellBits);
            std::uint8_t ofAll = isWritten;
            std::uint8_t ofAny = 0;
#pragma GCC unroll 8
            for (const std::uint32_t cell : cells) {
                ofAll &= written[cell];
                ofAny |= written[cell];
            }
            if (loads(probe.kind) ? ofAll == 0 : (ofAny & isPending) != 0 && probe.kind != cpu::ProbeKind::Wait)
                return false;
            if (!loads(probe.kind)) {
                const std::uint8_t state = probe.kind == cpu::ProbeKind::Copy ? isPending : isWritten;
#pragma GCC unroll 8
                for (const std::uint32_t cell : cells)
                    written[cell] = state;
            }
            if (!update.apply(tags, cells, probe.lanes))
                return false;
        }
    }
    return true;
}

// Tags cannot tell atomics from Flags, nor Flags of two values apart.
cpu::ProbeKind SharedScreen::kindInPhase(const cpu::Probe &probe)
{
    if (!isShareableWrite(probe.kind))
        return probe.kind;
    const std::uint64_t write =
        probe.kind == cpu::ProbeKind::Flag ? std::uint64_t{probe.width} << 32 | probe.stride : 0;
    std::optional<std::uint64_t> &first = m_variables[probe.sharedVariable].sharedWrite;
    first = first.value_or(write);
    return first == write ? probe.kind : cpu::ProbeKind::Store;
}

void SharedScreen::forgetPhase()
{
    m_clock.passBarrier([this](auto visit) { visit(m_tags); });
    m_areLanesOrdered = false;
    for (Placed &variable : m_variables)
        variable.sharedWrite.reset();
}

std::uint64_t SharedScreen::hashOfLog() const
{
    std::uint64_t hash = std::bit_cast<std::uintptr_t>(m_state);
    for (const cpu::Probe &probe : m_log)
        hash =
            hash * 0x9e3779b97f4a7c15 + (std::uint64_t{probe.offsets.front() + probe.lanes} << 20 ^ probe.offsets[3]);
    return hash;
}

void SharedScreen::follow(Phase *phase)
{
    m_previous = phase;
    m_expected = phase ? phase->next : nullptr;
    m_matched = 0;
    m_isChecking = m_state == nullptr;
    m_log.clear();
}

bool SharedScreen::endPhase()
{
    if (!m_isChecking && m_log.empty() && m_matched == 0)
        return true;
    if (!m_expected || m_matched != m_expected->probes.size())
        return endNewPhase();
    m_state = m_expected->after;
    follow(m_previous->next);
    return true;
}

bool SharedScreen::endNewPhase()
{
    leaveExpected();
    const bool isLogged = !m_isChecking;
    const std::uint64_t hash = isLogged ? hashOfLog() : 0;
    Phase *phase = nullptr;
    for (auto [known, end] = m_phases.equal_range(hash); isLogged && known != end && !phase; ++known)
        if (Phase &each = known->second; each.before == m_state && std::ranges::equal(each.probes, m_log, areSame))
            phase = &each;
    if (phase) {
        m_state = phase->after;
    } else {
        if (isLogged && !checkLog(true))
            return false;
        forgetPhase();
        const Written *before = std::exchange(m_state, nullptr);
        if (m_keptBytes < mostKeptBytes) {
            const auto [state, isNew] = m_states.insert(m_written);
            m_state = &*state;
            m_keptBytes += (isNew ? m_written.size() : 0) + (isLogged ? m_log.size() * sizeof(cpu::Probe) : 0);
            if (isLogged)
                phase = &m_phases.emplace(hash, Phase{m_log, before, m_state})->second;
        }
    }
    if (m_previous)
        m_previous->next = phase;
    follow(phase);
    return true;
}

bool SharedScreen::endBlock()
{
    const bool isClean = endPhase();
    m_state = &*m_states.begin();
    follow(&m_start);
    return isClean;
}

void SharedScreen::dropBlock()
{
    forgetPhase();
    m_state = &*m_states.begin();
    follow(&m_start);
}

} // namespace kernelpad::analysis
