#include "engine/analysis/rows/InnerArrays.h"

#include "engine/analysis/rows/FirstMembers.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace kernelpad::analysis {
namespace {

struct SpelledArrays {
    std::set<std::string_view> members; // .name[
    std::set<std::string_view> tables; // name[...][
    std::set<std::string_view> others; // name[ and *name
    std::set<std::pair<std::string_view, unsigned>>
        indexed; // a name and how many of its subscripts, up to one that is not [0]
    std::set<std::string_view> bareMembers; // .name with no subscript
    bool takesAddress = false;
    std::set<std::string_view> bareNames; // which in a member function may be members
    bool hasUnnamedPointer = false; // a cast, or (...)[
    bool flattens = false; // (&name[y][0]) or &name[y][x] + k
};

SpelledArrays spelledIn(source::Tokens tokens)
{
    SpelledArrays spelled;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const source::Token &before = source::tokenAt(tokens, at - 1);
        const bool isUnary = before.kind == source::TokenKind::Punctuation && before != "]";
        const bool declaresReference = source::tokenAt(tokens, at + 2) == ")" && source::tokenAt(tokens, at + 3) == "["
            && source::tokenAt(tokens, at - 2).isIdentifier(); // float (&row)[8]
        spelled.takesAddress |= tokens[at] == "&" && isUnary && !declaresReference;
        if (tokens[at] == "*" && isUnary)
            spelled.others.insert(source::tokenAt(tokens, at + (source::tokenAt(tokens, at + 1) == "(" ? 2 : 1)).text);
        spelled.hasUnnamedPointer |= (before == "*" && tokens[at].isOneOf({")", ">"}))
            || (before == ")" && tokens[at] == "[") || (before == "(" && tokens[at] == "*");
        if (!tokens[at].isIdentifier())
            continue;
        std::vector<bool> isZero; // for each subscript
        std::size_t end = at;
        for (; source::tokenAt(tokens, end + 1) == "["; end = source::closingBracket(tokens, end + 1))
            isZero.push_back(source::tokenAt(tokens, end + 2) == "0" && source::tokenAt(tokens, end + 3) == "]");
        const std::size_t subscripts = isZero.size();
        if (subscripts == 0) {
            (before.isOneOf({".", "->"}) ? spelled.bareMembers : spelled.bareNames).insert(tokens[at].text);
            continue;
        }
        const source::Token &after = source::tokenAt(tokens, end + 1);
        // An array is declared here, and its initialiser is a flat loop.
        if ((before.isIdentifier() && !before.isOneOf({"return", "else", "do"}))
            || (after == "=" && end + 2 == tokens.size()))
            continue;
        spelled.flattens |= before == "&" && subscripts > 1
            && (after.isOneOf({"+", "-"}) || (isZero.back() && after == ")" && source::tokenAt(tokens, at - 2) == "("));
        for (unsigned count = 1; count <= subscripts && !isZero.back(); ++count)
            if (!isZero[count - 1])
                spelled.indexed.emplace(tokens[at].text, count);
        (before.isOneOf({".", "->"}) ? spelled.members
             : subscripts > 1        ? spelled.tables
                                     : spelled.others)
            .insert(tokens[at].text);
    }
    return spelled;
}

// Macros are expanded only where they may hide all that there is to see.
SpelledArrays spelledAt(SourceTokens &source, const cpu::Site &site)
{
    const source::Tokens written = source.file(site.file).statementAt(site.line);
    SpelledArrays spelled = spelledIn(written);
    return spelled.members.empty() && spelled.tables.empty() && source.hasSubscriptingMacro(written)
        ? spelledIn(source.expanded(site.file).statementAt(site.line))
        : spelled;
}

struct InnerArray {
    std::uint64_t bytes = 0;
    std::uint64_t elementBytes = 0;
    std::optional<std::uint64_t> memberOffset; // nothing for a row

    auto operator<=>(const InnerArray &) const = default;
};

// An array of one element at the end of a struct stands for one of any length.
void addLevels(const Type &type, std::optional<std::uint64_t> memberOffset, std::set<InnerArray> &arrays)
{
    if (type.kind != TypeKind::Array)
        return;
    if (type.count > 1)
        arrays.insert({type.size, type.inner.front().size, memberOffset});
    addLevels(type.inner.front(), std::nullopt, arrays);
}

