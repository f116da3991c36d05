#include "engine/analysis/values/ReadPlaces.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::analysis {
namespace {

using source::Token;
using source::tokenAt;
using source::Tokens;

// What takes the value of the largest expression that surely depends on a read.
struct Consumer {
    enum class Kind : std::uint8_t { Statement, Condition, FirstSide, LastSide };

    Kind kind = Kind::Statement;
    std::size_t branch = 0; // the operator, or the token that ends the condition
};

bool separatesOperands(const Token &token)
{
    return token.isOneOf({"&&", "||", "?", ":", ",", ";", "{", "}"});
}

std::size_t separatorBefore(Tokens tokens, std::size_t at)
{
    while (--at < tokens.size() && !separatesOperands(tokens[at]) && !tokens[at].isOneOf({"(", "["}))
        if (tokens[at].isOneOf({")", "]"}) && (at = enclosingBracket(tokens, at)) == tokens.size())
            break;
    return std::min(at, tokens.size());
}

std::size_t separatorAfter(Tokens tokens, std::size_t at)
{
    while (++at < tokens.size() && !separatesOperands(tokens[at]) && !tokens[at].isOneOf({")", "]"})
           && !isAssignment(tokens[at]))
        if (tokens[at].isOneOf({"(", "["}))
            at = source::closingBracket(tokens, at);
    return at;
}

// tokens.size() for the colon of a label.
std::size_t questionOf(Tokens tokens, std::size_t colon)
{
    for (int open = 0; tokenAt(tokens, colon).isOneOf({":", "?", "&&", "||"}); colon = separatorBefore(tokens, colon))
        if ((open += tokens[colon] == ":" ? 1 : tokens[colon] == "?" ? -1 : 0) == 0)
            return colon;
    return tokens.size();
}

// The token that ends the condition in these parentheses; tokens.size() if they hold none.
std::size_t endOfCondition(Tokens tokens, std::size_t open)
{
    const Token &word = tokenAt(tokens, open - 1);
    if (tokenAt(tokens, open) != "(" || !word.isOneOf({"if", "while", "switch", "for"}))
        return tokens.size();
    std::size_t end = source::closingBracket(tokens, open);
    while (word == "for" && end > open && tokenAt(tokens, end) != ";")
        --end;
    return end == open ? tokens.size() : end;
}

Consumer consumerOf(Tokens tokens, std::size_t at)
{
    using enum Consumer::Kind;
    for (std::size_t first = at, last = at;; last = source::closingBracket(tokens, first)) {
        const std::size_t left = separatorBefore(tokens, first);
        const std::size_t right = separatorAfter(tokens, last);
        for (const std::string_view logical : {"&&", "||"}) {
            if (tokenAt(tokens, left) == logical)
                return {LastSide, left};
            if (tokenAt(tokens, right) == logical)
                return {Condition, right};
        }
        if (tokenAt(tokens, right) == "?")
            return {Condition, right};
        if (tokenAt(tokens, left) == "?")
            return {FirstSide, left};
        if (tokenAt(tokens, left) == ":" && questionOf(tokens, left) < left)
            return {LastSide, questionOf(tokens, left)};
        first = enclosingBracket(tokens, first);
        if (const std::size_t end = endOfCondition(tokens, first); end < tokens.size())
            return {right == end ? Condition : Statement, end};
        if (!tokenAt(tokens, first).isOneOf({"(", "["}))
            return {};
    }
}

class PlaceFinder {
public:
    PlaceFinder(const Mention &read, std::span<const cpu::Site> sites)
        : m_read(read)
        , m_tokens(read.file->tokens)
        , m_sites(sites)
        , m_begin(indexOf(read.statement.front()))
        , m_end(m_begin + read.statement.size())
    {
        const std::vector<int> &lines = read.file->lines;
        const auto isJoined = [&](std::size_t at) {
            return lines[at - 1] == lines[at] || !endsStatement(m_tokens[at - 1]);
        };
        while (m_begin > 0 && isJoined(m_begin))
            --m_begin;
        while (m_end < m_tokens.size() && isJoined(m_end))
            ++m_end;
        for (std::size_t index = 0; index < sites.size(); ++index)
            if (const cpu::Site &site = sites[index]; !site.isLibrary && site.line >= lines[m_begin]
                && site.line <= lines[m_end - 1] && site.file == read.file->path)
                m_statements.push_back(index);
    }

