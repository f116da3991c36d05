#pragma once

#include "engine/analysis/ArrayNames.h"
#include "engine/analysis/UserSource.h"
#include "engine/debug/DebugInfo.h"

namespace kernelpad::analysis {

struct MemberArray {
    const Type *owner = nullptr;
    const Field *field = nullptr;
};

// The arrays in the structs of the user's variables and buffers. The debug information leaves out the members of a
// struct behind a pointer, so they are looked up by name.
class MemberArrays {
public:
    MemberArrays(SourceTokens &source, const debug::DebugInfo &debugInfo, const ArrayNames &names)
        : m_source(source)
        , m_debugInfo(debugInfo)
        , m_names(names)
    {
    }

    // The types of shared variables may take a compile.
    std::vector<MemberArray> named(std::string_view name, bool mayBeShared);
    std::vector<MemberArray> ofThis(const debug::Function &function, std::string_view name);

private:
    using Members = std::multimap<std::string_view, MemberArray>;

    static void addMembersOf(const Type &type, Members &members);

    SourceTokens &m_source;
    const debug::DebugInfo &m_debugInfo;
    const ArrayNames &m_names;
    std::optional<Members> m_ofLocalsAndBuffers;
    std::optional<Members> m_ofModule;
};

} // namespace kernelpad::analysis
