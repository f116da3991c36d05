#include "engine/compiler/preparation/GnuExtensions.h"

#include <algorithm>

namespace kernelpad::source {
namespace {

// The index after the statement that starts at `index`.
std::size_t afterStatement(Tokens tokens, std::size_t index, int depth = 0)
{
    constexpr int maxDepth = 200;
    const auto afterCondition = [&](std::size_t keyword) {
        const std::size_t open = keyword + 1 + (tokenAt(tokens, keyword + 1) == "constexpr");
        return tokenAt(tokens, open) == "(" ? closingBracket(tokens, open) + 1 : open;
    };
    const Token &first = tokenAt(tokens, index);
    if (index >= tokens.size() || depth > maxDepth)
        return tokens.size();
    if (first == "{")
        return closingBracket(tokens, index) + 1;
    if (first.isOneOf({"if", "for", "while", "switch"})) {
        index = afterStatement(tokens, afterCondition(index), depth + 1);
        return first == "if" && tokenAt(tokens, index) == "else" ? afterStatement(tokens, index + 1, depth + 1) : index;
    }
    if (first == "do")
        return afterCondition(afterStatement(tokens, index + 1, depth + 1)) + 1;
    if (first == "_Pragma")
        return afterCondition(index);
    if (first.isIdentifier() && tokenAt(tokens, index + 1) == ":")
        return index + 2;
    for (; index < tokens.size() && tokens[index] != ";"; ++index)
        if (tokens[index].isOneOf({"(", "[", "{"}))
            index = closingBracket(tokens, index);
    return index + 1;
}

// Whether the parenthesis at `close` ends the head of an if, a for or a while.
bool endsCondition(Tokens tokens, std::size_t close)
{
    for (int depth = 0; close < tokens.size(); --close)
        if ((depth += (tokens[close] == ")") - (tokens[close] == "(")) == 0)
            return tokenAt(tokens, close - 1).isOneOf({"if", "for", "while", "constexpr"});
    return false;
}

class ExtensionRewriter {
public:
    ExtensionRewriter(const Preprocessed &source, Rewriter &rewriter, std::set<std::string> &names)
        : m_source(source)
        , m_tokens(source.tokens)
        , m_rewriter(rewriter)
        , m_names(names)
    {
    }

    std::vector<RefusedExtension> run() &&
    {
        for (std::size_t index = 1; index + 1 < m_tokens.size(); ++index) {
            const Token &token = m_tokens[index];
            if (token.kind == TokenKind::Number || m_rewriter.isHidden(token))
                continue;
            if (token == "(" && m_tokens[index + 1] == "{")
                rewriteStatementExpression(index);
            else if (token == "(")
                rewriteCompoundLiteral(index);
            else if (token == "case")
                refuseCaseRange(index);
            else if (token == "?" && m_tokens[index + 1] == ":")
                refuse(token, "expected *", "a conditional with no middle operand, a ?: b, cannot be compiled here",
                       "It is an extension of GCC's that NVRTC lacks. Write a ? a : b, with a in a variable if working "
                       "it out changes anything.");
        }
        for (std::uint32_t file = 0; file < m_source.files.size(); ++file)
            for (const TextRange &directive : m_source.files[file].directives)
                unnameVariadicParameter(file, directive);
        return std::move(m_refused);
    }

private:
    void refuse(const Token &at, std::string_view error, std::string_view message, std::string_view explanation)
    {
        constexpr std::size_t maxRefused = 100;
        if (m_refused.size() < maxRefused)
            m_refused.push_back({m_source.locate(at), error, message, explanation});
    }

    // ({ a; b; }) becomes ([&]{ a; return b; }()), or only the block where its value is not used.
    void rewriteStatementExpression(std::size_t open)
    {
        const std::size_t close = closingBracket(m_tokens, open + 1);
        const Tokens body = between(m_tokens, open + 1, close);
        if (tokenAt(m_tokens, close + 1) != ")" || body.empty()
            || (body.back() != ";" && !body[0].isOneOf({"if", "for", "while", "switch"})
                && splitAt(body, ";").size() < 2))
            return; // a braced list as an argument
        const Token &before = m_tokens[open - 1];
        const bool mayGiveOuterValue = tokenAt(m_tokens, close + 3) == "}" && tokenAt(m_tokens, close + 4) == ")";
        if (tokenAt(m_tokens, close + 2) == ";" && !mayGiveOuterValue
            && (before.isOneOf({";", "{", "}", "else"}) || (before == ")" && endsCondition(m_tokens, open - 1)))) {
            for (const std::size_t index : {open, close + 1, close + 2})
                m_rewriter.respell(m_tokens[index], " ");
            return;
        }
        constexpr std::string_view message = "a statement expression, ({ ... }), whose value is used cannot hold "
                                             "return, alloca or a jump out of it here";
        constexpr std::string_view explanation =
            "It is an extension of GCC's that NVRTC lacks, and Kernelpad compiles it as a lambda. Move its statements "
            "in front of the statement that uses the value, and keep the value in a variable.";
        if (containsToken(body, {"return", "alloca", "__builtin_alloca"}))
            return refuse(m_tokens[open], "expected an expression", message, explanation);
        for (const Token &token : body)
            if (token.isOneOf({"break", "continue", "goto"}))
                refuse(token, token == "goto" ? "label *" : "a * statement may only be used *", message, explanation);

        std::size_t last = 0;
        for (std::size_t next = 0; next < body.size(); next = afterStatement(body, next))
            last = next;
        if (!body[last].isOneOf({"{", ";", "if", "for", "while", "switch", "do", "break", "continue", "goto", "asm",
                                 "__asm", "__asm__", "static_assert"}))
            m_rewriter.prefix(body[last], "return ");
        m_rewriter.prefix(m_tokens[open + 1], "[&]");
        m_rewriter.prefix(m_tokens[close + 1], "()");
    }

