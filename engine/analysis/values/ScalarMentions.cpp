#include "engine/analysis/values/ScalarMentions.h"

#include <algorithm>
#include <cctype>
#include <ranges>

namespace kernelpad::analysis {
namespace {

using source::Token;
using source::tokenAt;
using source::Tokens;

bool isName(const Token &token)
{
    return token.isIdentifier() && !token.isOneOf({"return", "else", "do", "if", "while", "for", "switch"});
}

bool isStep(const Token &token)
{
    return token.isOneOf({"++", "--"});
}

// The word before the parentheses that end at `close`: the `if` of `if (...)`.
const Token &wordBefore(Tokens tokens, std::size_t close)
{
    const std::size_t open = enclosingBracket(tokens, close);
    return tokenAt(tokens, open - (tokenAt(tokens, open - 1) == "constexpr" ? 2 : 1));
}

void findRole(Mention &mention, Tokens tokens, std::size_t at, bool isNarrow)
{
    for (std::size_t open = at; (open = enclosingBracket(tokens, open)) < at && tokens[open] != "{";) {
        const Token &word = tokenAt(tokens, open - 1);
        if (word.isOneOf({"sizeof", "decltype", "alignof", "typeof", "__typeof__"}))
            return;
        // A lambda's parameter, or the argument of a library's macro.
        const auto isLower = [](unsigned char letter) { return std::islower(letter) != 0; };
        mention.isWrite |=
            tokens[open] == "(" && (word == "]" || (isName(word) && std::ranges::none_of(word.text, isLower)));
    }
    // Out of (name) and (c ? name : other), which can be assigned to.
    std::size_t first = at;
    std::size_t last = at;
    while (tokenAt(tokens, first - 1).isOneOf({"(", "?", ":", ","})
           && tokenAt(tokens, last + 1).isOneOf({")", ":", ","})) {
        const std::size_t open = enclosingBracket(tokens, first);
        const Token &word = tokenAt(tokens, open - 1);
        if (tokenAt(tokens, open) != "(" || word.isOneOf({"if", "while", "for", "switch"}))
            break;
        // A whole argument is passed in a register that nothing has set, unless it is widened first.
        if (isName(word) && !isNarrow && tokens[first - 1].isOneOf({"(", ","}) && tokens[last + 1] != ":")
            return;
        if (isName(word))
            break;
        mention.isWrite |=
            word.kind == source::TokenKind::Literal && word.text.find_first_of("=+") != std::string::npos;
        first = open;
        last = source::closingBracket(tokens, open);
    }
    const Token &before = tokenAt(tokens, first - 1);
    const Token &after = tokenAt(tokens, last + 1);
    const bool steps = isStep(after) || (isStep(before) && !after.isOneOf({"[", "->"}));
    const bool mayBeAssembly = mention.isWrite;
    mention.isTarget = isAssignment(after) && before != "*";
    mention.isWrite |= mention.isTarget || steps || isName(before);
    mention.isRead = !mayBeAssembly && (!mention.isWrite || (mention.isTarget && after != "="));
}

void findBranchEnd(Mention &mention, Tokens tokens, std::size_t at)
{
    mention.branchEnd = &mention.statement.back();
    if (source::containsToken(mention.statement, {"if", "else", "case", "default"}))
        return;
    mention.branchEnd = &tokens.back();
    for (std::size_t open = at; (open = enclosingBracket(tokens, open)) < at;) {
        const Token &before = tokenAt(tokens, open - 1);
        const Token &word = before == ")" ? wordBefore(tokens, open - 1) : before;
        if (tokens[open] == "{" && !word.isOneOf({"for", "while", "do"})) {
            mention.branchEnd = &tokens[std::min(source::closingBracket(tokens, open), tokens.size() - 1)];
            return;
        }
    }
}

void findTarget(Mention &mention)
{
    Tokens rest = mention.statement;
    while (rest.size() > 1 && (rest[0].isOneOf({"if", "for", "while", "else"}) || rest[0] == ")"))
        rest = rest.subspan(
            std::min(rest[0].isOneOf({"else", ")"}) ? 1 : source::closingBracket(rest, 1) + 1, rest.size()));
    for (const Tokens part : source::splitAt(rest, ",")) {
        Tokens left(part.begin(), std::ranges::find_if(part, isAssignment));
        if (left.size() == part.size() || mention.token < part.data() || mention.token > &part.back())
            continue;
        while (left.size() > 2 && left.front() == "(" && left.back() == ")")
            left = left.subspan(1, left.size() - 2);
        if (left.empty() || !std::ranges::all_of(left, &Token::isIdentifier))
            return;
        mention.target = left.back().text;
        mention.isDeclaration = rest[0].isIdentifier() && rest[1].isIdentifier();
    }
}

// After the first of `tokens`, which is a declared name or the end of a statement.
std::vector<Mention> mentionsIn(const SourceTokens::File &file, Tokens tokens, std::string_view name, bool isNarrow)
{
    std::vector<Mention> mentions;
    for (std::size_t at = 1; at < tokens.size(); ++at) {
        if (tokens[at] != name || tokenAt(tokens, at - 1).isOneOf({".", "->", "::", "sizeof"}))
            continue;
        Mention &mention = mentions.emplace_back(&file, &tokens[at]);
        std::size_t begin = at;
        for (int depth = 0; begin > 0 && (depth > 0 || !endsStatement(tokens[begin - 1])); --begin)
            depth += tokens[begin - 1] == ")" ? 1 : tokens[begin - 1] == "(" && depth > 0 ? -1 : 0;
        const auto end = std::ranges::find_if(tokens.subspan(at, tokens.size() - at - 1), endsStatement);
        mention.statement = {tokens.begin() + static_cast<std::ptrdiff_t>(begin), end + 1};
        findRole(mention, tokens, at, isNarrow);
        findBranchEnd(mention, tokens, at);
        findTarget(mention);
    }
    return mentions;
}

// In a file that its scope includes, or in a branch that the compiler took and our preprocessor did not.
bool mayBeSetUnseen(const SourceTokens::File &written, const SourceTokens::File &expanded, Tokens scope)
{
    const Tokens tokens = written.onLines(expanded.lineOf(scope.front()), expanded.lineOf(scope.back()));
    const auto includes = [](const Token &first, const Token &second) { return first == "#" && second == "include"; };
    if (std::ranges::adjacent_find(tokens, includes) != tokens.end())
        return true;
    const auto opensBranch = [](const Token &first, const Token &second) {
        return first == "#" && second.text.starts_with("if");
    };
    return std::any_of(std::ranges::adjacent_find(tokens, opensBranch), tokens.end(), [&](const Token &token) {
        return token == scope.front().text && expanded.onLines(written.lineOf(token), written.lineOf(token)).empty();
    });
}

} // namespace

bool isAssignment(const Token &token)
{
    return token.isOneOf({"=", "+=", "-=", "*=", "/=", "%=", "^=", "|=", "&=", "<<=", ">>="});
}

bool endsStatement(const Token &token)
{
    return token.isOneOf({";", "{", "}"});
}

std::size_t enclosingBracket(Tokens tokens, std::size_t at)
{
    for (int depth = 0; at-- > 0;)
        if ((depth += tokens[at].isOneOf({")", "]", "}"}) ? 1 : tokens[at].isOneOf({"(", "[", "{"}) ? -1 : 0) < 0)
            return at;
    return tokens.size();
}

bool Mention::covers(std::string_view path, int line) const
{
    return line >= file->lineOf(statement.front()) && line <= file->lineOf(statement.back()) && path == file->path;
}

std::vector<Mention> mentionsOfUnset(const debug::LocalVariable &variable, SourceTokens &source)
{
    const auto findName = [&](const SourceTokens::File &file) {
        const Tokens line = file.onLines(variable.declaration.line, variable.declaration.line);
        const auto name = std::ranges::find(line, std::string_view(variable.name), &Token::text);
        return name == line.end() ? file.tokens.size() : static_cast<std::size_t>(&*name - file.tokens.data());
    };
    // Most variables need no preprocessing.
    const SourceTokens::File &written = source.file(variable.declaration.file);
    if (tokenAt(written.tokens, findName(written) + 1) == "=")
        return {};
    const SourceTokens::File &file = source.expanded(variable.declaration.file);
    const Tokens tokens = file.tokens;
    const std::size_t declared = findName(file);
    const Token &before = tokenAt(tokens, declared - 1);
    if (!tokenAt(tokens, declared + 1).isOneOf({";", ","}) || (!isName(before) && !before.isOneOf({",", "*"})))
        return {};
    const std::size_t block = enclosingBracket(tokens, declared);
    if (tokenAt(tokens, block) != "{"
        || source::containsToken(file.onLines(variable.declaration.line, variable.declaration.line),
                                 {"__shared__", "static", "extern"}))
        return {};
    const Tokens scope =
        tokens.first(std::min(source::closingBracket(tokens, block) + 1, tokens.size())).subspan(declared);
    return mayBeSetUnseen(written, file, scope) ? std::vector<Mention>()
                                                : mentionsIn(file, scope, variable.name, variable.type.size < 4);
}

std::vector<Mention> readsOfTarget(const Mention &mention)
{
    const Token *end = &mention.statement.back();
    if (mention.isDeclaration) // its block may be a loop's
        for (int depth = 0; end < mention.branchEnd && (depth += *end == "{" ? 1 : *end == "}" ? -1 : 0) >= 0;)
            ++end;
    const Tokens rest(&mention.statement.back(), (mention.isDeclaration ? end : mention.branchEnd) + 1);
    std::vector<Mention> reads = mentionsIn(*mention.file, rest, mention.target, true);
    reads.erase(std::ranges::find_if(reads, [](const Mention &each) { return each.isWrite && !each.isRead; }),
                reads.end());
    std::erase_if(reads, [](const Mention &each) { return !each.isRead; });
    return reads;
}

} // namespace kernelpad::analysis
