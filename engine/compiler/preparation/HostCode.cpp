#include "engine/compiler/preparation/HostCode.h"

#include "engine/compiler/preparation/StandIns.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <utility>

namespace kernelpad::source {
namespace {

bool isLibraryNamespace(const Token &token)
{
    return token.isOneOf({"std", "thrust", "torch", "at", "c10", "cv", "boost", "py", "pybind11", "Eigen", "chrono"});
}

using NameSet = std::set<std::string, std::less<>>;

bool usesHostLibraryExcept(Tokens tokens, const NameSet &ownNames)
{
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        const Token &token = tokens[index];
        const Token &next = tokenAt(tokens, index + 1);
        if (isLibraryNamespace(token) && next == "::" && tokenAt(tokens, index - 2) != "cuda") {
            const std::string name = fmt::format("{}::{}", token.text, tokenAt(tokens, index + 2).text);
            if (!hasStandIn(name) && !ownNames.contains(name))
                return true;
        } else if ((token.isOneOf({"vector", "map"}) && next == "<") || (token == "string" && next.isIdentifier())
                   || token.isOneOf({"FILE", "ostream", "cudaEvent_t", "cublasHandle_t"})) {
            if (!ownNames.contains(token.text))
                return true;
        }
    }
    return false;
}

bool usesHostLibrary(Tokens tokens)
{
    return usesHostLibraryExcept(tokens, {});
}

bool isConstant(const Declaration &variable)
{
    const auto last =
        std::ranges::find_last_if(variable.head, [](const Token &token) { return token.isOneOf({"const", "*"}); });
    return containsToken(variable.head, {"constexpr"}) || (!last.empty() && last.front() == "const");
}

bool isConstexprFunction(const Declaration &function)
{
    return containsToken(function.head, {"constexpr", "consteval"}) && !containsToken(function.head, {"__host__"});
}

// A trait's `template <class U> static char test(...)`, which only sizeof and decltype ever see.
bool isOverloadProbe(const Declaration &function)
{
    return function.isTemplate && !function.hasBody && containsToken(function.head, {"static"})
        && !containsToken(function.head, {"__host__"});
}

// The size under libstdc++ of a data member of a host type, or 0 if it is not known.
int sizeOfHostMember(const Declaration &member, const NameSet &ownTypes)
{
    const Tokens head = member.head;
    std::size_t index = tokenAt(head, 0).isOneOf({"const", "mutable"});
    const bool isOwn = ownTypes.contains(tokenAt(head, index).text);
    index += tokenAt(head, index) == "std" ? 2 : 0;
    const Token &type = tokenAt(head, index++);
    const Token &element = tokenAt(head, index + 1);
    if (tokenAt(head, index) == "<")
        index = closingAngle(head, index) + 1;
    if (member.names.size() != 1 || head.empty() || head.back() != member.name() || index >= head.size())
        return 0;
    if (tokenAt(head, head.size() - 2).isOneOf({"*", "&"}))
        return 8;
    if (isOwn || index + 1 != head.size())
        return 0;
    if (type == "vector")
        return element == "bool" ? 40 : 24;
    return type.isOneOf({"string", "function"}) ? 32
        : type.isOneOf({"map", "set"})          ? 48
        : type == "shared_ptr"                  ? 16
                                                : 0;
}

class HostCodeFinder {
public:
    explicit HostCodeFinder(const Outline &outline)
        : m_outline(outline)
    {
        for (const Declaration &declaration : outline.declarations) {
            survey(declaration);
            noteOwnTypes(declaration);
        }
    }

    HostCode find(const std::set<std::string> &wanted)
    {
        for (const Declaration &declaration : m_outline.declarations)
            if (isHost(declaration))
                m_result.isWholeProgram |= declaration.name() == "main" || usesHostLibrary(declaration.tokens)
                    || containsToken(declaration.tokens, {"<<<", "cudaMalloc"});
            else
                for (const std::string &name : declaration.names)
                    m_byName.emplace(name, &declaration);
        for (const Declaration &declaration : m_outline.declarations)
            if (!isHost(declaration) && isRoot(declaration))
                keep(declaration);
        for (const std::string &name : wanted)
            keepNamed(name);
        while (!m_pending.empty()) {
            const Declaration *declaration = m_pending.back();
            m_pending.pop_back();
            std::set<std::string_view> parameters;
            for (const Tokens parameter : splitTemplateList(declaration->parameters))
                if (!parameter.empty() && !declaredName(parameter.first(parameter.size() - 1)).empty())
                    parameters.insert(declaredName(parameter));
            for (const Tokens part : deviceParts(*declaration))
                for (const Token &token : part)
                    if (!parameters.contains(token.text))
                        keepNamed(token.text);
        }
        for (const Declaration &declaration : m_outline.declarations) {
            if (m_kept.contains(&declaration))
                adapt(declaration);
            else
                m_result.setAside.push_back(&declaration);
        }
        return std::move(m_result);
    }

private:
    void survey(const Declaration &declaration)
    {
        for (const Declaration &member : declaration.members)
            if (member.isOnDevice())
                m_deviceMembers.insert(member.name());
        for (std::size_t index = 1; index < declaration.body.size(); ++index)
            if (declaration.body[index] == "<<<")
                m_launched.insert(declaration.body[index - 1].text);
        if (declaration.isKernel())
            m_kernels.insert(declaration.name());
    }

