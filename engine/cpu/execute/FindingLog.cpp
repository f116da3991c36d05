#include "engine/cpu/execute/FindingLog.h"

#include <algorithm>

namespace kernelpad::cpu {

void FindingLog::Entry::count(std::uint64_t block, unsigned threads)
{
    if (tallies.empty() || tallies.back().firstBlock != block) {
        if (tallies.size() >= 2) {
            Tally &before = tallies[tallies.size() - 2];
            if (before.firstBlock + before.blocks == tallies.back().firstBlock
                && before.threads == tallies.back().threads) {
                ++before.blocks;
                tallies.pop_back();
            }
        }
        tallies.push_back({block, 1, 0});
    }
    tallies.back().threads += threads;
}

void FindingLog::merge(const FindingLog &other)
{
    for (const auto &[key, theirs] : other.m_entries) {
        Entry &ours = m_entries[key];
        ours.tallies.insert(ours.tallies.end(), theirs.tallies.begin(), theirs.tallies.end());
        if (theirs.firstThread < ours.firstThread) {
            ours.finding = theirs.finding;
            ours.firstThread = theirs.firstThread;
        }
    }
}

std::vector<Finding> FindingLog::findings(std::uint64_t lastBlock) const
{
    std::vector<Finding> all;
    for (const auto &[key, entry] : m_entries) {
        if (entry.firstThread.first > lastBlock)
            continue;
        Finding finding = entry.finding;
        finding.count = 0;
        for (const Tally &tally : entry.tallies)
            if (tally.firstBlock <= lastBlock)
                finding.count += (std::min(tally.blocks - 1, lastBlock - tally.firstBlock) + 1) * tally.threads;
        all.push_back(withText(std::move(finding)));
    }
    return all;
}

} // namespace kernelpad::cpu
