#pragma once

#include "engine/analysis/UserSource.h"
#include "engine/debug/DebugInfo.h"

namespace kernelpad::analysis {

// A place where the source names a scalar variable. Whatever is not plainly a read counts as a write.
struct Mention {
    // Where in its statement. The lines of PTX do not tell apart the statements of one line, or the sides of ?, && and
    // ||.
    enum class Place : std::uint8_t { Uncertain, Condition, Value };

    const SourceTokens::File *file = nullptr;
    const source::Token *token = nullptr;
    source::Tokens statement;
    const source::Token *branchEnd = nullptr; // of the innermost if, else or block that is no loop
    std::string_view target; // the variable that the statement assigns to, if any
    Place place = Place::Uncertain;
    bool isRead = false;
    bool isWrite = false;
    bool isTarget = false;
    bool isDeclaration = false; // the statement declares its target

    bool covers(std::string_view path, int line) const;
    bool isBefore(const Mention &later) const { return &statement.back() < later.token && later.token < branchEnd; }
};

// None if the variable has an initialiser, or a macro may set it.
std::vector<Mention> mentionsOfUnset(const debug::LocalVariable &variable, SourceTokens &source);
// The later reads of the mention's target that are sure to see what its statement assigned.
std::vector<Mention> readsOfTarget(const Mention &mention);

} // namespace kernelpad::analysis
