#pragma once

#include "engine/analysis/UserSource.h"
#include "engine/debug/DebugInfo.h"

namespace kernelpad::analysis {

// A place where the source, with its macros expanded, names a variable that is kept in a register. Nothing takes the
// address of such a variable, so only an assignment or inline assembly can set it.
struct Mention {
    const SourceTokens::File *file = nullptr;
    const source::Token *token = nullptr;
    source::Tokens statement;
    const source::Token *branchEnd = nullptr; // of the innermost if, else or block that is no loop
    std::string_view target; // the variable that the statement assigns to, if any
    bool isRead = false;
    bool isWrite = false;
    bool isTarget = false;
    bool isDeclaration = false; // the statement declares its target

    bool covers(std::string_view path, int line) const;
    bool isBefore(const Mention &later) const { return &statement.back() < later.token && later.token < branchEnd; }
};

bool isAssignment(const source::Token &token);
bool endsStatement(const source::Token &token);
// The (, [ or { that is open at `at`; tokens.size() when there is none.
std::size_t enclosingBracket(source::Tokens tokens, std::size_t at);

// None if the variable has an initialiser, or an #include or a branch of an #if may set it.
std::vector<Mention> mentionsOfUnset(const debug::LocalVariable &variable, SourceTokens &source);
// The later reads of the mention's target that are sure to see what its statement assigned.
std::vector<Mention> readsOfTarget(const Mention &mention);

} // namespace kernelpad::analysis
