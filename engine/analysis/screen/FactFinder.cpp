#include "engine/analysis/screen/FactFinder.h"

#include "engine/analysis/memory/RestrictPromises.h"
#include "engine/analysis/values/FoldedReads.h"
#include "engine/analysis/values/PrintfArguments.h"
#include "engine/analysis/values/Redeclarations.h"

#include <ranges>

namespace kernelpad::analysis {

FactFinder::FactFinder(cpu::LaunchView launch, SourceTokens &source, const debug::DebugInfo &debugInfo,
                       const ArrayNames &names)
    : m_module(launch.module())
    , m_debugInfo(debugInfo)
    , m_names(names)
    , m_source(source)
    , m_tracer(launch)
    , m_arrays(m_source, debugInfo, names, m_tracer)
    , m_rowFlows(m_arrays.flowsOfKeptRows(launch.sites()))
{
    for (const cpu::Site &site : launch.sites())
        if (site.statement == site.function->statements.data())
            m_firstSites[site.function] = &site;
}

std::span<const cpu::Site> FactFinder::sitesOf(const ptx::Function &function) const
{
    const auto first = m_firstSites.find(&function);
    return first == m_firstSites.end() ? std::span<const cpu::Site>()
                                       : std::span(first->second, function.statements.size());
}

const cpu::Site &FactFinder::siteAt(const ptx::Function &function, const ptx::Statement &statement) const
{
    return siteOf(statement, sitesOf(function).front());
}

rewrite::PointerFacts FactFinder::pointerOf(const ptx::Function &function, const ptx::Statement &statement,
                                            std::optional<std::size_t> argument)
{
    const cpu::Site &site = siteAt(function, statement);
    const PointerUse &use = argument ? m_tracer.argumentOf(site, {.place = *argument}) : m_tracer.addressOf(site);
    const bool isParameter = use.source.kind == PointerSource::Kind::Parameter && use.source.offset == 0;
    return {m_arrays.around(use), isParameter ? static_cast<std::uint32_t>(use.source.place) : ptx::none};
}

rewrite::SourceFacts FactFinder::facts()
{
    const std::function rowFlowOf = [this](const ptx::Function &function, const ptx::Statement &statement) {
        return m_rowFlows[siteAt(function, statement).index];
    };
    return {.debugInfo = m_debugInfo,
            .hasHiddenReads =
                [this](const ptx::Function &function) {
                    return !foldedReadsIn(sitesOf(function), m_debugInfo.findFunction(function.name), m_source).empty()
                        || !printedLocalStringsIn(m_module, function).empty();
                },
            .pointerOf = std::bind_front(&FactFinder::pointerOf, this),
            .restrictParameters =
                [this](const ptx::Function &function) {
                    return restrictParametersOf(m_source, m_debugInfo, function)
                        | std::views::transform(&PointerParameter::isRestrict) | std::ranges::to<std::vector<bool>>();
                },
            .inlinedRestricts =
                [this](const ptx::Function &function) {
                    rewrite::InlinedRestricts calls;
                    for (const InlinedPromise &promise : inlinedPromisesIn(m_source, m_debugInfo, function))
                        for (const PointerParameter &pointer : promise.pointers)
                            calls[promise.entry].emplace_back(pointer.definition->arguments[0].name,
                                                              pointer.isRestrict);
                    return calls;
                },
            .redeclarations =
                [this](const ptx::Function &function) {
                    rewrite::Redeclarations places;
                    for (const auto &[statement, variable] :
                         redeclarationsIn(function, m_debugInfo.findFunction(function.name)))
                        places.emplace(statement, variable->frameOffset);
                    return places;
                },
            .typeOfVariable =
                [this](std::string_view symbol) {
                    const ArrayNames::Types &types = m_names.variableTypes();
                    const auto found = types.find(std::string(symbol));
                    return found == types.end() ? nullptr : &found->second;
                },
            .rowFlowOf = m_rowFlows.empty() ? nullptr : rowFlowOf};
}

} // namespace kernelpad::analysis