    // A source may have a vector or a string of its own. An alias of the library's is none.
    void noteOwnTypes(const Declaration &declaration)
    {
        const bool isAlias = declaration.kind == Declaration::Kind::Alias;
        if (declaration.kind == Declaration::Kind::Type
            || (isAlias && std::ranges::none_of(declaration.tokens, isLibraryNamespace)))
            for (const std::string &name : declaration.names)
                m_ownTypes.insert({name, declaration.scope + name});
        for (const TemplateParameter &parameter : declaration.templateParameters)
            m_ownTypes.insert(parameter.name);
        for (const Declaration &member : declaration.members)
            noteOwnTypes(member);
    }

    bool isHostField(const Declaration &member) const
    {
        // A field's own name, as in `float *ostream`, says nothing of its type.
        const bool endsWithLibraryName = tokenAt(member.head, member.head.size() - 1).isOneOf({"FILE", "ostream"});
        return member.kind == Declaration::Kind::Variable
            && usesHostLibraryExcept(member.head.first(member.head.size() - endsWithLibraryName), m_ownTypes);
    }

    // Device code whose annotation is missing or misspelt. Hiding it would hide the mistake.
    bool isMeantForDevice(const Declaration &function) const
    {
        const Tokens body = function.body;
        if (containsToken(body, {"__global__"}))
            return true;
        if (function.name() == "main" || containsToken(body, {"<<<", "__device__"}))
            return false;
        return containsToken(body, {"threadIdx", "__syncthreads", "__shared__"})
            || containsToken(function.head, {"_global_", "__global", "_device_", "__device"})
            || (m_launched.contains(function.name()) && !m_kernels.contains(function.name()));
    }

    bool isHostFunction(const Declaration &function) const
    {
        const bool definesDeviceMember = function.nameToken != function.tokens.data() && function.nameToken[-1] == "::"
            && m_deviceMembers.contains(function.name());
        const bool isImplicit = !function.hasBody && containsToken(function.tokens, {"default", "delete"})
            && !containsToken(function.head, {"__host__"}) && !usesHostLibrary(function.tokens);
        const bool isUsableAnywhere = isConstexprFunction(function) && !usesHostLibrary(function.tokens);
        return !function.isOnDevice() && !definesDeviceMember && !isImplicit && !isUsableAnywhere
            && !isMeantForDevice(function);
    }

    bool namesDeviceNamespace(const Declaration &directive) const
    {
        const Token &first = tokenAt(directive.head, tokenAt(directive.head, 2) == "::" ? 3 : 2);
        return !isLibraryNamespace(first) || directive.head.back() == "std";
    }

    // What can never be compiled for the device, whoever names it.
    bool isHost(const Declaration &declaration) const
    {
        switch (declaration.kind) {
        case Declaration::Kind::Function: return isHostFunction(declaration);
        case Declaration::Kind::Variable:
            return !declaration.isOnDevice() && !isMistyped(declaration)
                && (!isConstant(declaration) || usesHostLibrary(declaration.tokens));
        case Declaration::Kind::UsingNamespace: return !namesDeviceNamespace(declaration);
        case Declaration::Kind::Type: return false;
        default: return usesHostLibrary(declaration.tokens);
        }
    }

    // Half-typed text, or statements left outside a kernel by a stray brace.
    static bool isMistyped(const Declaration &variable)
    {
        return variable.names.empty() || variable.tokens.back() != ";"
            || (variable.head.size() < 2 || tokenAt(variable.head, 1) == "[");
    }

