#pragma once

#include "engine/analysis/rewrite/SourceFacts.h"
#include "engine/analysis/rows/InnerArrays.h"

namespace kernelpad::analysis {

// Answers the rewriter's questions about a launch's source as the exact checks do.
class FactFinder {
public:
    FactFinder(cpu::LaunchView launch, SourceTokens &source, const debug::DebugInfo &debugInfo,
               const ArrayNames &names);

    rewrite::SourceFacts facts(); // which refer to this

private:
    std::span<const cpu::Site> sitesOf(const ptx::Function &function) const;
    const cpu::Site &siteAt(const ptx::Function &function, const ptx::Statement &statement) const;
    rewrite::PointerFacts pointerOf(const ptx::Function &function, const ptx::Statement &statement,
                                    std::optional<std::size_t> argument);

    const ptx::Module &m_module;
    const debug::DebugInfo &m_debugInfo;
    const ArrayNames &m_names;
    SourceTokens &m_source;
    PointerTracer m_tracer;
    InnerArrays m_arrays;
    std::vector<RowFlow> m_rowFlows;
    std::map<const ptx::Function *, const cpu::Site *> m_firstSites;
};

} // namespace kernelpad::analysis
