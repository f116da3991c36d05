#include "engine/proposal/reading/Walker.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <utility>

namespace kernelpad::proposal {
namespace {

bool changesVariable(const Expression &expression)
{
    const std::string_view sign = expression.text;
    const bool assigns = expression.kind == Expression::Kind::Binary && sign.ends_with('=') && sign != "=="
        && sign != "!=" && sign != "<=" && sign != ">=";
    const bool counts = expression.kind == Expression::Kind::Unary && (sign == "++" || sign == "--");
    return (assigns || counts) && expression.operands[0].kind == Expression::Kind::Name;
}

void collectChanges(const Expression &expression, std::vector<const Expression *> &changes)
{
    if (changesVariable(expression))
        changes.push_back(&expression);
    for (const Expression &operand : expression.operands)
        collectChanges(operand, changes);
}

void collectChanges(const Statement &statement, std::vector<const Expression *> &changes)
{
    for (const Expression &expression : statement.expressions)
        collectChanges(expression, changes);
    for (const Statement &child : statement.children)
        collectChanges(child, changes);
}

// The operator and the amount of `x += 2`, `x++` or `x = x + 2`; no amount means 1.
std::pair<std::string_view, const Expression *> stepOf(const Expression &change)
{
    if (change.kind == Expression::Kind::Unary)
        return {change.text.substr(1), nullptr};
    const Expression &value = change.operands[1];
    if (change.text == "=" && value.kind == Expression::Kind::Binary
        && value.operands[0].is(Expression::Kind::Name, change.operands[0].text))
        return {value.text, &value.operands[1]};
    return {change.text.substr(0, change.text.size() - 1), &value};
}

bool mayReadMemory(const Expression &expression)
{
    using enum Expression::Kind;
    return expression.kind == Index || expression.kind == Call || expression.kind == Unknown
        || expression.is(Unary, "*") || std::ranges::any_of(expression.operands, mayReadMemory);
}

Symbolic asDimensions(const Symbolic &value)
{
    const Symbolic one = Symbolic::number({1});
    return value.kind == Symbolic::Kind::Record ? value : Symbolic::triple(value, one, one);
}

} // namespace

Walker::Walker(const SourceIndex &index, Side side)
    : m_index(index)
    , m_side(side)
{
    for (Symbol symbol = 0; symbol <= blockSymbol(2); ++symbol)
        m_ranges.add(0, unbounded);
    m_globals["warpSize"] = Symbolic::number({32});
    m_globals["true"] = Symbolic::number({1});
    m_globals["false"] = Symbolic::number({0});
}

void Walker::setLaunch(const std::array<double, 3> &grid, const std::array<double, 3> &block)
{
    for (int axis = 0; axis < 3; ++axis) {
        const std::string name(1, static_cast<char>('x' + axis));
        m_ranges.setHigh(threadSymbol(axis), block[axis] - 1);
        m_ranges.setHigh(blockSymbol(axis), grid[axis] - 1);
        m_globals["threadIdx"].memberToSet(name) = Symbolic::number({0, {{threadSymbol(axis)}}});
        m_globals["blockIdx"].memberToSet(name) = Symbolic::number({0, {{blockSymbol(axis)}}});
        m_globals["blockDim"].memberToSet(name) = Symbolic::number({block[axis]});
        m_globals["gridDim"].memberToSet(name) = Symbolic::number({grid[axis]});
    }
}

Symbolic Walker::addRegion(Region region, std::vector<double> extents)
{
    Symbolic pointer{.kind = Symbolic::Kind::Pointer,
                     .region = m_found.regions.size(),
                     .elementBytes = region.elementBytes,
                     .extents = std::move(extents)};
    m_found.regions.push_back(std::move(region));
    return pointer;
}

std::vector<std::string> Walker::templateArgumentsOf(Tokens list)
{
    std::vector<std::string> arguments;
    for (const Tokens argument : source::splitTemplateList(list)) {
        const std::optional<Type> type = typeOf(argument);
        const std::optional<double> value =
            type ? std::nullopt : evaluate(source::parseExpression(argument)).constant();
        arguments.push_back(type ? type->name : value ? fmt::format("{:.0f}", *value) : "");
    }
    return arguments;
}

Symbolic Walker::call(const Declaration &function, const std::vector<Symbolic> &arguments, Tokens templateArguments)
{
    constexpr std::size_t maxDepth = 8;
    if (m_callers.size() >= maxDepth || std::ranges::contains(m_callers, &function)) {
        std::ranges::for_each(arguments, [this](const Symbolic &argument) { markUnknownAccesses(argument); });
        return {};
    }
    std::vector<std::string> given = templateArgumentsOf(templateArguments);
    given.resize(function.templateParameters.size());
    Frame caller = std::exchange(m_frame, {});
    for (std::size_t index = 0; index < given.size(); ++index) {
        const TemplateParameter &parameter = function.templateParameters[index];
        const std::string &text = given[index].empty() ? parameter.defaultValue : given[index];
        if (parameter.isType)
            m_frame.types[parameter.name] = text;
        else
            m_frame.variables.emplace_back(parameter.name, evaluate(source::parseExpression(source::tokenize(text))));
    }
    const std::vector<Tokens> parameters = source::splitTemplateList(function.parameters);
    for (std::size_t index = 0; index < parameters.size(); ++index) {
        const std::vector<Tokens> sides = source::splitAt(parameters[index], "=");
        const Symbolic value = index < arguments.size() ? arguments[index]
            : sides.size() > 1                          ? evaluate(source::parseExpression(sides[1]))
                                                        : Symbolic();
        bind(source::declaredName(parameters[index]), value);
    }

    const std::size_t guards = m_ranges.guards.size();
    m_callers.push_back(&function);
    run(m_index.bodyOf(function));
    m_callers.pop_back();
    m_ranges.guards.resize(guards);
    return std::exchange(m_frame, std::move(caller)).returned.value_or(Symbolic());
}

void Walker::bind(std::string_view name, Symbolic value)
{
    const auto fallback =
        value.kind == Symbolic::Kind::Unknown ? m_fallbacks.find(std::string(name)) : m_fallbacks.end();
    m_frame.variables.emplace_back(
        name, fallback == m_fallbacks.end() ? std::move(value) : Symbolic::number({fallback->second}));
}

Walker::Flow Walker::run(const Statement &statement)
{
    switch (statement.kind) {
    case Statement::Kind::Block: {
        const std::size_t variables = m_frame.variables.size();
        const bool leaves = std::ranges::any_of(statement.children,
                                                [this](const Statement &child) { return run(child) == Flow::Exits; });
        m_frame.variables.resize(variables);
        return leaves ? Flow::Exits : Flow::Continues;
    }
    case Statement::Kind::Declaration:
        for (const Declarator &declarator : statement.declarators)
            bind(declarator.name, declared(declarator));
        break;
    case Statement::Kind::Return: {
        Symbolic value = evaluate(statement.expressions[0]);
        m_frame.returned = m_frame.returned ? eitherOf(*m_frame.returned, {}, value, m_ranges) : std::move(value);
        return Flow::Exits;
    }
    case Statement::Kind::Jump: return Flow::Exits;
    case Statement::Kind::If: return runIf(statement);
    case Statement::Kind::Evaluation: evaluate(statement.expressions[0]); break;
    case Statement::Kind::Loop: runLoop(statement); break;
    case Statement::Kind::Launch: noteLaunch(statement); break;
    }
    return Flow::Continues;
}

// False when the condition cannot have that outcome.
bool Walker::assume(const Symbolic &condition, bool holds)
{
    constexpr std::size_t maxGuards = 32;
    if (const auto value = condition.constant())
        return (*value != 0) == holds;
    for (const Linear &guard : holds ? condition.whenTrue : condition.whenFalse)
        if (m_ranges.guards.size() < maxGuards)
            m_ranges.guards.push_back(guard);
    return true;
}

Walker::Flow Walker::runIf(const Statement &statement)
{
    const Symbolic condition = evaluate(statement.expressions[0]);
    const std::vector<Linear> guardsBefore = m_ranges.guards;
    auto variables = m_frame.variables;
    const std::size_t count = variables.size();
    const auto runBranch = [&](bool holds) {
        const bool goesOn = assume(condition, holds) && run(statement.children[!holds]) == Flow::Continues;
        m_frame.variables.resize(count);
        return goesOn;
    };
    const bool thenGoesOn = runBranch(true);
    variables.swap(m_frame.variables);
    std::vector<Linear> thenGuards = std::exchange(m_ranges.guards, guardsBefore);
    const bool elseGoesOn = runBranch(false);
    if (!thenGoesOn)
        return elseGoesOn ? Flow::Continues : Flow::Exits;
    if (!elseGoesOn) {
        m_frame.variables = std::move(variables);
        m_ranges.guards = std::move(thenGuards);
        return Flow::Continues;
    }
    // On the host, a branch that we cannot decide mostly reads the command line, so the default is what counts.
    for (std::size_t index = 0; index < count; ++index) {
        Symbolic &value = m_frame.variables[index].second;
        if (m_side == Side::Device)
            value = eitherOf(variables[index].second, thenGuards, value, m_ranges);
        else if (value.kind == Symbolic::Kind::Unknown)
            value = variables[index].second;
    }
    m_ranges.guards = guardsBefore;
    return Flow::Continues;
}

// Makes a variable that a loop changes stand for its value at the start of any iteration.
void Walker::widenLoopVariable(const Expression &change, const Linear &count, std::set<std::string_view> &widened)
{
    const std::string_view name = change.operands[0].text;
    const auto [operation, amount] = stepOf(change);
    if (!findVariable(name))
        return;
    const bool isSteady = amount && (operation == "+" || operation == "-") && !mayReadMemory(*amount);
    const Symbolic step = !amount ? Symbolic::number({1}) : isSteady ? evaluate(*amount) : Symbolic();
    Symbolic &value = *findVariable(name);
    const bool isFirstChange = widened.insert(name).second;
    if (step.constant() && (isFirstChange || value.isPointer()))
        value = combine(operation, value, Symbolic::number(count.scaled(*step.constant(), step.pitch)), m_ranges);
    else if (value.isPointer())
        value.linear = value.linear + m_ranges.add(0, operation.empty() ? 0 : unbounded);
    else if (value.isNumber() && (operation == "/" || operation == ">>" || operation == "-"))
        value = Symbolic::number(m_ranges.add(0, m_ranges.highest(value.linear)));
    else if (value.isNumber() && (operation == "*" || operation == "<<" || operation == "+"))
        value = Symbolic::number(value.linear + m_ranges.add(0, unbounded));
    else
        value = Symbolic::number(m_ranges.add(-unbounded, unbounded));
}

void Walker::runLoop(const Statement &loop)
{
    const std::size_t variables = m_frame.variables.size();
    const std::size_t guards = m_ranges.guards.size();
    run(loop.children[0]);
    const Linear count = m_ranges.add(0, unbounded);
    const Symbol counter = count.terms[0].symbol;
    if (m_side == Side::Device) {
        std::vector<const Expression *> changes;
        collectChanges(loop.expressions[1], changes);
        collectChanges(loop.children[1], changes);
        std::set<std::string_view> widened;
        for (const Expression *change : changes)
            widenLoopVariable(*change, count, widened);
    }
    const Symbolic condition = evaluate(loop.expressions[0]);
    double last = unbounded;
    for (const Linear &guard : condition.whenTrue) {
        if (const double step = guard.coefficientOf(counter); step > 0)
            last = std::min(last, std::max(std::floor(m_ranges.highest(count.scaled(step) - guard) / step), 0.0));
        for (const Term &term : guard.terms)
            if (term.symbol > counter && term.coefficient > 0)
                m_ranges.setHigh(
                    term.symbol,
                    std::min(m_ranges.highest({0, {{term.symbol}}}), m_ranges.limitOf(term.symbol, guard)));
    }
    m_ranges.setHigh(counter, last);
    // `while (j != i)` goes round about as often as i has values.
    if (loop.expressions[0].is(Expression::Kind::Binary, "!=")
        && loop.expressions[0].operands[1].kind == Expression::Kind::Name)
        if (const Symbolic end = evaluate(loop.expressions[0].operands[1]); end.isNumber())
            last = std::max(m_ranges.highest(end.linear), 0.0);
    constexpr double usualIterations = 10;
    const double repeats = std::exchange(m_repeats, m_repeats * (std::isinf(last) ? usualIterations : last + 1));
    if (assume(condition, true))
        run(loop.children[1]);
    m_repeats = repeats;
    m_ranges.guards.resize(guards);
    m_frame.variables.resize(variables);
}

Symbolic Walker::declaredArray(const Declarator &declarator, double elementBytes)
{
    std::vector<double> extents;
    for (const Expression &extent : declarator.extents)
        extents.push_back(evaluate(extent).constant().value_or(0));
    const bool isShared = source::containsToken(declarator.type, {"__shared__"});
    if (isShared)
        m_found.arrayExtents.insert(extents.begin(), extents.end());
    const bool isDynamic = isShared && source::containsToken(declarator.type, {"extern"});
    return addRegion(
        {.kind = isDynamic ? Region::Kind::DynamicShared : Region::Kind::Array, .elementBytes = elementBytes},
        std::move(extents));
}

Symbolic Walker::declared(const Declarator &declarator)
{
    const std::optional<Type> type = typeOf(declarator.type);
    Symbolic value = declarator.initialiser ? evaluate(*declarator.initialiser) : Symbolic();
    if (!declarator.extents.empty())
        return declaredArray(declarator, type && !declarator.stars ? type->size : 8);
    if (plainTypeName(declarator.type) == "dim3" && !declarator.stars)
        return asDimensions(declarator.initialiser ? value : Symbolic::number({1}));
    if (value.kind == Symbolic::Kind::Record && declarator.initialiser->is(Expression::Kind::Call, ""))
        return declarator.initialiser->operands.size() == 1 ? value.member("x") : Symbolic();
    return converted(std::move(value), declarator.type, declarator.stars > 0);
}

void Walker::noteLaunch(const Statement &launch)
{
    const Expression &call = launch.expressions[0];
    const auto setting = [&](std::size_t index) {
        return index < launch.expressions.size() ? evaluate(launch.expressions[index]) : Symbolic::number({});
    };
    HostLaunch found{std::string(call.text), templateArgumentsOf(call.type), asDimensions(setting(1)),
                     asDimensions(setting(2)), setting(3).constant()};
    for (const Expression &argument : call.operands) {
        found.arguments.push_back(evaluate(argument));
        found.argumentNames.emplace_back(argument.kind == Expression::Kind::Name ? argument.text : "");
    }
    m_found.launches.push_back(std::move(found));
}

std::optional<Type> Walker::typeOf(Tokens type) const
{
    const std::string name = plainTypeName(type);
    const auto parameter = m_frame.types.find(name);
    return m_index.findType(parameter == m_frame.types.end() ? name : parameter->second);
}

} // namespace kernelpad::proposal