bool mayMovePointer(const ptx::Statement &statement)
{
    const std::string_view opcode = statement.opcode;
    const std::string_view type = statement.modifiers.empty() ? "" : statement.modifiers.back();
    if (opcode == "add" || opcode == "sub")
        return type == "s64" || type == "u64";
    return (opcode == "mov" || opcode == "cvta" || opcode == "ld" || opcode == "st") && !type.starts_with('f');
}

bool pointsToScalars(const debug::Function &kernel, PointerSource source)
{
    auto parameter =
        kernel.variables | std::views::filter(&debug::LocalVariable::isParameter) | std::views::drop(source.place);
    if (source.kind != PointerSource::Kind::Parameter || source.offset != 0 || parameter.empty()
        || parameter.front().type.inner.empty())
        return false;
    const TypeKind kind = parameter.front().type.inner.front().kind;
    return kind == TypeKind::Scalar || kind == TypeKind::Vector;
}

// The rows that a pointer such as `float (*table)[32]` declares.
void markDeclared(std::span<ptx::IndexedRow> rows, const debug::LocalVariable &pointer)
{
    std::set<InnerArray> levels;
    if (!pointer.type.inner.empty())
        addLevels(pointer.type.inner.front(), std::nullopt, levels);
    for (ptx::IndexedRow &row : rows) {
        if (levels.contains({row.rowBytes, row.elementBytes, std::nullopt})) {
            row.basis = ptx::IndexedRow::Basis::Declaration;
            row.table = pointer.name;
        }
    }
}

bool hasMoreSubscripts(source::Tokens tokens, std::string_view name, unsigned subscripts)
{
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        unsigned count = 0;
        for (std::size_t end = at; tokens[at] == name && source::tokenAt(tokens, end + 1) == "["; ++count)
            end = source::closingBracket(tokens, end + 1);
        if (count > subscripts)
            return true;
    }
    return false;
}

// Of the call that the store of an argument belongs to.
bool callsAtomic(const cpu::Site &argument)
{
    const auto &statements = argument.function->statements;
    const auto *call = std::find_if(argument.statement, statements.data() + statements.size() - 1,
                                    [](const ptx::Statement &each) { return each.opcode == "call"; });
    return std::ranges::any_of(call->arguments, [](const ptx::Argument &each) {
        return each.name.starts_with("_Z") && each.name.contains("atomic");
    });
}

} // namespace

std::vector<ptx::IndexedRow> InnerArrays::around(const PointerUse &use)
{
    const cpu::Site &site = *use.site;
    if (site.isLibrary || site.line == 0 || use.name.empty())
        return {};
    // The address of an element may stand for all that follows it, but an atomic goes no further.
    const bool isArgument = use.name != addressRegisterOf(*site.statement);
    std::vector<ptx::IndexedRow> rows;
    if (!isArgument || callsAtomic(site))
        rows = subscripted(site, isArgument);
    // The subscript of `((float4 *)tile[y])[x]` is not one of the row.
    const bool isCast = !isArgument && !rows.empty() && spelledAt(m_source, site).hasUnnamedPointer;
    if (!isCast && std::ranges::any_of(rows, [](const ptx::IndexedRow &row) {
            return row.elementBytes != 0 && row.basis != ptx::IndexedRow::Basis::Spelling;
        }))
        return rows;
    if (const std::uint64_t bytes = isArgument ? bytesOfRowMadeAt(site) : 0; bytes != 0)
        return {{use.name, bytes, 0, ptx::IndexedRow::Basis::Pointer}};
    const ptx::Statement *start =
        m_pointers.sourcesIn(*site.function).startOf(use.name, [&](const ptx::Statement &each) {
            return bytesOfRowMadeAt(siteOf(each, site)) != 0;
        });
    if (start && (isCast || !std::ranges::contains(rows, start->arguments[0].name, &ptx::IndexedRow::address)))
        rows.push_back(
            {start->arguments[0].name, bytesOfRowMadeAt(siteOf(*start, site)), 0, ptx::IndexedRow::Basis::Pointer});
    return rows;
}

