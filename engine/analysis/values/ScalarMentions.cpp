#include "engine/analysis/values/ScalarMentions.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::analysis {
namespace {

using source::Token;
using source::tokenAt;
using source::Tokens;

bool isOperator(const Token &token)
{
    return token.isOneOf({"+", "-",  "*",  "/",  "%",  "^", "|", "&",  "<<", ">>", "<",
                          ">", "<=", ">=", "==", "!=", "!", "~", "&&", "||", "?"});
}

bool isCompoundAssignment(const Token &token)
{
    return token.isOneOf({"+=", "-=", "*=", "/=", "%=", "^=", "|=", "&=", "<<=", ">>="});
}

bool isAssignment(const Token &token)
{
    return token == "=" || isCompoundAssignment(token);
}

bool endsStatement(const Token &token)
{
    return token.isOneOf({";", "{", "}"});
}

// Calls visit(open) for each bracket that is open at `at`, from the innermost, until it gives false.
void forEachOpenBracket(Tokens tokens, std::size_t at, auto visit)
{
    for (int depth = 0; at-- > 0;) {
        depth += tokens[at].isOneOf({")", "}"}) ? 1 : 0;
        if (!tokens[at].isOneOf({"(", "{"}))
            continue;
        if (depth > 0)
            --depth;
        else if (!visit(at))
            return;
    }
}

// The word before the parentheses that end at `close`: the `if` of `if (...)`.
const Token &wordBefore(Tokens tokens, std::size_t close)
{
    std::size_t open = tokens.size();
    forEachOpenBracket(tokens, close, [&](std::size_t at) {
        open = at;
        return false;
    });
    return tokenAt(tokens, open - (tokenAt(tokens, open - 1) == "constexpr" ? 2 : 1));
}

void findRole(Mention &mention, Tokens tokens, std::size_t at)
{
    const Token &before = tokenAt(tokens, at - 1);
    const Token &after = tokenAt(tokens, at + 1);
    const Token &earlier = tokenAt(tokens, at - 2);
    const bool isAddress = before == "&" && earlier.kind == source::TokenKind::Punctuation && earlier != "]";
    const bool mayBindReference = before == "=" && tokenAt(tokens, at - 3).isOneOf({"&", "&&"});
    const bool isOperand =
        isOperator(before) || isOperator(after) || isAssignment(before) || before.isOneOf({"[", ":", "return"});
    mention.isTarget = isAssignment(after);
    mention.isWrite = mention.isTarget || isAddress || mayBindReference || !isOperand || before.isOneOf({"++", "--"})
        || after.isOneOf({"++", "--", ":"});
    mention.isRead = !mention.isWrite || (isCompoundAssignment(after) && before != "*");
}

void findSurroundings(Mention &mention, Tokens tokens, std::size_t at)
{
    const bool isInBranch = source::containsToken(mention.statement, {"if", "else", "case", "default"});
    mention.branchEnd = isInBranch ? &mention.statement.back() : nullptr;
    bool isCondition = false;
    forEachOpenBracket(tokens, at, [&](std::size_t open) {
        const Token &before = tokenAt(tokens, open - 1);
        const Token &word = tokens[open] == "{" && before == ")" ? wordBefore(tokens, open - 1) : before;
        const bool isLoop = word.isOneOf({"for", "while", "do"});
        isCondition |= tokens[open] == "(" && word.isOneOf({"if", "while", "for", "switch"});
        if (tokens[open] == "{" && !isLoop && !mention.branchEnd)
            mention.branchEnd = &tokens[std::min(source::closingBracket(tokens, open), tokens.size() - 1)];
        return true;
    });

    const SourceTokens::File &file = *mention.file;
    const Tokens lines = file.onLines(file.lineOf(mention.statement.front()), file.lineOf(mention.statement.back()));
    const auto count = [&](std::initializer_list<std::string_view> words) {
        return std::ranges::count_if(lines, [&](const Token &token) { return token.isOneOf(words); });
    };
    if (count({"?", "&&", "||", "sizeof", "decltype"}) != 0)
        return;
    if (isCondition && count({"if", "while", "for", "switch"}) == 1)
        mention.place = Mention::Place::Condition;
    else if (!isCondition && count({";"}) == 1 + 2 * count({"for"}))
        mention.place = Mention::Place::Value;
}

void findTarget(Mention &mention)
{
    Tokens rest = mention.statement;
    while (rest.size() > 1 && (rest[0].isOneOf({"if", "for", "while", "else"}) || rest[0] == ")"))
        rest = rest.subspan(
            std::min(rest[0].isOneOf({"else", ")"}) ? 1 : source::closingBracket(rest, 1) + 1, rest.size()));
    const auto assignment = std::ranges::find_if(rest, isAssignment);
    if (assignment == rest.end() || assignment == rest.begin() || source::splitAt(rest, ",").size() != 1
        || !std::all_of(rest.begin(), assignment, [](const Token &token) { return token.isIdentifier(); }))
        return;
    mention.target = assignment[-1].text;
    mention.isDeclaration = assignment - rest.begin() > 1;
}

// After the first of `tokens`, which is a declared name or the end of a statement.
std::vector<Mention> mentionsIn(const SourceTokens::File &file, Tokens tokens, std::string_view name)
{
    std::vector<Mention> mentions;
    for (std::size_t at = 1; at < tokens.size(); ++at) {
        if (tokens[at] != name || tokenAt(tokens, at - 1).isOneOf({".", "->", "::"}))
            continue;
        Mention &mention = mentions.emplace_back(&file, &tokens[at]);
        std::size_t begin = at;
        for (int depth = 0; begin > 0 && (depth > 0 || !endsStatement(tokens[begin - 1])); --begin)
            depth += tokens[begin - 1] == ")" ? 1 : tokens[begin - 1] == "(" && depth > 0 ? -1 : 0;
        while (begin < at && tokens[begin] == "#") // such as #pragma unroll
            do
                ++begin;
            while (begin < at && !tokens[begin].startsLine);
        const auto end = std::ranges::find_if(tokens.subspan(at, tokens.size() - at - 1), endsStatement);
        mention.statement = {tokens.begin() + static_cast<std::ptrdiff_t>(begin), end + 1};
        findRole(mention, tokens, at);
        findSurroundings(mention, tokens, at);
        findTarget(mention);
        if (!mention.branchEnd)
            mention.branchEnd = &tokens.back();
    }
    return mentions;
}

} // namespace

