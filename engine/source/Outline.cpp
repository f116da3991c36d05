#include "engine/source/Outline.h"

#include "engine/source/Expression.h"

#include <algorithm>
#include <utility>

namespace kernelpad::source {
namespace {

using DeclarationKind = Declaration::Kind;

// Words whose parentheses are not a function's parameters.
bool isAttribute(const Token &token)
{
    return token.isOneOf({"__launch_bounds__", "C10_LAUNCH_BOUNDS_1", "C10_LAUNCH_BOUNDS_2", "__align__", "alignas",
                          "__attribute__", "__declspec", "decltype", "__cluster_dims__", "__maxnreg__",
                          "__builtin_align__", "_Pragma", "requires", "explicit"});
}

bool isTypeTag(const Token &token)
{
    return token.isOneOf({"struct", "class", "union", "enum"});
}

std::vector<TemplateParameter> templateParametersOf(Tokens list)
{
    std::vector<TemplateParameter> parameters;
    for (const Tokens parameter : splitTemplateList(list)) {
        const std::vector<Tokens> sides = splitAt(parameter, "=");
        if (sides.empty() || sides[0].empty())
            continue;
        const bool isType = sides[0][0].isOneOf({"typename", "class"}) && !containsToken(sides[0], {"::"});
        parameters.push_back({std::string(sides[0].size() > 1 ? declaredName(sides[0]) : ""), isType,
                              sides.size() > 1 ? spelled(sides[1]) : ""});
    }
    return parameters;
}

// Where the parts of one declaration lie, as indices of its tokens; 0 for a part that it lacks.
struct DeclarationParts {
    std::size_t start = 0; // after `template <...>`
    std::size_t name = 0; // of a function
    std::size_t parameters = 0;
    std::size_t initialiser = 0;
    std::size_t body = 0;
    std::size_t end = 0;
};

// The index of the token that names the function whose parameters open at `open`.
std::size_t functionNameBefore(Tokens tokens, std::size_t open)
{
    if (!tokens[open - 1].isOneOf({">", ">>"}))
        return open - 1;
    for (std::size_t index = open - 1; index-- > 1;)
        if (tokens[index] == "<" && closingAngle(tokens, index) == open - 1)
            return index - 1;
    return open - 1;
}

bool opensParameters(Tokens tokens, std::size_t open)
{
    const Token &first = tokenAt(tokens, open + 1);
    const bool holdsValue = first.kind == TokenKind::Number || first.kind == TokenKind::Literal;
    return open > 0 && !isAttribute(tokens[open - 1]) && !holdsValue && !first.isOneOf({"*", "&", "-"});
}

DeclarationParts declarationPartsOf(Tokens tokens)
{
    DeclarationParts marks;
    while (tokenAt(tokens, marks.start) == "template" && tokenAt(tokens, marks.start + 1) == "<"
           && closingAngle(tokens, marks.start + 1) < tokens.size())
        marks.start = closingAngle(tokens, marks.start + 1) + 1;
    bool inInitialiserList = false;
    std::size_t index = marks.start;
    for (; index < tokens.size() && !tokens[index].isOneOf({";", "}"}); ++index) {
        const Token &token = tokens[index];
        const bool inHead = !marks.parameters && !marks.initialiser;
        if (token == "operator" && inHead) {
            marks.name = index;
            index += tokenAt(tokens, index + 1) == "(" ? 2 : 0;
            while (index + 1 < tokens.size() && !tokens[index + 1].isOneOf({"(", ";"}))
                ++index;
        } else if (token == "<" && inHead && closingAngle(tokens, index) < tokens.size()) {
            index = closingAngle(tokens, index);
        } else if (token == "=" && !marks.initialiser) {
            marks.initialiser = index;
        } else if (token == ":" && marks.parameters) {
            inInitialiserList = true;
        } else if (token.isOneOf({"(", "[", "{"})) {
            const std::size_t open = std::exchange(index, closingBracket(tokens, index));
            const Token &previous = tokenAt(tokens, open - 1);
            if (token == "(" && inHead && opensParameters(tokens, open)) {
                marks.parameters = open;
                marks.name = marks.name ? marks.name : functionNameBefore(tokens, open);
            } else if (token == "{" && !marks.initialiser
                       && !(inInitialiserList && (previous.isIdentifier() || previous == ">"))) {
                marks.body = open;
                // A macro from a header that we lack, such as TEST("name") { ... }, ends like a function.
                if (marks.parameters || (previous == ")" && !std::ranges::any_of(tokens.first(open), isTypeTag)))
                    break;
            }
        }
    }
    marks.end = std::min(index + 1, tokens.size());
    if (index < tokens.size() && index > 0 && tokens[index] == "}"
        && (!marks.body || closingBracket(tokens, marks.body) != index))
        marks.end = index;
    return marks;
}

void addDeclarators(Tokens list, Declaration &declaration)
{
    for (const Tokens declarator : splitTemplateList(list))
        if (const std::string_view name = declaredName(declarator); !name.empty())
            declaration.names.emplace_back(name);
}

void outlineScope(Tokens tokens, const std::string &scope, int depth, std::vector<Declaration> &declarations,
                  Outline &outline);

void describeType(Declaration &type, Tokens trailer, int depth, Outline &outline)
{
    type.kind = DeclarationKind::Type;
    const Tokens head = type.head;
    for (std::size_t index = std::ranges::find_if(head, isTypeTag) - head.begin();
         index < head.size() && !head[index].isOneOf({":", "<"}); ++index) {
        if (head[index].isOneOf({"(", "["}))
            index = closingBracket(head, index);
        else if (head[index].isIdentifier() && !isTypeTag(head[index]) && !isAttribute(head[index])
                 && head[index] != "final")
            type.nameToken = &head[index];
    }
    if (type.nameToken)
        type.names.emplace_back(type.nameToken->text);
    addDeclarators(trailer, type);
    if (containsToken(head, {"enum"})) {
        if (type.names.empty())
            type.names.emplace_back();
        for (const Tokens enumerator : splitAt(type.body, ","))
            type.names.emplace_back(tokenAt(enumerator, 0).text);
    } else {
        outlineScope(type.body, type.scope + std::string(type.name()) + "::", depth + 1, type.members, outline);
    }
}

Declaration firstDeclaration(Tokens tokens, const std::string &scope, int depth, Outline &outline)
{
    const DeclarationParts marks = declarationPartsOf(tokens);
    Declaration made{
        .scope = scope, .tokens = tokens.first(marks.end), .isTemplate = marks.start > 0, .hasBody = marks.body > 0};
    tokens = made.tokens.first(marks.end - (made.tokens.back() == ";"));
    if (marks.start >= tokens.size())
        return made;
    const std::size_t headEnd = marks.parameters ? marks.parameters
        : marks.body                             ? marks.body
        : marks.initialiser                      ? marks.initialiser
                                                 : tokens.size();
    const std::size_t bodyEnd = marks.body ? closingBracket(tokens, marks.body) : 0;
    const Tokens whole = tokens.subspan(marks.start);
    made.head = whole.first(std::max(headEnd, marks.start) - marks.start);
    made.body = between(tokens, marks.body, bodyEnd);
    if (made.isTemplate)
        made.templateParameters = templateParametersOf(between(tokens, 1, closingAngle(tokens, 1)));

    const bool definesType = !marks.parameters && std::ranges::any_of(made.head, isTypeTag)
        && (marks.body || (isTypeTag(whole[0]) && whole.size() == 2));
    if (whole[0] == "using" && tokenAt(whole, 1) == "namespace") {
        made.kind = DeclarationKind::UsingNamespace;
    } else if (definesType) {
        describeType(made, marks.body ? between(tokens, bodyEnd, tokens.size()) : Tokens(), depth, outline);
    } else if (whole[0].isOneOf({"using", "namespace"})) {
        made.kind = DeclarationKind::Alias;
        made.names.emplace_back(marks.initialiser ? tokenAt(whole, 1).text : whole.back().text);
    } else if (containsToken(made.head, {"typedef"})) {
        made.kind = DeclarationKind::Alias;
        addDeclarators(whole, made);
    } else if (whole[0].isOneOf({"static_assert", "asm"})
               || (whole[0].isOneOf({"template", "friend"}) && !marks.parameters)) {
        made.kind = DeclarationKind::Other;
    } else if (marks.parameters || (marks.body && tokens[marks.body - 1] == ")")) {
        made.kind = DeclarationKind::Function;
        made.nameToken = &tokens[marks.name];
        made.names.push_back(*made.nameToken == "operator"
                                 ? spelled(tokens.subspan(marks.name, std::max(headEnd, marks.name) - marks.name))
                                 : std::string(made.nameToken->text));
        if (marks.parameters)
            made.parameters = between(tokens, marks.parameters, closingBracket(tokens, marks.parameters));
    } else {
        made.kind = DeclarationKind::Variable;
        addDeclarators(whole, made);
    }
    return made;
}

// The index of the brace, when the tokens start with `namespace name {` or `extern "C" {`; otherwise 0.
std::size_t blockOpening(Tokens tokens)
{
    std::size_t index = tokens[0] == "inline";
    if (tokens[0] == "extern" && tokenAt(tokens, 1).kind == TokenKind::Literal)
        index = 2;
    else if (tokenAt(tokens, index) == "namespace")
        while (tokenAt(tokens, index).isIdentifier() || tokenAt(tokens, index) == "::")
            ++index;
    return tokenAt(tokens, index) == "{" ? index : 0;
}

void outlineScope(Tokens tokens, const std::string &scope, int depth, std::vector<Declaration> &declarations,
                  Outline &outline)
{
    constexpr int maxDepth = 64;
    while (!tokens.empty() && depth < maxDepth) {
        std::size_t length = 1;
        if (tokens[0].isOneOf({"public", "private", "protected"}) && tokenAt(tokens, 1) == ":") {
            length = 2;
        } else if (const std::size_t open = blockOpening(tokens)) {
            const std::size_t close = closingBracket(tokens, open);
            std::string inner = scope;
            for (const Token &name : tokens.first(open)) {
                if (name.isIdentifier() && !name.isOneOf({"inline", "namespace", "extern"})) {
                    inner += std::string(name.text) + "::";
                    outline.namespaces.emplace_back(name.text);
                }
            }
            outlineScope(between(tokens, open, close), inner, depth + 1, declarations, outline);
            length = std::min(close + 1, tokens.size());
        } else if (!tokens[0].isOneOf({";", "}"})) {
            declarations.push_back(firstDeclaration(tokens, scope, depth, outline));
            length = declarations.back().tokens.size();
        }
        tokens = tokens.subspan(length);
    }
}

} // namespace

bool Declaration::isOnDevice() const
{
    const auto marked = [](Tokens part) {
        return containsToken(
            part,
            {"__global__", "__device__", "__constant__", "__shared__", "__managed__", "C10_DEVICE", "C10_HOST_DEVICE"});
    };
    return marked(head) || (kind == Kind::Variable && marked(tokens));
}

std::string_view declaredName(Tokens declarator)
{
    std::string_view name;
    for (std::size_t index = 0; index < declarator.size() && !declarator[index].isOneOf({"=", "[", "{", ":"});
         ++index) {
        const Token &token = declarator[index];
        if (token == "<") {
            index = closingAngle(declarator, index);
        } else if (isAttribute(token)) {
            index = closingBracket(declarator, index + 1);
        } else if ((token == "(" && !tokenAt(declarator, index + 1).isOneOf({"*", "&"})) || token == ")") {
            break;
        } else if (token.isIdentifier() && !token.isOneOf({"const", "volatile", "__restrict__", "__restrict"})) {
            name = token.text;
        }
    }
    return name;
}

Outline outlineOf(Tokens tokens)
{
    Outline outline;
    outlineScope(tokens, {}, 0, outline.declarations, outline);
    return outline;
}

} // namespace kernelpad::source
