#include "engine/analysis/races/RaceLog.h"

#include <algorithm>

namespace kernelpad::analysis {

RaceLog::RaceLog(cpu::LaunchView launch, const RecordFormat &format, const ArrayNames &names)
    : m_launch(launch)
    , m_format(format)
    , m_names(names)
    , m_latestOrigins(launch.sites().size())
{
}

std::uint32_t RaceLog::enter(const Request &request)
{
    auto &[statement, number] = m_latestOrigins[request.site.index];
    if (statement != &request.event.site) {
        statement = &request.event.site;
        number = findOrigin(request);
    }
    Origin &origin = m_origins[number];
    if (origin.phase != m_phase) {
        origin.phase = m_phase;
        origin.turn = ++m_turn;
    }
    return number;
}

std::uint32_t RaceLog::findOrigin(const Request &request)
{
    const cpu::MemoryEvent &event = request.event;
    if (event.ordering != cpu::Ordering::Weak)
        m_polledArrays.emplace(request.region.space, request.region.id);

    const bool isBlockScoped = event.ordering > cpu::Ordering::Volatile && event.scope == cpu::Scope::Block;
    const bool isCompareAndSwap = std::ranges::contains(event.site.statement->modifiers, "cas");
    constexpr std::uint32_t lastOrigin = (1 << RecordFormat::originBits) - 1;
    const auto number = std::min(static_cast<std::uint32_t>(m_origins.size()), lastOrigin);
    const auto [entry, isNew] =
        m_originNumbers.try_emplace({request.site.file, request.site.line, isBlockScoped, isCompareAndSwap}, number);
    if (isNew && number == m_origins.size())
        m_origins.push_back({request.site.location(), isBlockScoped, isCompareAndSwap});
    return entry->second;
}

void RaceLog::add(const Request &request, std::uint64_t offset, Record earlier, Record current)
{
    const auto useOf = [](Record record) { return Use{RecordFormat::origin(record), RecordFormat::role(record)}; };
    const ArrayKey array{request.region.space, request.region.id};
    const auto [first, second] = std::minmax({useOf(earlier), useOf(current)});
    const auto [index, isNew] = m_entryIndices.try_emplace({array, first, second}, m_entries.size());
    if (isNew)
        m_entries.push_back({array});

    Entry &entry = m_entries[index->second];
    const Distance distance = m_format.distance(earlier, current);
    if (isNew || distance > m_format.distance(entry.records[0], entry.records[1])) {
        // Which of the two threads ran first is chance. Which line comes first says where the barrier belongs.
        const bool swapped = origin(current).turn < origin(earlier).turn && origin(earlier).phase == m_phase;
        entry.records = swapped ? std::array{current, earlier} : std::array{earlier, current};
        entry.element = m_names.elementAt(request.region, offset, request.event.width);
    }
    entry.threads.add(request.block, request.warp, laneBit(RecordFormat::lane(current)));
}

void RaceLog::noteRivalWrites(const Request &request, Record earlier, Record current)
{
    if (!m_entries.empty() && RecordFormat::origin(earlier) == RecordFormat::origin(current))
        m_rivalWrites.insert({{request.region.space, request.region.id}, RecordFormat::origin(current)});
}

bool RaceLog::isHarmless(const Entry &entry) const
{
    const auto [read, write] = std::ranges::minmax(entry.records, {}, RecordFormat::role);
    return RecordFormat::role(read) == Role::Read && m_origins[RecordFormat::origin(read)].seedsCompareAndSwap
        && RecordFormat::role(write) == Role::Atomic;
}

Race RaceLog::raceOf(const Entry &entry) const
{
    const auto sideOf = [this](Record record) {
        const Origin &origin = m_origins[RecordFormat::origin(record)];
        return RaceSide{RecordFormat::role(record), origin.location,
                        m_launch.threadId(m_format.block(record), m_format.thread(record))};
    };
    const auto [read, write] = std::ranges::minmax(entry.records, {}, RecordFormat::role);
    return {
        .sides = {sideOf(entry.records[0]), sideOf(entry.records[1])},
        .distance = m_format.distance(read, write),
        .element = entry.element,
        .losesUpdates = !writes(RecordFormat::role(read)) && RecordFormat::origin(read) == RecordFormat::origin(write)
            && m_rivalWrites.contains({entry.array, RecordFormat::origin(write)}),
        .hasFlags = m_polledArrays.size() > m_polledArrays.count(entry.array),
        .threads = entry.threads.count(),
    };
}

std::vector<Race> RaceLog::races() const
{
    std::vector<Race> all;
    for (const Entry &entry : m_entries) {
        if (!isHarmless(entry))
            all.push_back(raceOf(entry));
    }
    std::ranges::stable_sort(all, std::greater{},
                             [](const Race &race) { return std::pair(race.losesUpdates, race.distance); });

    std::set<std::pair<std::string, SourceLocation>> mentioned;
    std::vector<Race> chosen;
    for (const Race &race : all) {
        bool isNews = false;
        for (const RaceSide &side : race.sides)
            isNews |= mentioned.insert({race.element.id.array, {side.location.file, side.location.line}}).second;
        if (isNews)
            chosen.push_back(race);
    }
    return chosen;
}

} // namespace kernelpad::analysis
