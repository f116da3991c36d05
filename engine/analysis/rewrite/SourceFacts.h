#pragma once

#include "engine/analysis/rows/RowFlow.h"
#include "engine/debug/DebugInfo.h"
#include "engine/ptx/RowAccess.h"

#include <algorithm>
#include <functional>

namespace kernelpad::rewrite {

struct PointerFacts {
    std::vector<ptx::IndexedRow> rows;
    std::uint32_t parameter = ptx::none; // that it comes from
};

// The registers of an inlined call's pointers and whether each is __restrict__, by the statement that sets the last.
using InlinedRestricts = std::map<const ptx::Statement *, std::vector<std::pair<std::string_view, bool>>>;

// The frame offsets of the variables that are unset again at a statement; nothing where a mov's result is.
using Redeclarations = std::multimap<const ptx::Statement *, std::optional<std::uint64_t>>;

// What the exact checks know of a -G build. With no debug information, none of them is made.
struct SourceFacts {
    const debug::DebugInfo &debugInfo;
    // Whether it reads variables that are never set, or prints a local string. No access shows either.
    std::function<bool(const ptx::Function &)> hasHiddenReads;
    // Of an access's address, or of one of a call's arguments.
    std::function<PointerFacts(const ptx::Function &, const ptx::Statement &, std::optional<std::size_t>)> pointerOf;
    std::function<std::vector<bool>(const ptx::Function &)> restrictParameters; // empty when there are none
    std::function<InlinedRestricts(const ptx::Function &)> inlinedRestricts;
    std::function<Redeclarations(const ptx::Function &)> redeclarations;
    std::function<const Type *(std::string_view)> typeOfVariable; // by symbol; it may have to compile
    std::function<analysis::RowFlow(const ptx::Function &, const ptx::Statement &)> rowFlowOf; // null if no row is kept

    bool isDebugBuild() const { return !debugInfo.functions.empty(); }
};

// Whether it is or holds an array of this size.
inline bool hasRow(const Type &type, std::uint64_t bytes)
{
    return (type.kind == TypeKind::Array && (type.size == bytes || hasRow(type.inner.front(), bytes)))
        || std::ranges::any_of(type.fields, [&](const Field &field) { return hasRow(field.type, bytes); });
}

} // namespace kernelpad::rewrite
