#include "engine/cpu/execute/Wording.h"

#include <algorithm>
#include <fmt/ranges.h>

namespace kernelpad::cpu {
namespace {

// `numbers` are in rising order.
std::string describeNumbers(std::string_view noun, std::span<const unsigned> numbers)
{
    constexpr std::size_t mostRuns = 4;
    std::vector<std::string> runs;
    std::size_t next = 0;
    while (next < numbers.size() && runs.size() < mostRuns) {
        const unsigned first = numbers[next++];
        while (next < numbers.size() && numbers[next] == numbers[next - 1] + 1)
            ++next;
        const unsigned last = numbers[next - 1];
        runs.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    }
    if (next < numbers.size())
        runs.push_back(fmt::format("{} more", numbers.size() - next));
    if (runs.size() < 2)
        return fmt::format("{}{} {}", noun, numbers.size() == 1 ? "" : "s", fmt::join(runs, ""));
    return fmt::format("{}s {} and {}", noun, fmt::join(runs.begin(), runs.end() - 1, ", "), runs.back());
}

std::string_view verbFor(Warp::Activity activity, bool isPlural)
{
    switch (activity) {
    case Warp::Activity::Running: return isPlural ? "are still running" : "is still running";
    case Warp::Activity::Spinning: return isPlural ? "wait for memory to change on" : "waits for memory to change on";
    case Warp::Activity::AtBarrier: return isPlural ? "wait at the barrier on" : "waits at the barrier on";
    default: return isPlural ? "wait for other lanes on" : "waits for other lanes on";
    }
}

} // namespace

std::string describeLanes(LaneMask lanes)
{
    std::vector<unsigned> numbers;
    for (const unsigned lane : eachLane(lanes))
        numbers.push_back(lane);
    return numbers.empty() ? "other lanes" : describeNumbers("lane", numbers);
}

std::string collectiveName(const Site &site)
{
    const ptx::Statement &statement = *site.statement;
    const auto has = [&](std::string_view modifier) { return std::ranges::contains(statement.modifiers, modifier); };
    if (statement.opcode == "shfl")
        return fmt::format("__shfl{}_sync()", has("up") ? "_up" : has("down") ? "_down" : has("bfly") ? "_xor" : "");
    if (statement.opcode == "vote")
        return fmt::format("__{}_sync()", has("all") ? "all" : has("any") ? "any" : has("uni") ? "uni" : "ballot");
    if (statement.opcode == "match")
        return fmt::format("__match_{}_sync()", has("all") ? "all" : "any");
    if (statement.opcode == "redux")
        return "a warp reduction";
    return has("warp") ? "__syncwarp()" : std::string(statement.opcode);
}

std::string lineOf(const Site &site)
{
    return site.line == 0 ? describeLine(site) : fmt::format("line {}", site.line);
}

Whereabouts whereaboutsOf(const Block &block)
{
    constexpr std::size_t mostGroups = 4;
    struct Group {
        const Site *site = nullptr;
        std::vector<unsigned> threads;
    };
    std::map<std::pair<Warp::Activity, int>, Group> groups;
    for (const Warp &warp : block.warps()) {
        for (const auto &[path, activity] : warp.positions()) {
            const Site &site = warp.userSite(warp.siteOf(*path.at), path.frame);
            Group &group = groups[{activity, site.line}];
            group.site = &site;
            for (const unsigned lane : eachLane(path.lanes))
                group.threads.push_back(warp.index() * warpSize + lane);
        }
    }

    Whereabouts whereabouts;
    std::vector<std::string> parts;
    for (auto &[key, group] : groups) {
        std::ranges::sort(group.threads);
        if (parts.empty())
            whereabouts = {.location = group.site->location(), .thread = group.threads.front()};
        if (parts.size() < mostGroups)
            parts.push_back(fmt::format("{} {} {}", describeNumbers("thread", group.threads),
                                        verbFor(key.first, group.threads.size() > 1), lineOf(*group.site)));
    }
    whereabouts.text = fmt::format("{}{}", fmt::join(parts, "; "), groups.size() > mostGroups ? "; and so on" : "");
    return whereabouts;
}

} // namespace kernelpad::cpu
