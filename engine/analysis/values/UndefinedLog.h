#pragma once

#include "engine/analysis/ArrayNames.h"
#include "engine/analysis/RegionAccess.h"
#include "engine/analysis/memory/InitialisationChecker.h"
#include "engine/analysis/values/FlowPlan.h"
#include "engine/debug/DebugInfo.h"

namespace kernelpad::analysis {

// Where the undefined values of one launch came from, and where they were used.
class UndefinedLog {
public:
    using Cause = cause::UndefinedValue;

    // Each gives an origin's number.
    std::uint32_t variable(const debug::LocalVariable &variable);
    std::uint32_t unsetRegister(const UnsetRegister &unset, const FlowPlan &plan, const debug::Function *function,
                                const cpu::Site &firstRead);
    std::uint32_t statement(const cpu::Site &userSite, Cause::Origin kind, std::uint32_t number = 0);
    std::uint32_t temporaries(const debug::Function &function); // whose types, and so whose padding, are not known
    // A read of unwritten memory has a finding of its own, which stands only once `isUsed` is set.
    std::uint32_t unwrittenRead(const UnwrittenRead &read);

    // The compiler fills a struct's padding from temporaries, and from registers of no variable that it never sets.
    // Each origin has a second number for such values, which they lose in any arithmetic.
    static bool mayBePadding(std::uint32_t origin) { return origin % 2 != 0; }
    static std::uint32_t asPadding(std::uint32_t origin, bool may = true) { return origin / 2 * 2 + (may ? 1 : 0); }
    // The value goes where it cannot be followed.
    void lose(const Undefined &value) const;
    void use(cpu::WarpView warp, const cpu::Site &site, const Undefined &value, Cause::Use use,
             const std::function<NamedElement()> &target = {});

    std::vector<Finding> findings() const { return resultsOf(m_firstUses); }

private:
    struct Origin {
        Cause cause;
        SourceLocation location;
        bool *isUsed = nullptr;
    };

    std::uint32_t add(const void *key, Origin origin);

    std::vector<Origin> m_origins{1}; // by half their numbers
    std::map<const void *, std::uint32_t> m_numbers;
    std::map<std::uint32_t, RepeatedFinding> m_firstUses; // by origin
};

} // namespace kernelpad::analysis