    ReadPlace find(const PointerSources &registers, std::span<const debug::LocalVariable> variables) const
    {
        const Consumer consumer = consumerOf(m_tokens, indexOf(*m_read.token));
        if (consumer.kind == Consumer::Kind::Statement)
            return {storesOfStatement(variables), true};
        const std::optional<std::size_t> branch = branchOf(consumer, variables);
        if (!branch || consumer.kind == Consumer::Kind::Condition)
            return {branch ? std::vector{*branch} : std::vector<std::size_t>()};

        std::size_t begin = *branch;
        std::size_t end = std::max(targetOf(begin), targetOf(begin + 1));
        if (consumer.kind == Consumer::Kind::LastSide && m_tokens[consumer.branch] == "?")
            end = targetOf((begin = end) - 1);
        if (end < begin + 2)
            return {};
        // Each side ends with the copies into the registers that the sides share, and a jump.
        std::vector<std::size_t> found;
        for (std::size_t index = end - 2; index >= begin && statementAt(index).opcode == "mov"; --index)
            if (registers.definitionsOf(statementAt(index).arguments[0].name).size() > 1)
                found.push_back(index);
        if (found.empty())
            std::ranges::copy_if(m_statements, std::back_inserter(found), [&](std::size_t index) {
                return index >= begin && index < end && storesResult(index);
            });
        return {found.size() == 1 ? found : std::vector<std::size_t>()};
    }

private:
    std::size_t indexOf(const Token &token) const { return static_cast<std::size_t>(&token - m_tokens.data()); }
    const ptx::Statement &statementAt(std::size_t index) const { return *m_sites[index].statement; }

    // 0 for what is no branch.
    std::size_t targetOf(std::size_t index) const
    {
        if (index >= m_sites.size() || statementAt(index).opcode != "bra")
            return 0;
        const std::vector<ptx::Label> &labels = m_sites[index].function->labels;
        const auto label = std::ranges::find(labels, statementAt(index).arguments.at(0).name, &ptx::Label::name);
        return label == labels.end() ? 0 : label->statement;
    }

    // A constexpr variable or a template's parameter.
    bool namesConstant(std::string_view name, std::span<const debug::LocalVariable> variables) const
    {
        bool isDeclared = false;
        for (std::size_t at = 0; at < m_begin; ++at) {
            if (m_tokens[at] == "template" && tokenAt(m_tokens, at + 1) == "<")
                isDeclared |= std::ranges::contains(
                    source::between(m_tokens, at + 1, source::closingAngle(m_tokens, at + 1)), name, &Token::text);
            if (m_tokens[at] != "constexpr")
                continue;
            while (tokenAt(m_tokens, at + 1).isIdentifier())
                ++at;
            if (m_tokens[at] == name && tokenAt(m_tokens, at + 1) == "=")
                return std::ranges::count(variables, name, &debug::LocalVariable::name) <= 1;
        }
        return isDeclared && !std::ranges::contains(variables, name, &debug::LocalVariable::name);
    }

    // Whether the ? or the ) of an if ends a condition that the compiler decides, which leaves no branch.
    bool isDecided(std::size_t end, std::span<const debug::LocalVariable> variables) const
    {
        const bool isChoice = m_tokens[end] == "?";
        std::size_t at = isChoice ? separatorBefore(m_tokens, end) : enclosingBracket(m_tokens, end);
        if (isChoice ? tokenAt(m_tokens, at).isOneOf({"&&", "||"}) : tokenAt(m_tokens, at - 1) != "if")
            return false;
        for (std::size_t each = at + 1; each < end; ++each)
            if (isAssignment(m_tokens[each]) || m_tokens[each] == "return")
                at = each;
        while (++at < end) {
            const Token &token = m_tokens[at];
            if (token == "sizeof" && tokenAt(m_tokens, at + 1) == "(")
                at = source::closingBracket(m_tokens, at + 1);
            else if (token.isIdentifier() && !token.isOneOf({"true", "false"}) && !namesConstant(token.text, variables))
                return false;
        }
        return true;
    }

