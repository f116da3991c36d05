#include "engine/analysis/rows/MemberArrays.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::analysis {

void MemberArrays::addMembersOf(const Type &type, Members &members)
{
    for (const Type &inner : type.inner)
        addMembersOf(inner, members);
    for (const Field &field : type.fields) {
        if (field.type.kind == TypeKind::Array)
            members.emplace(field.name, MemberArray{&type, &field});
        addMembersOf(field.type, members);
    }
}

std::vector<MemberArray> MemberArrays::named(std::string_view name, bool mayBeShared)
{
    if (!m_ofLocalsAndBuffers) {
        m_ofLocalsAndBuffers.emplace();
        for (const debug::Function &function : m_debugInfo.functions)
            if (!m_source.file(function.declaration.file).tokens.empty())
                for (const debug::LocalVariable &variable : function.variables)
                    addMembersOf(variable.type, *m_ofLocalsAndBuffers);
        for (const CapturedArray &array : m_source.capture().memory)
            addMembersOf(array.label.element, *m_ofLocalsAndBuffers);
    }
    if (mayBeShared && !m_ofModule) {
        m_ofModule.emplace();
        for (const Type &type : m_names.variableTypes() | std::views::values)
            addMembersOf(type, *m_ofModule);
    }
    std::vector<MemberArray> found;
    const auto addFrom = [&](const Members &members) {
        for (auto [each, end] = members.equal_range(name); each != end; ++each)
            found.push_back(each->second);
    };
    addFrom(*m_ofLocalsAndBuffers);
    if (mayBeShared)
        addFrom(*m_ofModule);
    return found;
}

std::vector<MemberArray> MemberArrays::ofThis(const debug::Function &function, std::string_view name)
{
    std::vector<MemberArray> found;
    if (std::ranges::contains(function.variables, name, &debug::LocalVariable::name))
        return found;
    for (const debug::LocalVariable &variable : function.variables) {
        if (variable.name != "this" || variable.type.inner.empty())
            continue;
        const Type &own = variable.type.inner.front();
        const bool mayBeLambda =
            (variable.inlinedFunction.empty() ? function.name : variable.inlinedFunction) == "operator()";
        std::ranges::copy_if(named(name, !mayBeLambda), std::back_inserter(found), [&](MemberArray member) {
            return member.owner->name == own.name && member.owner->size == own.size;
        });
    }
    return found;
}

} // namespace kernelpad::analysis
