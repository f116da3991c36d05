#include "engine/analysis/races/RaceLog.h"

#include "engine/analysis/races/PendingAccesses.h"
#include "engine/analysis/races/ResultUse.h"

#include <algorithm>
#include <bit>

namespace kernelpad::analysis {

RaceLog::RaceLog(cpu::LaunchView launch, const RecordFormat &format, const ArrayNames &names)
    : m_launch(launch)
    , m_format(format)
    , m_names(names)
    , m_latestRoutes(launch.sites().size())
{
}

std::uint32_t RaceLog::enter(const RegionAccess &request, Time now)
{
    const cpu::MemoryEvent &event = request.event;
    findCallPath(m_path, request.view, event.site);
    auto &[path, number] = m_latestRoutes[event.site.index];
    if (path != m_path) {
        path = m_path;
        const bool isAtomic = event.ordering > cpu::Ordering::Volatile;
        number = findRoute(request.site, asyncKindOf(event),
                           {isAtomic ? std::min(event.scope, cpu::Scope::Device) : cpu::Scope::Device,
                            event.ordering != cpu::Ordering::Weak && event.kind != cpu::AccessKind::Store,
                            std::ranges::contains(event.site.statement->modifiers, "cas")});
    }
    Origin &origin = m_origins[m_routes[number].origin];
    Origin::Visit &visit = origin.visits[request.warp];
    if (visit.phase != m_phase) {
        visit = {m_phase, ++m_turn, now};
        if (std::exchange(origin.phase, m_phase) != m_phase && !origin.isSkipped)
            m_originsOfPhase.push_back(m_routes[number].origin);
    }
    visit.lanes |= request.lanes;
    return number;
}

std::uint32_t RaceLog::enter(cpu::WarpView warp, const cpu::Site &site)
{
    findCallPath(m_path, warp, site);
    return findRoute(warp.userSite(site), Async::None, {});
}

// Half of a Record's numbers are kept for lines that have had none yet.
std::uint32_t RaceLog::findRoute(const cpu::Site &userSite, Async async, RouteTraits traits)
{
    const auto [origin, isNewOrigin] = m_originNumbers.try_emplace({userSite.file, userSite.line, async},
                                                                   static_cast<std::uint32_t>(m_origins.size()));
    if (isNewOrigin)
        m_origins.push_back({userSite.location(), async});

    constexpr std::uint32_t lastRoute = (1 << RecordFormat::routeBits) - 1;
    std::tuple key(origin->second, traits.scope, m_path);
    CallPath &path = std::get<CallPath>(key);
    if (m_routes.size() > lastRoute / 2 && !m_routeNumbers.contains(key) && !traits.observes)
        path.clear();
    const auto number = std::min(static_cast<std::uint32_t>(m_routes.size()), lastRoute);
    const auto [entry, isNew] = m_routeNumbers.try_emplace(key, number);
    if (isNew && number == m_routes.size()) {
        traits.observes = traits.observes && (path[0]->statement->opcode == "ld" || isResultUsed(path));
        m_routes.push_back({origin->second, path});
        m_routeTraits.push_back(traits);
    }
    return entry->second;
}

void RaceLog::passGridBarrier()
{
    m_gridBarrierLines.insert(m_path.back()->line);
}

int RaceLog::outermostLine(Record record) const
{
    const CallPath &path = m_routes[RecordFormat::route(record)].path;
    return path.empty() ? origin(record).location.line : path.back()->line;
}

void RaceLog::passBarrier(const cpu::Site &site)
{
    m_barrierLines.insert(site.line);
    endPhase();
}

void RaceLog::endPhase()
{
    for (const std::uint32_t number : m_originsOfPhase) {
        std::uint64_t threads = 0;
        for (const Origin::Visit &visit : m_origins[number].visits)
            threads += visit.phase == m_phase ? static_cast<unsigned>(std::popcount(visit.lanes)) : 0;
        m_origins[number].isSkipped = threads < m_launch.launch().shape.block.volume();
    }
    m_originsOfPhase.clear();
    ++m_phase;
}

// Whether its warp has not synchronised since it first came to that line after the last barrier.
bool RaceLog::isFirstRun(Record record) const
{
    const Origin::Visit &visit = origin(record).visits[m_format.warp(record)];
    return visit.phase == m_phase && visit.time == m_format.time(record);
}

// Which of the two threads ran first is chance. Which line a thread comes to first says where the barrier belongs.
bool RaceLog::comesFirst(Record current, Record earlier) const
{
    // A pipeline's copies are pending across barriers, and its turns may have none between them.
    if ((isPending(RecordFormat::role(current)) || isPending(RecordFormat::role(earlier)))
        && (m_format.distance(earlier, current) == Distance::OtherBlock || !isFirstRun(current)
            || !isFirstRun(earlier)))
        return false;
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

Diagnosis *RaceLog::add(const cpu::Region &region, unsigned width, const Conflict &race)
{
    const auto [kind, offset, earlier, current] = race;
    const ArrayKey array{region.space, region.id};
    const std::tuple routes(array, earlier % RecordFormat::nextLane, current % RecordFormat::nextLane);
    bool isNew = false;
    if (m_entries.empty() || routes != m_latestRace.first) {
        const auto useOf = [this](Record record) { return Use{originNumber(record), RecordFormat::role(record)}; };
        const auto [first, second] = std::minmax({useOf(earlier), useOf(current)});
        m_latestRace = {routes, m_entryIndices.try_emplace({array, first, second}, m_entries.size()).first->second};
        isNew = m_latestRace.second == m_entries.size();
        if (isNew)
            m_entries.push_back({array});
    }

    Entry &entry = m_entries[m_latestRace.second];
    entry.threads.add(m_format.block(current), m_format.warp(current), laneBit(RecordFormat::lane(current)));
    if (!isNew && m_format.distance(earlier, current) <= m_format.distance(entry.earlier, entry.later))
        return nullptr;
    entry.earlier = earlier;
    entry.later = current;
    entry.isLaterFirst = comesFirst(current, earlier);
    entry.element = m_names.elementAt(region, offset, width);
    return &(entry.diagnosis = {});
}

void RaceLog::noteUnorderedWrites(const cpu::Region &region, Record earlier, Record current)
{
    if (!m_entries.empty() && originNumber(earlier) == originNumber(current))
        m_unorderedWrites.insert({{region.space, region.id}, originNumber(current)});
}

void RaceLog::noteFirstGuess(const cpu::Region &region, Record read)
{
    m_origins[originNumber(read)].seededArrays.insert({region.space, region.id});
}

bool RaceLog::isHarmless(const Entry &entry) const
{
    const auto [read, write] = std::ranges::minmax({entry.earlier, entry.later}, {}, RecordFormat::role);
    return RecordFormat::role(read) == Role::Read && origin(read).seededArrays.contains(entry.array)
        && RecordFormat::role(write) == Role::Atomic;
}

Finding RaceLog::findingOf(const Entry &entry) const
{
    const auto [lack, flagLine, cachedLine, hasFlags] = entry.diagnosis;
    const bool hasGridBarrier = !m_gridBarrierLines.empty();
    bool isLaterFirst = entry.isLaterFirst && lack == cause::Lack::Order && !hasFlags;
    // The missing barrier belongs on the way between the two lines that has none.
    if (lack == cause::Lack::Order && hasGridBarrier
        && m_format.distance(entry.earlier, entry.later) == Distance::OtherBlock) {
        const auto [upper, lower] = std::minmax({outermostLine(entry.earlier), outermostLine(entry.later)});
        const bool wraps = m_gridBarrierLines.upper_bound(upper) != m_gridBarrierLines.upper_bound(lower);
        isLaterFirst = (outermostLine(entry.later) < outermostLine(entry.earlier)) != wraps;
    }
    const Record first = isLaterFirst ? entry.later : entry.earlier;
    const Record second = isLaterFirst ? entry.earlier : entry.later;
    const auto threadOf = [this](Record record) {
        return m_launch.threadId(m_format.block(record), m_format.thread(record));
    };
    const auto stack = [&](Record record) { return m_launch.callStack(m_routes[RecordFormat::route(record)].path); };
    const bool isOtherFirst = !writes(RecordFormat::role(first));
    const Record write = isOtherFirst ? second : first;
    const Record other = isOtherFirst ? first : second;
    const Role role = RecordFormat::role(write);
    const Role otherRole = RecordFormat::role(other);
    const bool isAsyncSecond = origin(first).async == Async::None || lack == cause::Lack::ProxyFence;
    const Async async = origin(isAsyncSecond ? second : first).async;
    return {
        .location = origin(write).location,
        .thread = threadOf(write),
        .element = entry.element.id,
        .otherLocation = origin(other).location,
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
                .hasFlags = hasFlags,
                .isInBranch = origin(first).isSkipped && origin(second).isSkipped,
                .async = async,
                .isAsyncSecond = isAsyncSecond && async != Async::None,
                .lack = lack,
                .isInSharedMemory = entry.array.first == cpu::Space::Shared,
                .hasGridBarrier = hasGridBarrier,
                .flagLine = flagLine,
                .cachedLine = cachedLine,
            },
        .stack = stack(write),
        .otherStack = stack(other),
    };
}

std::vector<Finding> RaceLog::findings(bool hasPartialBarriers) const
{
    std::vector<Finding> all;
    for (const Entry &entry : m_entries) {
        if (!isHarmless(entry))
            all.push_back(findingOf(entry));
    }
    std::ranges::stable_sort(all, std::greater{}, [](const Finding &finding) {
        const auto &race = std::get<cause::Race>(finding.cause);
        return std::tuple(race.lack == cause::Lack::Scope, race.losesUpdates, race.distance,
                          race.lack == cause::Lack::WriterFence);
    });

    std::set<std::pair<std::string, SourceLocation>> mentioned;
    std::vector<Finding> chosen;
    std::set<std::pair<std::string, SourceLocation>> acrossWarps;
    for (Finding &race : all) {
        auto &cause = std::get<cause::Race>(race.cause);
        cause.hasPartialBarriers = hasPartialBarriers;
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
    // A volatile flag races too when the fence before it is missing, and that fence mends both.
    for (Finding &flag : chosen) {
        const auto lacksItsFence = [&](const Finding &data) {
            const auto &cause = std::get<cause::Race>(data.cause);
            return cause.lack == cause::Lack::WriterFence && cause.flagLine == flag.location.line;
        };
        if (const auto data = std::ranges::find_if(chosen, lacksItsFence);
            data != chosen.end() && std::get<cause::Race>(flag.cause).role == Role::VolatileWrite)
            flag.advice = data->advice;
    }
    return chosen;
}

} // namespace kernelpad::analysis
