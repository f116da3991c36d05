#include "engine/analysis/values/FoldedReads.h"

#include "engine/analysis/values/ReadPlaces.h"
#include "engine/ptx/Loops.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::analysis {
namespace {

bool isFoldedNan(const ptx::Argument &argument, bool mayBeInteger)
{
    using enum ptx::Argument::Kind;
    const bool isInteger = mayBeInteger && argument.kind == Integer;
    return ((argument.kind == Single || isInteger) && argument.bits == 0x7FC00000)
        || ((argument.kind == Double || isInteger) && argument.bits == 0x7FF8000000000000);
}

class FoldFinder {
public:
    FoldFinder(std::span<const cpu::Site> sites, std::span<const debug::LocalVariable> variables, SourceTokens &source)
        : m_sites(sites)
        , m_variables(variables)
        , m_source(source)
    {
    }

    std::vector<FoldedRead> find() &&
    {
        for (const debug::LocalVariable &variable : m_variables)
            if (isInRegister(variable) && !variable.isParameter)
                findUnsetReads(variable);
        addNans();
        return m_found | std::views::values | std::ranges::to<std::vector>();
    }

private:
    using Reached = std::vector<bool>; // by statement

    static bool isInRegister(const debug::LocalVariable &variable)
    {
        return (variable.type.kind == TypeKind::Scalar || variable.type.kind == TypeKind::Pointer)
            && !variable.frameOffset;
    }

    std::vector<std::size_t> statementsOf(const Mention &mention) const
    {
        std::vector<std::size_t> statements;
        for (std::size_t index = 0; index < m_sites.size(); ++index)
            if (mention.covers(m_sites[index].file, m_sites[index].line) && !m_sites[index].isLibrary)
                statements.push_back(index);
        return statements;
    }

    // What can run after any of `starts`.
    Reached reachedFrom(std::vector<std::size_t> open) const
    {
        Reached reached(m_sites.size());
        while (!open.empty()) {
            const std::size_t index = open.back();
            open.pop_back();
            const auto goTo = [&](std::size_t next) {
                if (next < reached.size() && !reached[next]) {
                    reached[next] = true;
                    open.push_back(next);
                }
            };
            const ptx::Statement &statement = *m_sites[index].statement;
            const bool jumps = statement.opcode == "bra" || statement.opcode == "brx";
            for (const ptx::Label &label : jumps ? m_sites[index].function->labels : std::span<const ptx::Label>())
                if (statement.opcode == "brx" || label.name == statement.arguments.at(0).name)
                    goTo(label.statement);
            if (statement.guard || !(jumps || statement.opcode == "ret" || statement.opcode == "exit"))
                goTo(index + 1);
        }
        return reached;
    }

    // A write that left no statement may be anywhere, and statements may be out of order within a basic block.
    bool mayPrecede(const Mention &write, const Mention &read, const std::vector<std::size_t> &reads) const
    {
        const std::vector<std::size_t> writes = statementsOf(write);
        const auto leadsTo = [&](const std::vector<std::size_t> &from, const std::vector<std::size_t> &to) {
            const Reached reached = reachedFrom(from);
            return std::ranges::any_of(to, [&](std::size_t index) { return reached[index]; });
        };
        const auto mayRepeat = [&] {
            return reads.empty() ? !ptx::loopsOf(*m_sites.front().function).empty()
                                 : leadsTo({reads.back()}, {reads.front()});
        };
        if (write.statement.data() == read.statement.data()) {
            const bool isLast = write.token == read.token || (write.isTarget && write.token->text == read.target);
            return !isLast || mayRepeat();
        }
        if (write.token < read.token)
            return writes.empty() || reads.empty() || leadsTo(writes, reads) || leadsTo(reads, writes);
        return writes.empty() || reads.empty() ? mayRepeat() : leadsTo(writes, reads);
    }

    void findUnsetReads(const debug::LocalVariable &variable)
    {
        std::vector<Mention> mentions = mentionsOfUnset(variable, m_source);
        // Another variable of that name is declared there.
        for (Mention &mention : mentions) {
            if (std::ranges::any_of(m_variables, [&](const debug::LocalVariable &other) {
                    return other.name == variable.name && other.declaration.line != variable.declaration.line
                        && mention.covers(other.declaration.file, other.declaration.line);
                })) {
                mention.isWrite = true;
                mention.isRead = false;
            }
        }
        for (const Mention &read : mentions | std::views::filter(&Mention::isRead)) {
            // What is set first in the variable's own block needs no look at the paths.
            if (std::ranges::any_of(mentions,
                                    [&](const Mention &write) { return write.isWrite && write.isBefore(read); }))
                continue;
            const std::vector<std::size_t> reads = statementsOf(read);
            if (std::ranges::none_of(
                    mentions, [&](const Mention &write) { return write.isWrite && mayPrecede(write, read, reads); }))
                follow(read, variable);
        }
    }

