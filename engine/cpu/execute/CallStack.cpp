// The calls that led to a statement, in the user's files and in CUB and Thrust.

#include "engine/base/Text.h"
#include "engine/cpu/Observer.h"
#include "engine/cpu/execute/Frames.h"
#include "engine/cpu/execute/Grid.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace kernelpad::cpu {
namespace {

constexpr std::size_t mostFrames = 64;

// "ns::sum<float>" for the symbol of "float ns::sum<float>(const float *, int)".
std::string functionNameOf(std::string_view symbol)
{
    const std::string signature = sourceNameOf(symbol);
    std::size_t begin = 0;
    std::size_t end = signature.size();
    int parentheses = 0;
    int angles = 0;
    bool isOperator = false; // after which spaces and angle brackets are part of the name
    for (std::size_t at = 0; at < signature.size(); ++at) {
        const char character = signature[at];
        if (character == '(' && parentheses == 0)
            end = at;
        parentheses += (character == '(') - (character == ')');
        angles += (character == '<') - (character == '>');
        if (parentheses != 0 || angles != 0 || isOperator)
            continue;
        isOperator = signature.compare(at, 8, "operator") == 0;
        if (character == ' ' && signature.find('(', at) != std::string::npos)
            begin = at + 1;
    }
    const std::string name = signature.substr(begin, end - begin);
    // The compiler puts a static function into a namespace of its own making.
    return name.starts_with("_INTERNAL_") && name.contains("::") ? name.substr(name.find("::") + 2) : name;
}

// "cub::BlockReduce::Sum", without the template arguments and the namespaces that hold the library's version.
std::string shortNameOf(std::string_view function)
{
    std::string plain;
    int angles = 0;
    for (const char character : function.substr(0, function.find("operator"))) {
        angles += character == '<';
        if (angles == 0)
            plain += character;
        angles -= character == '>';
    }
    std::string name;
    for (const std::string_view scope : split(plain, ':'))
        if (!scope.empty() && !scope.starts_with("CUB_") && !scope.starts_with("THRUST_") && !scope.starts_with("_V_"))
            name.append(name.empty() ? "" : "::").append(scope);
    return function.contains("operator") ? name + (name.empty() ? "operator" : "::operator") : name;
}

// Wrappers such as atomicAdd() are left out: they would hide the user's line under one that tells nothing.
void addFrame(CallStack &stack, std::string_view function, SourceLocation location, const ptx::Module &module,
              const KernelCode &code)
{
    if (location.line == 0)
        return;
    for (const auto &[number, file] : code.userFiles) {
        if (module.files.at(number) == location.file) {
            location.file = file;
            constexpr std::size_t longestName = 100; // CuTe's run to pages
            stack.push_back(
                {function.size() > longestName ? shortNameOf(function) : std::string(function), std::move(location)});
            return;
        }
    }
    if (location.file.contains("/cub/") || location.file.contains("/thrust/"))
        stack.push_back({shortNameOf(function), std::move(location), true});
}

SourceLocation locationOfPlace(const ptx::Place &place, const ptx::Module &module)
{
    const auto file = module.files.find(place.file);
    return file == module.files.end()
        ? SourceLocation()
        : SourceLocation{file->second, static_cast<int>(place.line), static_cast<int>(place.column)};
}

// A statement with no line of the user's, in a function that has some, has the line before.
std::uint32_t innermostPlaceOf(const Site &site, const KernelCode &code)
{
    const std::uint32_t written = site.statement->place;
    return written != ptx::none && code.userPlaces[written] == site.place ? written : site.place;
}

// An optimised build tells of inlining in its .loc directives.
void addOptimisedFrames(CallStack &stack, const Site &site, const ptx::Module &module, const KernelCode &code)
{
    for (std::uint32_t at = innermostPlaceOf(site, code); at != ptx::none; at = module.places[at].inlinedAt) {
        const ptx::Place &place = module.places[at];
        addFrame(stack, functionNameOf(place.inlinedAt != ptx::none ? place.inlinedFunction : site.function->name),
                 locationOfPlace(place, module), module, code);
    }
}

// A -G build tells of it only in its DWARF.
void addDebugFrames(CallStack &stack, const Site &site, const ptx::Module &module, const KernelCode &code)
{
    std::call_once(code.debugInfoRead,
                   [&] { code.debugInfo = debug::readDebugInfo(module.text).value_or(debug::DebugInfo{}); });
    const std::uint32_t place = site.isLibrary ? site.statement->place : site.place;
    SourceLocation location = place == ptx::none ? SourceLocation() : locationOfPlace(module.places[place], module);
    if (const debug::Function *function = code.debugInfo.findFunction(site.function->name)) {
        for (const debug::InlinedCall &inlined : std::views::reverse(function->inlinedCalls))
            if (inlined.code.contains(site.statement->ptxLine))
                addFrame(stack, inlined.function, std::exchange(location, inlined.call), module, code);
    }
    addFrame(stack, functionNameOf(site.function->name), std::move(location), module, code);
}

// Null unless exactly one statement names the function, and calls it.
const Site *onlyCallOf(const ptx::Function &function, std::span<const Site> sites)
{
    const auto namesIt = [&](const Site &site) {
        return std::ranges::contains(site.statement->arguments, function.name, &ptx::Argument::name);
    };
    const auto first = std::ranges::find_if(sites, namesIt);
    const bool isOnlyCall = std::ranges::count_if(sites, namesIt) == 1 && first->statement->opcode == "call";
    return isOnlyCall ? &*first : nullptr;
}

void addFrames(CallStack &stack, const Site &site, const Grid &grid)
{
    if (site.place == ptx::none && site.line != 0) // a line of the PTX
        stack.push_back({functionNameOf(site.function->name), site.location()});
    else
        (grid.module().isDebug ? addDebugFrames : addOptimisedFrames)(stack, site, grid.module(), grid.code());
    stack.resize(std::min(stack.size(), mostFrames));
}

} // namespace

CallStack Grid::callStack(const Site &innermost, const Frame *frame) const
{
    CallStack stack;
    for (const Site *site = &innermost; site && stack.size() < mostFrames;) {
        addFrames(stack, *site, *this);
        if (!frame)
            site = site->function->isKernel ? nullptr : onlyCallOf(*site->function, code().sites);
        else
            site = callOf(code(), *site, frame);
    }
    return stack;
}

CallStack LaunchView::callStack(std::span<const Site *const> path) const
{
    CallStack stack;
    for (const Site *site : path)
        addFrames(stack, *site, m_grid);
    return stack;
}

} // namespace kernelpad::cpu