    // (float2){x, y} becomes a braced cast. In standard C++ a brace follows a parenthesis after an operator only at the
    // end of a function's head, as in `operator T &&() {` and `requires (A) || (B) {`.
    void rewriteCompoundLiteral(std::size_t open)
    {
        const Token &before = m_tokens[open - 1];
        const bool followsOperator = before.kind == TokenKind::Punctuation
            && !before.isOneOf({")", "]", ">", ">>", "*", "&", "&&", "||"})
            && tokenAt(m_tokens, open - 2) != "operator";
        if (!followsOperator && before != "return")
            return;
        std::size_t close = open + 1;
        while (close < m_tokens.size() && !m_tokens[close].isOneOf({"(", ")", ";"}))
            ++close;
        if (tokenAt(m_tokens, close) != ")" || tokenAt(m_tokens, close + 1) != "{")
            return;
        m_rewriter.respell(m_tokens[open], " __kp_type<");
        m_rewriter.respell(m_tokens[close], ">");
        m_names.emplace("__kp_type");
    }

    // There is no one meaning to give it: nvcc's differs between the host and the device.
    void refuseCaseRange(std::size_t keyword)
    {
        std::size_t index = keyword;
        while (index < m_tokens.size() && !m_tokens[index].isOneOf({":", ";", "...", "sizeof"}))
            ++index;
        if (tokenAt(m_tokens, index) == "...")
            refuse(m_tokens[index], "expected a \":\"", "a case range, case a ... b, cannot be used in device code",
                   "It is an extension of GCC's. nvcc 12.9 accepts it, but its device code matches only the first "
                   "value. List each value as a case, or write if (a <= x && x <= b).");
    }

    // #define LOG(format, args...)
    void unnameVariadicParameter(std::uint32_t file, TextRange directive)
    {
        const auto text =
            std::string_view(m_source.files[file].text).substr(directive.begin, directive.end - directive.begin);
        if (!text.contains("..."))
            return;
        const std::vector<Token> line = tokenize(text);
        const std::size_t close = tokenAt(line, 3) == "(" ? closingBracket(line, 3) : line.size();
        if (close == line.size() || line[1] != "define" || line[2].end != line[3].begin || line[close - 1] != "..."
            || !line[close - 2].isIdentifier())
            return;
        for (const Token &token : Tokens(line).subspan(close - 2))
            if (token.text == line[close - 2].text)
                m_rewriter.replaceText(file, {directive.begin + token.begin, directive.begin + token.end},
                                       &token == &line[close - 2] ? " " : "__VA_ARGS__");
    }

    const Preprocessed &m_source;
    Tokens m_tokens;
    Rewriter &m_rewriter;
    std::set<std::string> &m_names;
    std::vector<RefusedExtension> m_refused;
};

} // namespace

std::vector<RefusedExtension> rewriteGnuExtensions(const Preprocessed &source, Rewriter &rewriter,
                                                   std::set<std::string> &names)
{
    return ExtensionRewriter(source, rewriter, names).run();
}

bool borrowsFromCxx20(const Preprocessed &source, const Rewriter &rewriter)
{
    const Tokens tokens = source.tokens;
    const auto changesInCxx20 = [&](const Token &token) {
        const bool isKeyword = token.isOneOf(
            {"concept", "requires", "char8_t", "consteval", "constinit", "co_await", "co_return", "co_yield"});
        const bool isUtf8 = token.kind == TokenKind::Literal && token.text.starts_with("u8");
        return (isKeyword || isUtf8) && !rewriter.isHidden(token);
    };
    if (std::ranges::any_of(tokens, changesInCxx20))
        return false;
    for (std::size_t index = 1; index < tokens.size(); ++index) {
        const bool isDesignator = tokens[index] == "." && tokens[index - 1].isOneOf({"{", ","})
            && tokenAt(tokens, index + 2).isOneOf({"=", "{"});
        if ((isDesignator || tokens[index].isOneOf({"no_unique_address", "__VA_OPT__"}))
            && !rewriter.isHidden(tokens[index]))
            return true;
    }
    return false;
}

void raiseToCxx20(std::vector<std::string> &flags)
{
    constexpr std::string_view prefix = "--std=c++";
    std::string standard = "17";
    for (const std::string &flag : flags)
        if (flag.starts_with(prefix))
            standard = flag.substr(prefix.size());
    if (standard != "11" && standard != "14" && standard != "17")
        return;
    std::erase_if(flags, [&](const std::string &flag) { return flag.starts_with(prefix); });
    const char *version = standard == "11" ? "201103L" : standard == "14" ? "201402L" : "201703L";
    flags.insert(flags.end(), {"--std=c++20", "-U__cplusplus", std::string("-D__cplusplus=") + version});
}

} // namespace kernelpad::source
