#include "engine/analysis/values/PrintfArguments.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::analysis {
namespace {

// Empty unless it is a literal.
std::string_view formatOf(const ptx::Module &module, const ptx::Statement &call, const PointerSources &pointers)
{
    const auto symbolOf = [](const ptx::Statement &each) { return each.arguments.back().name; };
    const ptx::Statement *start = pointers.startOf(pointers.argumentOf(call, 0).second, [&](const auto &each) {
        return each.opcode == "mov" && symbolOf(each).contains("$str");
    });
    const auto literal =
        start ? std::ranges::find(module.variables, symbolOf(*start), &ptx::Variable::name) : module.variables.end();
    if (literal == module.variables.end())
        return {};
    return {reinterpret_cast<const char *>(literal->initial.data()), literal->initial.size()};
}

// For each value that a format takes.
std::vector<bool> whichAreWholeStrings(std::string_view format)
{
    std::vector<bool> areStrings;
    for (std::size_t at = format.find('%'); at < format.size(); at = format.find('%', at + 1)) {
        const std::size_t end = format.find_first_not_of("-+ #0123456789.*hljztL", at + 1);
        if (end == std::string_view::npos)
            break;
        const std::string_view options = format.substr(at, end - at);
        areStrings.insert(areStrings.end(), std::ranges::count(options, '*'), false);
        if (format[end] != '%')
            areStrings.push_back(format[end] == 's' && !options.contains('.'));
        at = end;
    }
    return areStrings;
}

} // namespace

bool callsPrintf(const ptx::Statement &statement)
{
    return statement.opcode == "call" && std::ranges::contains(statement.arguments, "vprintf", &ptx::Argument::name);
}

// They are stored side by side in the frame, just before the call.
std::vector<const ptx::Statement *> printfArgumentsOf(const ptx::Function &function, const ptx::Statement &call,
                                                      const PointerSources &pointers)
{
    std::vector<const ptx::Statement *> stores;
    const PointerSource buffer = pointers.of(pointers.argumentOf(call, 1).second);
    if (buffer.kind != PointerSource::Kind::Frame)
        return stores;
    for (const ptx::Statement &store : std::span(function.statements.data(), &call) | std::views::reverse) {
        if (store.opcode == "call" || store.opcode == "bra")
            break;
        if (store.opcode != "st" || store.arguments[0].name != "%SP" || store.arguments[0].bits < buffer.place)
            continue;
        stores.push_back(&store);
        if (store.arguments[0].bits == buffer.place)
            break;
    }
    std::ranges::sort(stores, {}, [](const ptx::Statement *store) { return store->arguments[0].bits; });
    return stores;
}

std::vector<const ptx::Statement *> printedLocalStringsIn(const ptx::Module &module, const ptx::Function &function)
{
    std::vector<const ptx::Statement *> found;
    if (std::ranges::none_of(function.statements, callsPrintf))
        return found;
    const PointerSources pointers(function);
    for (const ptx::Statement &call : function.statements | std::views::filter(callsPrintf)) {
        const std::vector<const ptx::Statement *> stores = printfArgumentsOf(function, call, pointers);
        const std::vector<bool> areStrings = whichAreWholeStrings(formatOf(module, call, pointers));
        for (std::size_t index = 0; stores.size() == areStrings.size() && index < stores.size(); ++index) {
            const PointerSource::Kind source = pointers.of(stores[index]->arguments[1].name).kind;
            if (areStrings[index] && (source == PointerSource::Kind::Frame || source == PointerSource::Kind::Choice))
                found.push_back(stores[index]);
        }
    }
    return found;
}

} // namespace kernelpad::analysis
