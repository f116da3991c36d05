#include "engine/analysis/memory/RestrictPromises.h"

#include <algorithm>

namespace kernelpad::analysis {
namespace {

bool isPointerVariable(const debug::LocalVariable *variable)
{
    return variable->type.kind == TypeKind::Pointer;
}

} // namespace

std::vector<PointerParameter> restrictParametersOf(SourceTokens &source, const debug::DebugInfo &debugInfo,
                                                   const ptx::Function &function)
{
    const debug::Function *described = debugInfo.findFunction(function.name);
    if (!described)
        return {};
    const bool areAllRestrict =
        function.isKernel && std::ranges::contains(source.capture().program->flags, "--restrict");
    std::vector<const debug::LocalVariable *> declared;
    for (const debug::LocalVariable &variable : described->variables)
        if (variable.isParameter && variable.inlinedFunction.empty())
            declared.push_back(&variable);
    if (declared.size() > function.parameters.size() || std::ranges::count_if(declared, isPointerVariable) < 2)
        return {};
    // A struct is returned through a pointer that comes first.
    std::vector<PointerParameter> parameters(function.parameters.size() - declared.size());
    for (const debug::LocalVariable *each : declared)
        parameters.emplace_back(
            each->name,
            isPointerVariable(each)
                && (areAllRestrict || source.isRestrictParameter(described->declaration, each->name)));
    if (std::ranges::none_of(parameters, &PointerParameter::isRestrict))
        parameters.clear();
    return parameters;
}

std::vector<InlinedPromise> inlinedPromisesIn(SourceTokens &source, const debug::DebugInfo &debugInfo,
                                              const ptx::Function &function)
{
    const debug::Function *described = debugInfo.findFunction(function.name);
    std::map<std::tuple<std::uint32_t, std::string_view, bool>, std::vector<const debug::LocalVariable *>> calls;
    for (const debug::LocalVariable &variable :
         described ? described->variables : std::span<const debug::LocalVariable>())
        if ((!variable.isParameter || !variable.inlinedFunction.empty()) && isPointerVariable(&variable)
            && !variable.assignments.empty())
            calls[{variable.scope.begin, variable.inlinedFunction, variable.isParameter}].push_back(&variable);

    std::vector<InlinedPromise> promises;
    std::optional<PointerSources> sources;
    for (const auto &[call, parameters] : calls) {
        const auto isRestrict = [&](const debug::LocalVariable *each) {
            return source.isRestrictParameter(each->declaration, each->name);
        };
        if (parameters.size() < 2 || std::ranges::none_of(parameters, isRestrict))
            continue;
        if (!sources)
            sources.emplace(function);
        InlinedPromise promise{.function = std::get<1>(call), .code = parameters.front()->scope};
        for (const debug::LocalVariable *each : parameters) {
            const debug::Assignment first = std::ranges::min(each->assignments, {}, &debug::Assignment::ptxLine);
            const auto definitions = sources->definitionsOf(first.registerName);
            const ptx::Statement *definition = definitions.size() == 1 ? definitions.front() : nullptr;
            const auto isEarlier = [&](const ptx::Statement &statement) {
                return std::ranges::contains(promise.pointers, &statement, &PointerParameter::definition);
            };
            // A variable may be made from another, and an argument is always copied.
            const bool isOwn = definition
                && (each->isParameter ? definition->opcode == "mov"
                                      : isRestrict(each) && definition->arguments[0].elements.empty()
                            && !sources->startOf(first.registerName, isEarlier));
            if (!isOwn || isEarlier(*definition))
                continue;
            promise.pointers.push_back({each->name, isRestrict(each), definition});
            promise.entry = promise.entry ? std::max(promise.entry, definition) : definition;
        }
        if (promise.pointers.size() >= 2)
            promises.push_back(std::move(promise));
    }
    return promises;
}

} // namespace kernelpad::analysis
