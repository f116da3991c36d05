#include "engine/analysis/memory/PointerSources.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace kernelpad::analysis {

using ptx::Argument;
using ptx::Statement;

bool makesFrameAddress(const Statement &statement)
{
    const std::vector<Argument> &arguments = statement.arguments;
    return statement.opcode == "add" && arguments.size() == 3 && arguments[2].kind == Argument::Kind::Integer
        && (arguments[1].name == "%SP" || arguments[1].name == "%SPL");
}

std::vector<std::string_view> pointersBehind(const Statement &statement)
{
    const std::vector<Argument> &arguments = statement.arguments;
    if (statement.opcode == "selp" && arguments.size() == 4)
        return {arguments[1].name, arguments[2].name};
    const bool passesFirst = statement.opcode == "mov" || statement.opcode == "cvta" || statement.opcode == "add"
        || statement.opcode == "sub";
    if (passesFirst && arguments.size() >= 2 && !makesFrameAddress(statement))
        return {arguments[1].name};
    return {};
}

std::string_view addressRegisterOf(const Statement &access)
{
    const auto address = std::ranges::find(access.arguments, Argument::Kind::Address, &Argument::kind);
    return address == access.arguments.end() ? std::string_view() : address->name;
}

void forEachPointerSized(const Statement &access, const std::function<void(std::uint64_t, const Argument &)> &visit)
{
    if ((access.opcode != "ld" && access.opcode != "st") || access.arguments.size() < 2 || access.modifiers.empty()
        || (access.modifiers.back() != "u64" && access.modifiers.back() != "b64"))
        return;
    const Argument &value = access.arguments[access.opcode == "st" ? 1 : 0];
    if (value.elements.empty())
        visit(0, value);
    for (std::size_t index = 0; index < value.elements.size(); ++index)
        visit(8 * index, value.elements[index]);
}

PointerSources::PointerSources(const ptx::Function &function)
    : m_function(function)
{
    for (const Statement &statement : function.statements) {
        if (statement.arguments.empty() || statement.opcode == "call")
            continue;
        const Argument &destination = statement.arguments.front();
        if (destination.kind == Argument::Kind::Name)
            m_definitions[destination.name].push_back(&statement);
        for (const Argument &element : destination.elements)
            m_definitions[element.name].push_back(&statement);
    }
}

std::span<const Statement *const> PointerSources::definitionsOf(std::string_view name) const
{
    const auto found = m_definitions.find(name);
    return found == m_definitions.end() ? std::span<const Statement *const>() : found->second;
}

std::pair<const Statement *, std::string_view> PointerSources::argumentOf(const Statement &call, std::uint64_t index,
                                                                          std::uint64_t offset) const
{
    // The arguments are the last list: before them comes the result, and after them a prototype.
    const auto backwards = std::views::reverse(call.arguments);
    const auto list = std::ranges::find(backwards, Argument::Kind::List, &Argument::kind);
    if (list == backwards.end() || index >= list->elements.size())
        return {};
    std::pair<const Statement *, std::string_view> found;
    for (const Statement &store : std::views::reverse(std::span(m_function.statements.data(), &call))) {
        if (store.opcode == "call" || found.first)
            break;
        forEachPointerSized(store, [&](std::uint64_t within, const Argument &value) {
            if (store.arguments[0].name == list->elements[index].name && store.arguments[0].bits + within == offset)
                found = {&store, value.name};
        });
    }
    return found;
}

PointerSource PointerSources::madeBy(End end) const
{
    const Statement &statement = *end.statement;
    if (makesFrameAddress(statement))
        return {PointerSource::Kind::Frame, statement.arguments[2].bits};
    PointerSource source;
    forEachPointerSized(statement, [&](std::uint64_t offset, const Argument &value) {
        if (value.name != end.name)
            return;
        const Argument &address = statement.arguments[1];
        const auto &parameters = m_function.parameters;
        if (const auto parameter = std::ranges::find(parameters, address.name, &ptx::Variable::name);
            parameter != parameters.end()) {
            source = {PointerSource::Kind::Parameter, static_cast<std::uint64_t>(parameter - parameters.begin()),
                      address.bits + offset};
            return;
        }
        const Statement *maker = &statement;
        const bool isReturned = std::ranges::contains(statement.modifiers, "param");
        while (isReturned && maker != m_function.statements.data() && maker->opcode != "call")
            --maker;
        source = {PointerSource::Kind::Result, static_cast<std::uint64_t>(maker - m_function.statements.data()),
                  (isReturned ? address.bits : 0) + offset};
    });
    return source;
}

PointerSources::Ends PointerSources::endsOf(std::string_view pointer,
                                            const std::function<bool(const Statement &)> &isEnd) const
{
    Ends ends;
    std::set seen{pointer};
    for (std::vector<End> open{{nullptr, pointer}}; !open.empty();) {
        const auto [reader, name] = open.back();
        open.pop_back();
        const auto definitions = m_definitions.find(name);
        if (definitions == m_definitions.end())
            return {};
        ends.mayBeFromEarlierTurn |= reader && definitions->second.front() > reader;
        for (const Statement *statement : definitions->second) {
            const auto behind = isEnd(*statement) ? std::vector<std::string_view>() : pointersBehind(*statement);
            for (const std::string_view earlier : behind)
                if (seen.insert(earlier).second)
                    open.push_back({statement, earlier});
            if (behind.empty())
                ends.all.push_back({statement, name});
        }
    }
    return ends;
}

PointerSource PointerSources::of(std::string_view pointer) const
{
    const Ends ends = endsOf(pointer, [](const Statement &) { return false; });
    const PointerSource first = ends.all.empty() ? PointerSource() : madeBy(ends.all.front());
    const bool isOne = std::ranges::all_of(ends.all, [&](End end) { return madeBy(end) == first; });
    if (!isOne && std::ranges::all_of(ends.all, [](End end) { return makesFrameAddress(*end.statement); }))
        return {PointerSource::Kind::Choice};
    return isOne && !(first.kind == PointerSource::Kind::Result && ends.mayBeFromEarlierTurn) ? first : PointerSource();
}

std::vector<const Statement *> PointerSources::behindKeptPointers() const
{
    std::vector<std::string_view> open;
    for (const Statement &statement : m_function.statements)
        if (statement.opcode == "st")
            forEachPointerSized(statement, [&](std::uint64_t, const Argument &value) { open.push_back(value.name); });
    for (const auto &[name, definitions] : m_definitions)
        if (definitions.size() > 1)
            open.push_back(name);
    std::vector<const Statement *> found;
    for (std::set<std::string_view> seen; !open.empty();) {
        const std::string_view name = open.back();
        open.pop_back();
        if (!seen.insert(name).second)
            continue;
        for (const Statement *statement : definitionsOf(name)) {
            found.push_back(statement);
            std::ranges::copy(pointersBehind(*statement), std::back_inserter(open));
        }
    }
    return found;
}

const Statement *PointerSources::startOf(std::string_view pointer,
                                         const std::function<bool(const Statement &)> &isStart) const
{
    const Ends ends = endsOf(pointer, isStart);
    return ends.all.size() == 1 && !ends.mayBeFromEarlierTurn && isStart(*ends.all.front().statement)
        ? ends.all.front().statement
        : nullptr;
}

} // namespace kernelpad::analysis
