#include "engine/compiler/Names.h"
#include "engine/program/inside/DeviceCode.h"
#include "engine/program/inside/HostCalls.h"
#include "engine/program/inside/UnreadResult.h"
#include "engine/source/Directives.h"
#include "engine/source/Outline.h"
#include "engine/source/Preprocessor.h"

#include <algorithm>
#include <fmt/format.h>
#include <mutex>

namespace kernelpad::program {
namespace {

using source::Token;
using source::tokenAt;
using source::Tokens;

// A name with its arguments: a call, or the declaration of an object.
struct HostCall {
    std::size_t name = 0; // among the file's tokens
    std::vector<Tokens> arguments;
};

bool isCastType(Tokens tokens)
{
    return !tokens.empty() && (tokens.back().isOneOf({"*", "&"}) || (tokens.size() == 1 && tokens[0].isIdentifier()));
}

Tokens withoutCasts(Tokens tokens)
{
    while (!tokens.empty()) {
        const std::size_t close = tokens[0] == "(" ? source::closingBracket(tokens, 0) : tokens.size();
        if (tokens[0].text.ends_with("_cast") && tokenAt(tokens, 1) == "<")
            tokens = tokens.subspan(std::min(source::closingAngle(tokens, 1) + 1, tokens.size()));
        else if (close + 1 == tokens.size())
            tokens = source::between(tokens, 0, close);
        else if (close < tokens.size() && isCastType(source::between(tokens, 0, close))
                 && !tokens[close + 1].isOneOf({"+", "-", "[", ".", "->"}))
            tokens = tokens.subspan(close + 1);
        else
            break;
    }
    return tokens;
}

// "d_a" for (void **)&d_a.
std::string pointerNamedBy(Tokens argument)
{
    argument = withoutCasts(argument);
    if (tokenAt(argument, 0) == "&")
        argument = withoutCasts(argument.subspan(1));
    return source::spelled(tokenAt(argument, 0) == "this" && argument.size() > 2 ? argument.subspan(2) : argument);
}

class HostFile {
public:
    explicit HostFile(const std::string &path)
        : m_file{path, compiledTextOf(path).or_else([&] { return source::readHeader({}, path); }).value_or("")}
        , m_tokens(source::tokensOutsideDirectives(m_file.text))
    {
    }

    // The same file after preprocessing. What comes out of a macro is on the line of its use.
    const HostFile &expanded() const
    {
        if (!m_expanded) {
            m_expanded = std::make_unique<HostFile>(m_file.path);
            m_expanded->m_preprocessed = source::preprocess({m_file.text, m_file.path}, {{"__CUDACC__", "__linux__"}});
            m_expanded->m_tokens = m_expanded->m_preprocessed.tokens;
            std::erase_if(m_expanded->m_tokens, [](const Token &token) { return token.file != 0; });
        }
        return *m_expanded;
    }

    bool mentions(int line, std::string_view word) const
    {
        return source::containsToken(Tokens(m_tokens).subspan(firstOn(line), firstOn(line + 1) - firstOn(line)),
                                     {word});
    }

    bool isStatement(const HostCall &call) const
    {
        std::size_t before = call.name - 1 - (at(call.name - 1) == "::");
        if (at(call.name + 1) != "(" || at(source::closingBracket(m_tokens, call.name + 1) + 1) != ";")
            return false;
        if (at(before) != ")")
            return at(before).isOneOf({";", "{", "}", "else", "do"})
                || (at(before) == ":" && (at(before - 1) == "default" || at(before - 2) == "case"));
        if (at(before - 1) == "void" && at(before - 2) == "(")
            return true;
        for (int depth = 0; before < m_tokens.size() && (depth += (at(before) == ")") - (at(before) == "(")) > 0;)
            --before;
        return at(before - 1).isOneOf({"if", "for", "while"});
    }

    bool isNeverRead(const HostCall &call) const { return isStoredAndNeverRead(m_tokens, call.name); }

    // Those that reach the line, whose place a compiler may give as any of a statement's lines.
    std::vector<HostCall> callsOn(int line, const std::function<bool(std::size_t name)> &isWanted) const
    {
        constexpr std::size_t longestCall = 200;
        const std::size_t begin = firstOn(line);
        const std::size_t end = firstOn(line + 1);
        std::vector<HostCall> calls;
        for (std::size_t name = begin - std::min(begin, longestCall); name < end; ++name) {
            if (!m_tokens[name].isIdentifier() || !isWanted(name))
                continue;
            const std::size_t open = at(name + 1) == "<" ? source::closingAngle(m_tokens, name + 1) + 1 : name + 1;
            const std::size_t close = at(open).isOneOf({"(", "{", "="}) ? endOfArguments(open) : m_tokens.size();
            if (close < m_tokens.size() && close >= begin)
                calls.push_back({name, source::splitAt(source::between(m_tokens, open, close), ",")});
        }
        return calls;
    }

    const Token &at(std::size_t index) const { return tokenAt(m_tokens, index); }

