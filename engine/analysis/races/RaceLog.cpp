#include "engine/analysis/races/RaceLog.h"

#include "engine/analysis/races/PendingAccesses.h"

#include <algorithm>

namespace kernelpad::analysis {

RaceLog::RaceLog(cpu::LaunchView launch, const RecordFormat &format, const ArrayNames &names)
    : m_launch(launch)
    , m_format(format)
    , m_names(names)
    , m_latestRoutes(launch.sites().size())
{
}

std::uint32_t RaceLog::enter(const RegionAccess &request)
{
    findCallPath(m_path, request.view, request.event.site);
    auto &[path, number] = m_latestRoutes[request.site.index];
    if (path != m_path) {
        path = m_path;
        number = findRoute(request);
    }
    if (Origin::Visit &visit = m_origins[m_routes[number].origin].visits[request.warp]; visit.phase != m_phase)
        visit = {m_phase, ++m_turn};
    return number;
}

std::uint32_t RaceLog::findOrigin(const RegionAccess &request)
{
    const cpu::MemoryEvent &event = request.event;
    if (event.ordering != cpu::Ordering::Weak)
        m_polledArrays.emplace(request.region.space, request.region.id);

    const bool isBlockScoped = event.ordering > cpu::Ordering::Volatile && event.scope == cpu::Scope::Block;
    const bool isCompareAndSwap = std::ranges::contains(event.site.statement->modifiers, "cas");
    const Async async = asyncKindOf(event);
    const auto number = static_cast<std::uint32_t>(m_origins.size());
    const auto [entry, isNew] = m_originNumbers.try_emplace(
        {request.site.file, request.site.line, isBlockScoped, isCompareAndSwap, async}, number);
    if (isNew)
        m_origins.push_back({request.site.location(), isBlockScoped, isCompareAndSwap, async});
    return entry->second;
}

// Half of a Record's numbers are kept for lines that have had none yet.
std::uint32_t RaceLog::findRoute(const RegionAccess &request)
{
    constexpr std::uint32_t lastRoute = (1 << RecordFormat::originBits) - 1;
    std::pair key(findOrigin(request), m_path);
    if (m_routes.size() > lastRoute / 2 && !m_routeNumbers.contains(key))
        key.second.clear();
    const auto number = std::min(static_cast<std::uint32_t>(m_routes.size()), lastRoute);
    const auto [entry, isNew] = m_routeNumbers.try_emplace(key, number);
    if (isNew && number == m_routes.size())
        m_routes.push_back({key.first, key.second});
    return entry->second;
}

void RaceLog::passBarrier(const cpu::Site &site)
{
    m_barrierLines.insert(site.line);
    beginPhase();
}

// Which of the two threads ran first is chance. Which line a thread comes to first says where the barrier belongs.
bool RaceLog::comesFirst(Record current, Record earlier) const
{
    const Origin &ours = m_origins[originNumber(current)];
    const Origin &theirs = m_origins[originNumber(earlier)];
    const unsigned own = m_format.thread(current) / warpSize;
    for (unsigned step = 0; step < warpsPerBlock; ++step) {
        const unsigned warp = (own + step) % warpsPerBlock;
        if (ours.visits[warp].phase == m_phase && theirs.visits[warp].phase == m_phase)
            return ours.visits[warp].turn < theirs.visits[warp].turn;
    }
    if (theirs.visits[m_format.thread(earlier) / warpSize].phase != m_phase
        || ours.location.file != theirs.location.file)
        return false;
    // No warp ran both. They are in the order of their lines, unless a barrier between them shows a loop's wrapping.
    const auto [upper, lower] = std::minmax(ours.location.line, theirs.location.line);
    const bool wraps = m_barrierLines.upper_bound(upper) != m_barrierLines.upper_bound(lower);
    return (ours.location.line < theirs.location.line) != wraps;
}

void RaceLog::add(const RegionAccess &request, std::uint64_t offset, Record earlier, Record current,
                  bool lacksProxyFence)
{
    const auto useOf = [this](Record record) { return Use{originNumber(record), RecordFormat::role(record)}; };
    const ArrayKey array{request.region.space, request.region.id};
    const auto [first, second] = std::minmax({useOf(earlier), useOf(current)});
    const auto [index, isNew] = m_entryIndices.try_emplace({array, first, second, lacksProxyFence}, m_entries.size());
    if (isNew)
        m_entries.push_back({array, lacksProxyFence});

    Entry &entry = m_entries[index->second];
    const Distance distance = m_format.distance(earlier, current);
    if (isNew || distance > m_format.distance(entry.records[0], entry.records[1])) {
        entry.records = comesFirst(current, earlier) ? std::array{current, earlier} : std::array{earlier, current};
        entry.element = m_names.elementAt(request.region, offset, request.event.width);
    }
    entry.threads.add(request.block, request.warp, laneBit(RecordFormat::lane(current)));
}

void RaceLog::noteUnorderedWrites(const RegionAccess &request, Record earlier, Record current)
{
    if (!m_entries.empty() && originNumber(earlier) == originNumber(current))
        m_unorderedWrites.insert({{request.region.space, request.region.id}, originNumber(current)});
}

bool RaceLog::isHarmless(const Entry &entry) const
{
    const auto [read, write] = std::ranges::minmax(entry.records, {}, RecordFormat::role);
    return RecordFormat::role(read) == Role::Read && m_origins[originNumber(read)].seededArrays.contains(entry.array)
        && RecordFormat::role(write) == Role::Atomic;
}

Finding RaceLog::findingOf(const Entry &entry) const
{
    const auto originOf = [this](Record record) -> const Origin & { return m_origins[originNumber(record)]; };
    const auto threadOf = [this](Record record) {
        return m_launch.threadId(m_format.block(record), m_format.thread(record));
    };
    const auto stack = [&](Record record) { return m_launch.callStack(m_routes[RecordFormat::origin(record)].path); };
    const bool isOtherFirst = !writes(RecordFormat::role(entry.records[0]));
    const Record write = entry.records[isOtherFirst ? 1 : 0];
    const Record other = entry.records[isOtherFirst ? 0 : 1];
    const Role role = RecordFormat::role(write);
    const Role otherRole = RecordFormat::role(other);
    const auto asyncOf = [&](Record record) {
        const bool isSource = entry.array.first != cpu::Space::Shared && !writes(RecordFormat::role(record));
        return isSource && !entry.lacksProxyFence ? Async::None : originOf(record).async;
    };
    const bool isOtherAsync = entry.lacksProxyFence || isPending(otherRole) || asyncOf(write) == Async::None;
    return {
        .location = originOf(write).location,
        .thread = threadOf(write),
        .element = entry.element.id,
        .otherLocation = originOf(other).location,
        .otherThread = threadOf(other),
        .count = entry.threads.count(),
        .cause =
            cause::Race{
                .role = role,
                .otherRole = otherRole,
                .distance = m_format.distance(write, other),
                .expression = entry.element.text,
                .isOtherFirst = isOtherFirst,
                .losesUpdates = !writes(otherRole) && originNumber(other) == originNumber(write)
                    && m_unorderedWrites.contains({entry.array, originNumber(write)}),
                .hasFlags = m_polledArrays.size() > m_polledArrays.count(entry.array),
                .async = asyncOf(isOtherAsync ? other : write),
                .lack = entry.lacksProxyFence          ? cause::Lack::ProxyFence
                    : conflicts(role, otherRole, true) ? cause::Lack::Order
                                                       : cause::Lack::Scope,
                .isInSharedMemory = entry.array.first == cpu::Space::Shared,
            },
        .stack = stack(write),
        .otherStack = stack(other),
    };
}

std::vector<Finding> RaceLog::findings() const
{
    std::vector<Finding> all;
    for (const Entry &entry : m_entries) {
        if (!isHarmless(entry))
            all.push_back(findingOf(entry));
    }
    std::ranges::stable_sort(all, std::greater{}, [](const Finding &finding) {
        const auto &race = std::get<cause::Race>(finding.cause);
        return std::pair(race.losesUpdates, race.distance);
    });

    std::set<std::pair<std::string, SourceLocation>> mentioned;
    std::vector<Finding> chosen;
    std::set<std::pair<std::string, SourceLocation>> acrossWarps;
    for (Finding &race : all) {
        auto &cause = std::get<cause::Race>(race.cause);
        bool hasNewLine = false;
        for (const SourceLocation &side : {race.location, race.otherLocation}) {
            const std::pair<std::string, SourceLocation> line{race.element->array, {side.file, side.line}};
            hasNewLine |= mentioned.insert(line).second;
            if (cause.distance == Distance::SameBlock)
                acrossWarps.insert(line);
            cause.isAlsoAcrossWarps |= acrossWarps.contains(line);
        }
        if (hasNewLine)
            chosen.push_back(withText(race));
    }
    return chosen;
}

} // namespace kernelpad::analysis