    bool isRoot(const Declaration &declaration) const
    {
        const bool isFunction = declaration.kind == Declaration::Kind::Function;
        if (declaration.isKernel() || (isFunction && !declaration.isOnDevice() && isMeantForDevice(declaration)))
            return true;
        if (std::ranges::any_of(deviceParts(declaration), usesHostLibrary))
            return false;
        if (!m_result.isWholeProgram)
            return true;
        if (declaration.kind == Declaration::Kind::UsingNamespace) {
            const Token &name = declaration.head.back();
            return name.isOneOf({"std", "nvcuda", "wmma", "cooperative_groups", "cg", "cub", "cuda"})
                || std::ranges::contains(m_outline.namespaces, name.text);
        }
        return declaration.isOnDevice() || std::ranges::any_of(declaration.members, &Declaration::isOnDevice)
            || declaration.tokens[0] == "static_assert";
    }

    bool isHostMember(const Declaration &member) const
    {
        return member.kind == Declaration::Kind::Function && isHostFunction(member) && !isOverloadProbe(member);
    }

    // All of a declaration but its host member functions.
    std::vector<Tokens> deviceParts(const Declaration &declaration) const
    {
        if (declaration.members.empty())
            return {declaration.tokens};
        std::vector<Tokens> parts{{declaration.tokens.data(), declaration.body.data()}};
        for (const Declaration &member : declaration.members)
            if (!isHostMember(member))
                std::ranges::copy(deviceParts(member), std::back_inserter(parts));
        return parts;
    }

    void keep(const Declaration &declaration)
    {
        if (m_kept.insert(&declaration).second)
            m_pending.push_back(&declaration);
    }

    void keepNamed(std::string_view name)
    {
        const auto [first, last] = m_byName.equal_range(name);
        for (auto found = first; found != last; ++found)
            keep(*found->second);
        m_byName.erase(first, last);
    }

    void adapt(const Declaration &declaration)
    {
        if (declaration.kind == Declaration::Kind::Function && !declaration.isOnDevice()
            && isConstexprFunction(declaration))
            if (const auto keyword = std::ranges::find(declaration.head, "constexpr", &Token::text);
                keyword != declaration.head.end())
                m_result.constexprKeywords.push_back(&*keyword);
        // What alloca() takes is given back when a function returns, which an inlined one never does.
        if (declaration.kind == Declaration::Kind::Function
            && containsToken(declaration.body, {"alloca", "__builtin_alloca"})
            && !containsToken(declaration.head, {"__forceinline__", "__noinline__"}))
            if (const auto keyword = std::ranges::find(declaration.head, "__device__", &Token::text);
                keyword != declaration.head.end())
                m_result.respelled.emplace_back(&*keyword, "__device__ __noinline__");
        bool hasVirtual = false;
        for (const Declaration &member : declaration.members) {
            if (isHostMember(member))
                setFunctionAside(member, declaration, hasVirtual);
            else if (isHostField(member))
                setFieldAside(member);
            else if (member.kind == Declaration::Kind::Function && isHostFunction(member))
                m_result.respelled.emplace_back(&member.head[0], fmt::format("__device__ {}", member.head[0].text));
            else
                adapt(member);
        }
    }

    void setFunctionAside(const Declaration &member, const Declaration &type, bool &hasVirtual)
    {
        m_result.setAside.push_back(&member);
        const bool isDefaultConstructor =
            member.name() == type.name() && member.parameters.empty() && !containsToken(member.head, {"~"});
        if (isDefaultConstructor && (!member.body.empty() || containsToken(member.tokens, {":"})))
            m_result.respelled.emplace_back(&member.tokens[0], fmt::format("{}()=delete;", member.name()));
        else if (containsToken(member.head, {"virtual"}) && !std::exchange(hasVirtual, true))
            m_result.respelled.emplace_back(&member.tokens[0], "__device__ virtual void __kp_virtual(){}");
    }

    void setFieldAside(const Declaration &member)
    {
        const bool isStatic = containsToken(member.head, {"static"});
        const int size = isStatic ? 0 : sizeOfHostMember(member, m_ownTypes);
        if (isStatic || size > 0)
            m_result.setAside.push_back(&member);
        if (size > 0)
            m_result.respelled.emplace_back(&member.tokens[0],
                                            fmt::format("struct{{long host_only[{}];}}{};", size / 8, member.name()));
    }

    const Outline &m_outline;
    std::set<std::string_view> m_deviceMembers;
    std::set<std::string_view> m_launched;
    std::set<std::string_view> m_kernels;
    NameSet m_ownTypes; // each with and without its scope
    std::multimap<std::string_view, const Declaration *> m_byName; // of those not yet kept
    std::set<const Declaration *> m_kept;
    std::vector<const Declaration *> m_pending;
    HostCode m_result;
};

} // namespace

HostCode findHostCode(const Outline &outline, const std::set<std::string> &wanted)
{
    return HostCodeFinder(outline).find(wanted);
}

} // namespace kernelpad::source
