#include "engine/analysis/ranges/MergedFindings.h"

#include <algorithm>
#include <utility>

namespace kernelpad::analysis {

MergedFindings::Identity MergedFindings::identityOf(const Finding &finding)
{
    Line line{finding.location.file, finding.location.line};
    Line other{finding.otherLocation.file, finding.otherLocation.line};
    std::string subject = finding.element ? finding.element->array : "";
    std::vector<int> facts;
    if (const auto *race = std::get_if<cause::Race>(&finding.cause)) {
        const auto [role, otherRole] = std::minmax(race->role, race->otherRole);
        facts = {std::to_underlying(role), std::to_underlying(otherRole), std::to_underlying(race->distance),
                 race->losesUpdates};
        if (other < line)
            std::swap(line, other);
    } else if (const auto *failed = std::get_if<cause::FailedAssert>(&finding.cause)) {
        subject = failed->condition;
    } else if (const auto *undefined = std::get_if<cause::UndefinedValue>(&finding.cause)) {
        subject = undefined->variable;
    } else {
        other = {};
    }
    return {finding.cause.index(), line, other, subject, facts};
}

void MergedFindings::compareChoices(const std::vector<Finding> &findings)
{
    using enum FindingKind;
    std::map<Family, std::set<Identity>> choices;
    for (const Finding &finding : findings) {
        const FindingKind kind = finding.kind == UninitializedRead ? Race
            : finding.kind == InvalidWarpMask                      ? UndefinedValue
                                                                   : finding.kind;
        if (kind == OutOfBounds)
            choices[{kind, finding.location.line}].insert({finding.cause.index(), {}, {}, {}, {}});
        else
            choices[{kind, 0}].insert(identityOf(finding));
    }
    for (const auto &[family, chosen] : choices)
        m_isExact &= m_choices.try_emplace(family, chosen).first->second == chosen;
}

// A new finding goes before the one that follows it in its own range.
void MergedFindings::add(std::vector<Finding> ofNextRange)
{
    compareChoices(ofNextRange);
    std::vector<Finding> earlier = std::exchange(m_findings, {});
    std::vector<std::vector<Finding>> before(earlier.size());
    std::set<std::size_t> matched;
    std::vector<Finding> fresh;
    for (Finding &finding : ofNextRange) {
        const Identity identity = identityOf(finding);
        std::size_t index = 0;
        while (index < earlier.size() && (matched.contains(index) || identityOf(earlier[index]) != identity))
            ++index;
        if (index == earlier.size()) {
            fresh.push_back(std::move(finding));
            continue;
        }
        matched.insert(index);
        earlier[index].count += finding.count;
        before[index] = std::exchange(fresh, {});
    }
    for (std::size_t index = 0; index < earlier.size(); ++index) {
        std::ranges::move(before[index], std::back_inserter(m_findings));
        m_findings.push_back(std::move(earlier[index]));
    }
    std::ranges::move(fresh, std::back_inserter(m_findings));
}

std::vector<Finding> MergedFindings::take()
{
    for (Finding &finding : m_findings)
        finding = withText(std::move(finding)); // which may tell the count
    return std::exchange(m_findings, {});
}

} // namespace kernelpad::analysis
