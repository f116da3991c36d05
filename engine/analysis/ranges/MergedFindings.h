#pragma once

#include "engine/device/Finding.h"

#include <map>
#include <set>

namespace kernelpad::analysis {

// The findings of ranges of blocks, as one BugFinder would have them: each about its first case, with all its threads.
class MergedFindings {
public:
    void add(std::vector<Finding> ofNextRange);
    // A BugFinder leaves out a finding that another explains. Where two ranges chose differently, a count may be low.
    bool isExact() const { return m_isExact; }
    std::vector<Finding> take();

private:
    using Line = std::pair<std::string, int>;
    using Identity = std::tuple<std::size_t, Line, Line, std::string, std::vector<int>>; // cause, lines, array, facts
    using Family = std::pair<FindingKind, int>; // whose members may stand for each other

    static Identity identityOf(const Finding &finding);
    void compareChoices(const std::vector<Finding> &findings);

    std::vector<Finding> m_findings;
    std::map<Family, std::set<Identity>> m_choices;
    bool m_isExact = true;
};

} // namespace kernelpad::analysis