    std::optional<std::size_t> branchOf(Consumer consumer, std::span<const debug::LocalVariable> variables) const
    {
        std::set<std::size_t> written;
        for (std::size_t at = m_begin; at < m_end; ++at)
            written.insert(m_tokens[at].isOneOf({"?", "&&", "||"}) ? at : endOfCondition(m_tokens, at));
        written.erase(m_tokens.size());
        const auto branches = m_statements
            | std::views::filter([&](std::size_t index) { return statementAt(index).guard.has_value(); })
            | std::ranges::to<std::vector>();
        if (branches.size() < written.size())
            std::erase_if(written,
                          [&](std::size_t at) { return m_tokens[at].isOneOf({"?", ")"}) && isDecided(at, variables); });
        // A switch has many.
        const bool isOnlyCondition = written.size() == 1 && consumer.kind == Consumer::Kind::Condition;
        if (branches.empty() || !written.contains(consumer.branch)
            || (branches.size() != written.size() && !isOnlyCondition))
            return std::nullopt;
        return branches[std::distance(written.begin(), written.find(consumer.branch))];
    }

    std::vector<std::size_t> storesOfStatement(std::span<const debug::LocalVariable> variables) const
    {
        const Tokens lines = m_tokens.subspan(m_begin, m_end - m_begin);
        const auto count = [&](std::string_view word) { return std::ranges::count(lines, word, &Token::text); };
        const bool isAlone = count(";") == 1 + 2 * count("for");
        std::vector<std::size_t> stores;
        std::ranges::copy_if(m_statements, std::back_inserter(stores), [&](std::size_t index) {
            return isAlone ? storesResult(index) : isAssigningStore(index);
        });
        if (isAlone)
            return stores;
        std::vector<std::size_t> own;
        std::size_t assignments = 0;
        for (std::size_t at = m_begin; at < m_end; ++at) {
            if (!assignsMemory(at, variables) || assignments++ >= stores.size())
                continue;
            const bool isInHeader = endOfCondition(m_tokens, enclosingBracket(m_tokens, at)) < m_tokens.size();
            if (&m_tokens[at] >= m_read.statement.data() && &m_tokens[at] <= &m_read.statement.back() && !isInHeader)
                own.push_back(stores[assignments - 1]);
        }
        return assignments == stores.size() ? own : std::vector<std::size_t>();
    }

    bool assignsMemory(std::size_t at, std::span<const debug::LocalVariable> variables) const
    {
        const bool steps = m_tokens[at].isOneOf({"++", "--"});
        if (!steps && !isAssignment(m_tokens[at]))
            return m_tokens[at] == "return" && tokenAt(m_tokens, at + 1) != ";";
        std::size_t name = steps && tokenAt(m_tokens, at + 1).isIdentifier() ? at + 1 : at - 1;
        while (tokenAt(m_tokens, name) == ")")
            --name;
        const Token &before = tokenAt(m_tokens, name - 1);
        const bool isIndirect = before.isOneOf({".", "->"}) || tokenAt(m_tokens, name + 1).isOneOf({"[", "->"})
            || (before == "*" && !steps && !tokenAt(m_tokens, name - 2).isIdentifier());
        return isIndirect || std::ranges::none_of(variables, [&](const debug::LocalVariable &variable) {
                   return !variable.frameOffset && tokenAt(m_tokens, name) == variable.name;
               });
    }

    bool isAssigningStore(std::size_t index) const
    {
        const ptx::Statement &store = statementAt(index);
        return store.opcode == "st" && store.arguments.size() >= 2
            && (!std::ranges::contains(store.modifiers, "param") || store.arguments[0].name.starts_with("func_retval"));
    }

    // Of a call's arguments, only a constant can be the folded one.
    bool storesResult(std::size_t index) const
    {
        const ptx::Statement &store = statementAt(index);
        if (store.opcode != "st" || store.arguments.size() < 2 || isAssigningStore(index))
            return isAssigningStore(index);
        std::string_view name = store.arguments[1].name;
        for (; !name.empty() && index > 0; --index) {
            const ptx::Statement &earlier = statementAt(index - 1);
            if (earlier.arguments.size() < 2 || earlier.arguments[0].kind != ptx::Argument::Kind::Name
                || earlier.arguments[0].name != name)
                continue;
            if (earlier.opcode != "mov")
                return false;
            name = earlier.arguments[1].name;
        }
        return name.empty();
    }

    const Mention &m_read;
    Tokens m_tokens; // of the file
    std::span<const cpu::Site> m_sites;
    std::size_t m_begin; // of the whole lines and whole statements around the read
    std::size_t m_end;
    std::vector<std::size_t> m_statements; // on those lines
};

} // namespace

ReadPlace placeOf(const Mention &read, std::span<const cpu::Site> sites, const PointerSources &registers,
                  std::span<const debug::LocalVariable> variables)
{
    return PlaceFinder(read, sites).find(registers, variables);
}

} // namespace kernelpad::analysis