    void follow(const Mention &read, const debug::LocalVariable &unset)
    {
        if (!m_followed.insert(read.token).second)
            return;
        const std::vector<std::size_t> statements = statementsOf(read);
        if (!statements.empty() || read.isDeclaration)
            m_unsetReads.emplace_back(read, &unset);
        if (!m_registers)
            m_registers.emplace(*m_sites.front().function);
        const ReadPlace place = placeOf(read, m_sites, *m_registers, m_variables);
        for (const std::size_t index : place.statements)
            m_found.try_emplace(index, &m_sites[index], &unset);
        bool hasTarget = false;
        for (const debug::LocalVariable &variable : m_variables) {
            if (place.isUnconditional && isInRegister(variable) && variable.name == read.target) {
                hasTarget = true;
                addCopiesOfFolded(variable, unset);
            }
        }
        if (hasTarget && (!statements.empty() || read.isDeclaration))
            for (const Mention &later : readsOfTarget(read))
                follow(later, unset);
    }

    // A constant of the source is copied into its variable's register, so one that is there at once was folded. Other
    // statements may share that register, but not the copy that takes the variable past a branch.
    void addCopiesOfFolded(const debug::LocalVariable &target, const debug::LocalVariable &unset)
    {
        const auto isOwn = [&](std::string_view name) {
            return std::ranges::contains(target.assignments, name, &debug::Assignment::registerName);
        };
        for (std::size_t index = 0; index < m_sites.size(); ++index) {
            const ptx::Statement &copy = *m_sites[index].statement;
            if (copy.opcode != "mov" || copy.arguments.size() != 2 || !isOwn(copy.arguments[1].name)
                || m_registers->definitionsOf(copy.arguments[0].name).size() < 2)
                continue;
            const auto made = m_registers->definitionsOf(copy.arguments[1].name);
            if (made.size() == 1 && made[0]->opcode == "mov" && made[0]->arguments.back().name.empty()
                && made[0]->arguments.back().elements.empty())
                m_found.try_emplace(index, &m_sites[index], &unset);
        }
    }

    // In a source that may spell a NaN, one counts only where an unset number is computed with. The compiler may
    // have moved it to another line.
    void addNans()
    {
        constexpr std::array<std::string_view, 6> folding{"mov", "add", "sub", "mul", "div", "fma"};
        const auto computed = std::ranges::find_if(m_unsetReads, [](const auto &read) {
            return read.second->type.scalar >= Scalar::F32
                && source::containsToken(read.first.statement, {"*", "/", "+", "-", "*=", "/=", "+=", "-="});
        });
        for (std::size_t index = 0; index < m_sites.size(); ++index) {
            const cpu::Site &site = m_sites[index];
            const auto hasNan = [&](bool mayBeInteger) {
                return std::ranges::any_of(site.statement->arguments,
                                           [&](const ptx::Argument &each) { return isFoldedNan(each, mayBeInteger); });
            };
            if (site.isLibrary || site.line == 0 || !hasNan(true)
                || !std::ranges::contains(folding, site.statement->opcode))
                continue;
            const auto here = std::ranges::find_if(m_unsetReads, [&](const auto &read) {
                return read.second->type.scalar >= Scalar::F32 && read.first.covers(site.file, site.line);
            });
            // In an expression, NAN is an integer's bits.
            if (here != m_unsetReads.end() && (hasNan(false) || !spellsNan(here->first.statement)))
                m_found.try_emplace(index, &site, here->second);
            else if (hasNan(false) && computed != m_unsetReads.end()
                     && (site.line == m_sites.front().line
                         || !spellsNan(m_source.file(site.file).statementAt(site.line))))
                m_found.try_emplace(index, &site, computed->second);
            else if (hasNan(false) && !m_source.maySpellNan())
                m_found.try_emplace(index, &site);
        }
    }

    std::span<const cpu::Site> m_sites;
    std::span<const debug::LocalVariable> m_variables;
    SourceTokens &m_source;
    std::optional<PointerSources> m_registers;
    std::set<const source::Token *> m_followed;
    std::vector<std::pair<Mention, const debug::LocalVariable *>> m_unsetReads;
    std::map<std::size_t, FoldedRead> m_found; // by statement
};

} // namespace

std::vector<FoldedRead> foldedReadsIn(std::span<const cpu::Site> sites, const debug::Function *function,
                                      SourceTokens &source)
{
    if (sites.empty())
        return {};
    return FoldFinder(sites, function ? function->variables : std::span<const debug::LocalVariable>(), source).find();
}

} // namespace kernelpad::analysis