bool Mention::covers(std::string_view path, int line) const
{
    return line >= file->lineOf(statement.front()) && line <= file->lineOf(statement.back()) && path == file->path;
}

std::vector<Mention> mentionsOfUnset(const debug::LocalVariable &variable, SourceTokens &source)
{
    const SourceTokens::File &file = source.file(variable.declaration.file);
    const Tokens line = file.onLines(variable.declaration.line, variable.declaration.line);
    const auto declared = std::ranges::find(line, std::string_view(variable.name), &Token::text);
    // In parentheses it is the argument of a macro that declares it.
    const Tokens before(line.begin(), declared);
    if (declared == line.end()
        || std::ranges::count(before, "(", &Token::text) != std::ranges::count(before, ")", &Token::text)
        || (!before.empty() && !before.back().isIdentifier() && before.back() != ","))
        return {};
    Tokens scope(&*declared, file.tokens.data() + file.tokens.size());
    if (!tokenAt(scope, 1).isOneOf({";", ","}) || source::containsToken(line, {"__shared__", "static", "extern", "for"})
        || source.mayMacroName(variable.name))
        return {};
    std::size_t end = 0;
    while (end < scope.size() && scope[end] != "}")
        end = (scope[end] == "{" ? source::closingBracket(scope, end) : end) + 1;
    return mentionsIn(file, scope.first(std::min(end + 1, scope.size())), variable.name);
}

std::vector<Mention> readsOfTarget(const Mention &mention)
{
    const Token *end = &mention.statement.back();
    if (mention.isDeclaration) // its block may be a loop's
        for (int depth = 0; end < mention.branchEnd && (depth += *end == "{" ? 1 : *end == "}" ? -1 : 0) >= 0;)
            ++end;
    const Tokens rest(&mention.statement.back(), (mention.isDeclaration ? end : mention.branchEnd) + 1);
    std::vector<Mention> reads = mentionsIn(*mention.file, rest, mention.target);
    reads.erase(std::ranges::find(reads, false, &Mention::isRead), reads.end());
    return reads;
}

} // namespace kernelpad::analysis