    // `d_a` in `d_a = (float *)f(...)`.
    std::string targetOf(const HostCall &call) const
    {
        std::size_t equals = call.name;
        while (equals > 0 && !at(equals).isOneOf({"=", ";", "{", "}", ","}))
            --equals;
        if (at(equals) != "=")
            return {};
        std::size_t first = equals - 1;
        while (at(first) == "]" || at(first - 1).isOneOf({".", "->", "["}))
            first -= at(first) == "]" ? 1 : 2;
        return first < equals ? pointerNamedBy(Tokens(m_tokens).subspan(first, equals - first)) : "";
    }

    // The definition of `function` that holds a token: its parameters, and its body from that token on.
    std::pair<std::vector<Tokens>, Tokens> enclosing(std::string_view function, std::size_t inside) const
    {
        for (std::size_t name = inside; name-- > 0;) {
            if (at(name) != function || at(name + 1) != "(")
                continue;
            const std::size_t close = source::closingBracket(m_tokens, name + 1);
            const std::size_t end = at(close + 1) == "{" ? source::closingBracket(m_tokens, close + 1) : 0;
            if (end > inside)
                return {source::splitTemplateList(source::between(m_tokens, name + 1, close)),
                        source::between(m_tokens, inside, end)};
        }
        return {};
    }

private:
    std::size_t firstOn(int line) const
    {
        const std::size_t offset = m_file.offsetOf(line, 1).value_or(m_file.text.size());
        return std::ranges::lower_bound(m_tokens, offset, {}, &Token::begin) - m_tokens.begin();
    }

    std::size_t endOfArguments(std::size_t open) const
    {
        return at(open) == "=" ? open : source::closingBracket(m_tokens, open);
    }

    source::SourceFile m_file;
    source::Preprocessed m_preprocessed; // only where the tokens are its
    std::vector<Token> m_tokens;
    mutable std::unique_ptr<HostFile> m_expanded;
};

bool isAllocator(std::string_view name)
{
    return name.starts_with("cudaMalloc") || name.starts_with("cuMemAlloc") || name == "cudaHostAlloc"
        || name == "cuMemHostAlloc" || name == "cudaHostRegister";
}

class HostNames {
public:
    // `question` tells apart the things that may be asked about one site.
    const std::string &remembered(const HostSite &site, std::string question, const std::function<std::string()> &ask)
    {
        const std::lock_guard lock(m_mutex);
        const auto [entry, isNew] = m_answers.try_emplace({&site, std::move(question)});
        if (isNew && !site.stack.empty())
            entry->second = ask();
        return entry->second;
    }

    std::string allocationName(const HostSite &site)
    {
        const HostFile &file = fileOf(site.stack[0]);
        const auto call = pick(site, 0, "", [&](std::size_t name) { return isAllocator(file.at(name).text); });
        if (!call || call->arguments.empty())
            return ownerAt(site, 0);
        return nameInCallers(site, 0, *call, pointerNamedBy(call->arguments[0]));
    }

    std::string hostArrayName(const HostSite &site)
    {
        const HostFile &file = fileOf(site.stack[0]);
        const std::vector<HostCall> targets = file.callsOn(site.location.line, [&](std::size_t name) {
            std::size_t next = name + 1;
            while (!file.at(next).text.empty() && !file.at(next).isOneOf({"malloc", "new", ",", ";"}))
                ++next;
            return file.at(name + 1) == "=" && file.at(next).isOneOf({"malloc", "new"});
        });
        return targets.size() == 1 ? std::string(file.at(targets[0].name).text) : "";
    }

    std::string argumentText(const HostSite &site, std::string_view function, std::size_t index)
    {
        const HostFile &file = fileOf(site.stack[0]);
        const auto call = pick(site, 0, function, [&](std::size_t name) { return file.at(name) == function; });
        return call && index < call->arguments.size() ? source::spelled(withoutCasts(call->arguments[index])) : "";
    }

    bool mentions(const HostSite &site, std::string_view word)
    {
        return fileOf(site.stack[0]).mentions(site.location.line, word);
    }

    bool dropsResult(const HostSite &site, std::string_view function)
    {
        const HostFile &written = fileOf(site.stack[0]);
        const auto callsIn = [&](const HostFile &file) {
            return file.callsOn(site.location.line, [&](std::size_t name) { return file.at(name) == function; });
        };
        const auto holdsForAll = [&](const HostFile &file, bool (HostFile::*test)(const HostCall &) const) {
            const std::vector<HostCall> calls = callsIn(file);
            return !calls.empty()
                && std::ranges::all_of(calls, [&](const HostCall &call) { return (file.*test)(call); });
        };
        const HostFile &file = callsIn(written).empty() ? written.expanded() : written;
        // A macro may read the variable, and so may a branch of an #if that we guess wrongly.
        return holdsForAll(file, &HostFile::isStatement)
            || (holdsForAll(file, &HostFile::isNeverRead) && holdsForAll(written.expanded(), &HostFile::isNeverRead));
    }

private:
    const HostFile &fileOf(const StackFrame &frame)
    {
        return m_files.try_emplace(frame.location.file, frame.location.file).first->second;
    }

