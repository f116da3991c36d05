#pragma once

#include "engine/analysis/ArrayNames.h"
#include "engine/analysis/UserSource.h"
#include "engine/analysis/memory/PointerTracer.h"
#include "engine/analysis/rows/MemberArrays.h"
#include "engine/analysis/rows/RowFlow.h"
#include "engine/debug/DebugInfo.h"
#include "engine/ptx/RowAccess.h"

namespace kernelpad::analysis {

// Says which row or member array an access must stay in. `tile[2][x]` and `item.history[x]` compile to the same code
// as a flat pointer does, so they are known by how the statement is spelled.
class InnerArrays {
public:
    InnerArrays(SourceTokens &source, const debug::DebugInfo &debugInfo, const ArrayNames &names,
                PointerTracer &pointers)
        : m_source(source)
        , m_debugInfo(debugInfo)
        , m_names(names)
        , m_pointers(pointers)
        , m_members(source, debugInfo, names)
    {
    }

    // For an access, or those that a call makes through an argument. Leaving one of these is a mistake only if the
    // memory's type has such an array there.
    std::vector<ptx::IndexedRow> around(const PointerUse &use);
    // For the pointers that cannot be traced back to their rows, and are followed as the kernel runs. By site, and
    // empty if there is no such pointer.
    std::vector<RowFlow> flowsOfKeptRows(std::span<const cpu::Site> sites);

private:
    std::vector<ptx::IndexedRow> subscripted(const cpu::Site &access, bool takesAddress);
    std::uint64_t bytesOfRowMadeAt(const cpu::Site &sum);
    void forEachTypeNamed(const debug::Function &function, std::string_view name, bool mayBeShared,
                          const std::function<void(const Type &)> &visit);
    bool takesAddressNear(const cpu::Site &sum, std::string_view name);

    SourceTokens &m_source;
    const debug::DebugInfo &m_debugInfo;
    const ArrayNames &m_names;
    PointerTracer &m_pointers;
    MemberArrays m_members;
    std::map<const cpu::Site *, std::uint64_t> m_rowBytes;
};

} // namespace kernelpad::analysis