std::vector<RowFlow> InnerArrays::flowsOfKeptRows(std::span<const cpu::Site> sites)
{
    std::vector<RowFlow> flows(sites.size());
    const ptx::Function *previous = nullptr;
    for (const cpu::Site &site : sites) {
        const std::string_view opcode = site.statement->opcode;
        const bool isUsers = !site.isLibrary && site.line != 0;
        flows[site.index].passes = mayMovePointer(*site.statement);
        // A library takes a row's address for that of a whole tile.
        flows[site.index].isHeld =
            opcode == "atom" || opcode == "red" || (isUsers && (opcode == "ld" || opcode == "st"));
        if (!isUsers || std::exchange(previous, site.function) == site.function)
            continue;
        for (const ptx::Statement *statement : m_pointers.sourcesIn(*site.function).behindKeptPointers())
            if (const cpu::Site &sum = siteOf(*statement, site); statement->opcode == "add")
                flows[sum.index].madeBytes = bytesOfRowMadeAt(sum);
    }
    return std::ranges::any_of(flows, &RowFlow::madeBytes) ? std::move(flows) : std::vector<RowFlow>();
}

// Where `tile[y]` or `item.history` decays to a pointer. 0 elsewhere.
std::uint64_t InnerArrays::bytesOfRowMadeAt(const cpu::Site &sum)
{
    const auto [entry, isNew] = m_rowBytes.try_emplace(&sum);
    std::uint64_t &bytes = entry->second;
    const bool isCopy = (sum.statement->opcode == "mov" || sum.statement->opcode == "st")
        && sum.statement->arguments.size() == 2 && std::ranges::contains(sum.statement->modifiers, "b64");
    if (!isNew || sum.isLibrary || sum.isMerged || !(isCopy || ptx::mayMakeRowPointer(*sum.function, *sum.statement)))
        return bytes;
    const debug::Function *function = m_debugInfo.findFunction(sum.function->name);
    const SpelledArrays spelled = spelledAt(m_source, sum);
    if (!function || spelled.takesAddress)
        return 0;
    if (isCopy)
        return bytes = spelled.bareMembers.empty()
            ? 0
            : bytesOfFirstMember(sum, m_source.file(sum.file).statementAt(sum.line),
                                 m_pointers.sourcesIn(*sum.function), *function, m_names);
    const std::uint64_t stride = ptx::strideOf(*sum.function, *sum.statement);
    const std::uint64_t constant = stride == 0 ? sum.statement->arguments[2].bits : 0;
    for (const auto &[name, subscripts] : spelled.indexed) {
        // The types of shared arrays may take a compile.
        const bool mayBeShared = hasMoreSubscripts(m_source.file(sum.file).tokens, name, subscripts);
        forEachTypeNamed(*function, name, mayBeShared, [&](const Type &type) {
            const Type *row = &type;
            for (unsigned level = 0; row && level < subscripts; ++level)
                row = row->inner.empty() ? nullptr : &row->inner.front();
            if (row && row->kind == TypeKind::Array && row->count > 1 && row->size != 0
                && (stride == row->size
                    || (constant != 0 && constant % row->size == 0 && !takesAddressNear(sum, name))))
                bytes = row->size;
        });
    }
    // No constant is added for a first member, which is known by the subscript of its struct.
    const auto findMember = [&](const std::vector<MemberArray> &members) {
        for (const auto &[owner, field] : members)
            if (field->type.count > 1 && field->offset == constant && (constant != 0 || stride == owner->size))
                bytes = field->type.size;
    };
    for (const std::string_view name : spelled.bareMembers) {
        const bool isAxis = name == "x" || name == "y" || name == "z";
        findMember(m_members.named(name, !isAxis && hasMoreSubscripts(m_source.file(sum.file).tokens, name, 0)));
    }
    for (const std::string_view name : spelled.bareNames)
        if (constant != 0)
            findMember(m_members.ofThis(*function, name));
    return bytes;
}

// In a -G build, one register may serve for `tile[2]` and `&tile[2][0]` up to the next branch.
bool InnerArrays::takesAddressNear(const cpu::Site &sum, std::string_view name)
{
    const std::vector<ptx::Statement> &statements = sum.function->statements;
    int first = sum.line;
    int last = sum.line;
    for (const std::ptrdiff_t step : {-1, 1}) {
        for (std::ptrdiff_t at = sum.statement - statements.data();
             at >= 0 && at < std::ssize(statements) && statements[at].opcode != "bra"; at += step) {
            if (const cpu::Site &site = siteOf(statements[at], sum); site.file == sum.file) {
                first = std::min(first, site.line);
                last = std::max(last, site.line);
            }
        }
    }
    const source::Tokens tokens = m_source.file(sum.file).onLines(first, last);
    const auto isAddress = [&](const source::Token &left, const source::Token &right) {
        return left == "&" && right == name;
    };
    return std::ranges::adjacent_find(tokens, isAddress) != tokens.end();
}

