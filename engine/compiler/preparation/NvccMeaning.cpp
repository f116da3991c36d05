#include "engine/compiler/preparation/NvccMeaning.h"

#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/compiler/preparation/StandIns.h"

#include <fmt/format.h>

namespace kernelpad::source {
namespace {

bool startsType(const Token &token)
{
    return token.isOneOf({"struct", "class", "union", "enum"});
}

std::size_t afterAttributes(Tokens tokens, std::size_t index, bool withAlignas)
{
    while ((tokenAt(tokens, index).isOneOf({"__attribute__", "__attribute", "__align__", "__builtin_align__"})
            || (withAlignas && tokenAt(tokens, index) == "alignas"))
           && tokenAt(tokens, index + 1) == "(")
        index = closingBracket(tokens, index + 1) + 1;
    return index;
}

// The brace that opens the body of the type whose keyword is at `tag`, if it has one.
std::optional<std::size_t> bodyOfType(Tokens tokens, std::size_t tag)
{
    std::size_t index = afterAttributes(tokens, tag + 1, true);
    for (; index < tokens.size() && !startsType(tokens[index]); ++index) {
        if (tokens[index] == "<")
            index = closingAngle(tokens, index);
        else if (!tokens[index].isIdentifier() && tokens[index] != "::")
            break;
    }
    if (tokenAt(tokens, index) == ":")
        while (index < tokens.size() && !tokens[index].isOneOf({"{", ";"}))
            ++index;
    return tokenAt(tokens, index) == "{" ? std::optional(index) : std::nullopt;
}

constexpr std::string_view fastIntegers =
    "typedef signed char __kp_fast8; typedef unsigned char __kp_ufast8; typedef long "
    "__kp_fast16, __kp_fast32, __kp_fast64; typedef unsigned long __kp_ufast16, "
    "__kp_ufast32, __kp_ufast64;\n";

std::string withLinuxIntegers(std::string_view line)
{
    if (line.contains("int_fast##N##_t")) {
        const std::string_view sign = line.contains("uint_fast") ? "u" : "";
        // glibc's are long from 16 bits on.
        return fmt::format("typedef __kp_{0}fast##N {0}int_fast##N##_t; \\", sign);
    }
    if (line.contains("int_fast16_t") || line.contains("int_fast32_t"))
        return replaced(replaced(line, "int16_t", "int64_t"), "int32_t", "int64_t");
    return line.contains("int64_t") ? replaced(line, "long long", "long") : std::string(line);
}

bool declaresVisibly(std::span<const Declaration> declarations, std::string_view name, const Rewriter &rewriter)
{
    return std::ranges::any_of(declarations, [&](const Declaration &each) {
        return !rewriter.isHidden(each.tokens[0])
            && ((each.kind == Declaration::Kind::Function && each.name() == name)
                || declaresVisibly(each.members, name, rewriter));
    });
}

} // namespace

void moveTypeAttributes(const Preprocessed &source, Rewriter &rewriter)
{
    const Tokens tokens = source.tokens;
    for (std::size_t tag = 0; tag < tokens.size(); ++tag) {
        const auto body =
            startsType(tokens[tag]) && !rewriter.isHidden(tokens[tag]) ? bodyOfType(tokens, tag) : std::nullopt;
        if (!body)
            continue;
        const std::size_t first = closingBracket(tokens, *body) + 1;
        const std::size_t end = afterAttributes(tokens, first, false);
        if (end == first || end > tokens.size())
            continue;
        const Tokens attributes = tokens.subspan(first, end - first);
        rewriter.respell(tokens[tag], fmt::format("{} {} ", tokens[tag].text, spelled(attributes)));
        for (const Token &token : attributes)
            rewriter.respell(token, " ");
    }
}

void respellGnuAttributes(const Preprocessed &source, Rewriter &rewriter)
{
    const Tokens tokens = source.tokens;
    for (std::size_t open = 0; open + 6 < tokens.size(); ++open) {
        if (tokens[open] != "[" || tokens[open + 1] != "[" || rewriter.isHidden(tokens[open]))
            continue;
        const std::size_t close = closingBracket(tokens, open);
        const bool opensGnu = tokens[open + 2] == "using" && tokens[open + 3].isOneOf({"gnu", "__gnu__"});
        std::string standard;
        std::string gnu;
        for (const Tokens attribute : splitAt(between(tokens, open + (opensGnu ? 4 : 1), close - 1), ",")) {
            const bool isGnu = opensGnu || tokenAt(attribute, 0).isOneOf({"gnu", "__gnu__"});
            const std::size_t name = opensGnu ? 0 : 2;
            if (isGnu && tokenAt(attribute, name).isOneOf({"packed", "__packed__", "aligned", "__aligned__"}))
                gnu += fmt::format(" __attribute__(({}))", spelled(attribute.subspan(name)));
            else if (!isGnu)
                standard += fmt::format("[[{}]]", spelled(attribute));
        }
        for (std::size_t at = open; at <= close && close < tokens.size() && !gnu.empty(); ++at)
            rewriter.respell(tokens[at], at == open ? standard + gnu : " ");
    }
}

void answerHeaderTests(const Preprocessed &source, Rewriter &rewriter)
{
    constexpr std::string_view test = "__has_include";
    for (std::uint32_t file = 0; file < source.files.size(); ++file) {
        const std::string_view text = source.files[file].text;
        for (std::size_t at = 0; (at = text.find(test, at)) != std::string_view::npos; ++at) {
            const std::string_view call = text.substr(at, text.find_first_of(")\n", at) - at + 1);
            std::vector<std::string> name;
            if (matchesPattern("__has_include(<*>)", replaced(replaced(withoutSpaces(call), "(\"", "(<"), "\")", ">)"),
                               &name)
                && isInstalledWithNvcc(name[0]) && rewriter.isDirective(file, at))
                rewriter.replaceText(file, {at, at + call.size()}, "1");
        }
    }
}

void promotePowers(const Preprocessed &source, const Outline &outline, Rewriter &rewriter, std::set<std::string> &names)
{
    const Tokens tokens = source.tokens;
    std::vector<std::size_t> calls;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        if (tokens[index] != "pow" || rewriter.isHidden(tokens[index]))
            continue;
        const Token &before = tokenAt(tokens, index - 1);
        const Token &scope = tokenAt(tokens, index - 2);
        const bool isCall = tokenAt(tokens, index + 1) == "(";
        if (!isCall && before != "::")
            return; // a variable of the source's
        const bool isLibrarys = before != "::" || scope == "return" || (!scope.isIdentifier() && scope != ">")
            || (scope == "std" && tokenAt(tokens, index - 4) != "cuda");
        if (isCall && isLibrarys && !before.isOneOf({".", "->"}))
            calls.push_back(index);
    }
    if (calls.empty() || declaresVisibly(outline.declarations, "pow", rewriter))
        return;
    names.emplace(promotingPow);
    for (const std::size_t index : calls) {
        rewriter.respell(tokens[index], std::string(promotingPow));
        if (tokenAt(tokens, index - 1) == "::" && tokenAt(tokens, index - 2) == "std")
            for (const Token &qualifier : tokens.subspan(index - 2, 2))
                rewriter.respell(qualifier, " ");
    }
}

std::map<std::string, std::string> headersWithLongInt64(std::span<const std::string> toolkitFolders)
{
    std::map<std::string, std::string> headers;
    for (const char *name : {"cuda/std/__cuda/cstdint_prelude.h", "cuda/std/cstdint", "cuda_awbarrier_helpers.h",
                             "cuda_pipeline_helpers.h"}) {
        for (const std::string &folder : toolkitFolders) {
            const std::string original = readFile(std::filesystem::path(folder) / name).value_or("");
            std::string text;
            for (const std::string_view line : split(original, '\n'))
                text += withLinuxIntegers(line) + '\n';
            if (text != original + '\n' && !original.empty())
                headers.emplace(name, text.contains("__kp_fast") ? std::string(fastIntegers) + text : text);
        }
    }
    return headers;
}

} // namespace kernelpad::source
