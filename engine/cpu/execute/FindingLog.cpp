#include "engine/cpu/execute/FindingLog.h"

#include "engine/base/Text.h"

#include <fmt/format.h>

namespace kernelpad::cpu {

void FindingLog::merge(const FindingLog &other)
{
    for (const auto &[key, theirs] : other.m_entries) {
        Entry &ours = m_entries[key];
        ours.threads += theirs.threads;
        if (theirs.witness < ours.witness) {
            ours.finding = theirs.finding;
            ours.witness = theirs.witness;
        }
    }
}

std::vector<Finding> FindingLog::findings() const
{
    std::vector<Finding> all;
    for (const auto &[key, entry] : m_entries) {
        Finding &finding = all.emplace_back(entry.finding);
        finding.count = entry.threads;
        finding.message = fmt::format("{} {}; {} this", describe(*finding.thread), finding.message,
                                      entry.threads == 1 ? "1 thread does" : grouped(entry.threads) + " threads do");
        if (key.line != 0)
            finding.message += fmt::format(" on line {}", key.line);
    }
    return all;
}

} // namespace kernelpad::cpu