void InnerArrays::forEachTypeNamed(const debug::Function &function, std::string_view name, bool mayBeShared,
                                   const std::function<void(const Type &)> &visit)
{
    bool isLocal = false;
    for (const debug::LocalVariable &variable : function.variables) {
        isLocal |= variable.name == name;
        if (variable.name == name)
            visit(variable.type);
    }
    if (isLocal)
        return;
    for (const MemberArray &member : m_members.named(name, mayBeShared))
        visit(member.field->type);
    if (!mayBeShared)
        return;
    for (const auto &[symbol, type] : m_names.variableTypes())
        if (isSymbolOf(symbol, name))
            visit(type);
}

std::vector<ptx::IndexedRow> InnerArrays::subscripted(const cpu::Site &access, bool takesAddress)
{
    std::vector<ptx::IndexedRow> rows = ptx::rowsIndexedBy(*access.function, *access.statement);
    std::vector<ptx::Subscript> subscripts = ptx::subscriptsOf(*access.function, *access.statement);
    std::erase_if(subscripts, [&](const ptx::Subscript &subscript) {
        return std::ranges::contains(rows, subscript.array, &ptx::IndexedRow::address) && !subscript.offset;
    });
    const debug::Function *function = access.isMerged || (subscripts.empty() && rows.empty())
        ? nullptr
        : m_debugInfo.findFunction(access.function->name);
    const SpelledArrays spelled = function ? spelledAt(m_source, access) : SpelledArrays();
    if (spelled.flattens)
        return {};
    if (spelled.takesAddress && !takesAddress)
        return rows;
    std::set<InnerArray> arrays;
    const auto addMembers = [&](const std::vector<MemberArray> &members) {
        for (const MemberArray &member : members)
            addLevels(member.field->type, member.field->offset, arrays);
    };
    for (const auto *names : {&spelled.others, &spelled.tables})
        for (const std::string_view name : *names)
            addMembers(m_members.ofThis(*function, name));
    if (arrays.empty() && spelled.members.empty() && spelled.tables.empty())
        return rows;
    for (const debug::LocalVariable &variable : function->variables)
        if (variable.type.kind == TypeKind::Pointer && spelled.tables.contains(variable.name))
            markDeclared(rows, variable);
    if (subscripts.empty())
        return rows;

    for (const std::string_view name : spelled.members)
        addMembers(m_members.named(name, true));
    const auto add = [&](const Type &type, bool isTable) {
        if (isTable && !type.inner.empty())
            addLevels(type.inner.front(), std::nullopt, arrays);
    };
    bool mayBeFlatPointer = spelled.hasUnnamedPointer;
    for (const debug::LocalVariable &variable : function->variables) {
        add(variable.type, spelled.tables.contains(variable.name));
        mayBeFlatPointer |= variable.type.kind == TypeKind::Pointer && spelled.others.contains(variable.name)
            && !(variable.isParameter && access.function->isKernel);
    }
    for (const auto &[symbol, type] : m_names.variableTypes())
        add(type, std::ranges::any_of(spelled.tables, [&](std::string_view name) { return isSymbolOf(symbol, name); }));
    if (arrays.empty() || pointsToScalars(*function, m_pointers.addressOf(access).source))
        return rows;

    for (const ptx::Subscript &subscript : subscripts) {
        const auto isThatMember = [&](const InnerArray &array) {
            return array.elementBytes == subscript.elementBytes && array.memberOffset == subscript.offset.value_or(0);
        };
        const bool isKnownMember = std::ranges::any_of(arrays, isThatMember);
        for (const InnerArray &array : arrays)
            if (array.elementBytes == subscript.elementBytes && (subscript.offset || !mayBeFlatPointer)
                && (!isKnownMember || !array.memberOffset || isThatMember(array)))
                rows.push_back({subscript.array, array.bytes, array.elementBytes, ptx::IndexedRow::Basis::Spelling});
    }
    return rows;
}

} // namespace kernelpad::analysis