    // Debug information has no columns for a .cu file. Of several calls on one line, the first to run is taken to be
    // the first that is written.
    std::optional<HostCall> pick(const HostSite &site, std::size_t depth, std::string_view kind,
                                 const std::function<bool(std::size_t name)> &isWanted)
    {
        const StackFrame &frame = site.stack[depth];
        const std::vector<HostCall> calls = fileOf(frame).callsOn(frame.location.line, isWanted);
        std::string context(kind);
        for (const StackFrame &each : site.stack)
            context += fmt::format(" {}:{}", each.location.file, each.location.line);
        std::vector<const HostSite *> &seen = m_sitesOnLine[fmt::format("{} {}", depth, context)];
        if (!std::ranges::contains(seen, &site))
            seen.push_back(&site);
        const std::size_t turn = std::ranges::find(seen, &site) - seen.begin();
        return calls.empty() ? std::nullopt : std::optional(calls[turn % calls.size()]);
    }

    // The object whose construction allocates: `d` in `device_vector<float> d(n)`.
    std::string ownerAt(const HostSite &site, std::size_t depth)
    {
        const HostFile &file = fileOf(site.stack[depth]);
        const auto declared = pick(site, depth, "owner", [&](std::size_t name) {
            if (file.at(name - 1).isOneOf({">", ">>"}))
                return true;
            // A later declarator of `device_vector<float> a(n), b(n)`.
            return file.at(name - 1) == "," && file.at(name - 2) == ")" && file.at(name + 1) == "("
                && isInDeclaration(file, name);
        });
        return declared ? std::string(file.at(declared->name).text) : "";
    }

    static bool isInDeclaration(const HostFile &file, std::size_t name)
    {
        int depth = 0;
        for (std::size_t index = name; index-- > 0 && !file.at(index).isOneOf({";", "{", "}"}) && depth >= 0;)
            depth += (file.at(index) == ")") - (file.at(index) == "(");
        return depth == 0;
    }

    // A helper's own name for the memory gives way to its caller's.
    std::string nameInCallers(const HostSite &site, std::size_t depth, const HostCall &inner, std::string name)
    {
        if (depth + 1 == site.stack.size())
            return name;
        const std::string_view helper = baseName(site.stack[depth].function);
        const auto [parameters, rest] = fileOf(site.stack[depth]).enclosing(helper, inner.name);
        const HostFile &caller = fileOf(site.stack[depth + 1]);
        const auto call = pick(site, depth + 1, helper, [&](std::size_t each) { return caller.at(each) == helper; });
        const auto parameter = std::ranges::find(parameters, name, source::declaredName);
        std::string better;
        if (!call) {
            const std::string owner = ownerAt(site, depth + 1);
            return owner.empty() ? name : owner;
        }
        if (const std::size_t index = parameter - parameters.begin();
            parameter != parameters.end() && index < call->arguments.size())
            better = pointerNamedBy(call->arguments[index]);
        else if (name.empty() || returns(rest, name))
            better = caller.targetOf(*call);
        return better.empty() ? name : nameInCallers(site, depth + 1, *call, std::move(better));
    }

    static bool returns(Tokens body, std::string_view name)
    {
        bool isReturning = false;
        return std::ranges::any_of(body, [&](const Token &token) {
            isReturning = token == "return" || (isReturning && token != ";");
            return isReturning && token == name;
        });
    }

    std::recursive_mutex m_mutex;
    std::map<std::pair<const HostSite *, std::string>, std::string> m_answers;
    std::map<std::string, HostFile> m_files;
    std::map<std::string, std::vector<const HostSite *>> m_sitesOnLine;
};

HostNames &hostNames()
{
    static HostNames *const only = new HostNames; // never destroyed, since the program's destructors may ask
    return *only;
}

} // namespace

std::string allocationNameAt(const HostSite &site)
{
    return hostNames().remembered(site, {}, [&] { return hostNames().allocationName(site); });
}

bool isMentionedAt(const HostSite &site, std::string_view word)
{
    const auto ask = [&] { return hostNames().mentions(site, word) ? "yes" : ""; };
    return !hostNames().remembered(site, fmt::format("mentions {}", word), ask).empty();
}

bool dropsResultAt(const HostSite &site, std::string_view function)
{
    const auto ask = [&] { return hostNames().dropsResult(site, function) ? "yes" : ""; };
    return !hostNames().remembered(site, fmt::format("drops {}", function), ask).empty();
}

std::string hostArrayNameAt(const HostSite &site)
{
    return hostNames().remembered(site, "host array", [&] { return hostNames().hostArrayName(site); });
}

std::string argumentTextAt(const HostSite &site, std::string_view function, std::size_t index)
{
    return hostNames().remembered(site, fmt::format("{}{}", index, function),
                                  [&] { return hostNames().argumentText(site, function, index); });
}

} // namespace kernelpad::program
