#include "engine/base/Text.h"
#include "engine/proposal/reading/Walker.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace kernelpad::proposal {
namespace {

using ExpressionKind = Expression::Kind;

bool isAnyOf(std::string_view name, std::initializer_list<std::string_view> names)
{
    return std::ranges::contains(names, name);
}

bool dividesRoundingUp(std::string_view function)
{
    const std::string name = replaced(lowercase(function), "_", "");
    return isAnyOf(name, {"cdiv", "ceildiv", "divup", "idivup", "divceil", "divroundup"});
}

Symbolic numberOf(std::string_view literal)
{
    const std::optional<double> value = source::numberLiteral(literal);
    return value ? Symbolic{Symbolic::Kind::Number, {*value}, !source::integerLiteral(literal)} : Symbolic();
}

std::optional<double> applyMathFunction(std::string_view name, double value)
{
    if (isAnyOf(name, {"ceil", "ceilf"}))
        return std::ceil(value);
    if (isAnyOf(name, {"floor", "floorf"}))
        return std::floor(value);
    if (isAnyOf(name, {"sqrt", "sqrtf"}) && value >= 0)
        return std::sqrt(value);
    if (isAnyOf(name, {"log2", "log2f"}) && value > 0)
        return std::log2(value);
    return std::nullopt;
}

const Expression &withoutCasts(const Expression &expression)
{
    return expression.kind == ExpressionKind::Cast ? withoutCasts(expression.operands[0]) : expression;
}

} // namespace

Symbolic Walker::evaluate(const Expression &expression)
{
    if (--m_budget < 0) {
        for (Region &region : m_found.regions)
            region.hasUnknownAccesses = true;
        return {};
    }
    m_found.stepsPerThread += m_repeats;
    switch (expression.kind) {
    case ExpressionKind::Number: return numberOf(expression.text);
    case ExpressionKind::Name: return valueOfName(expression.text);
    case ExpressionKind::Member: return evaluateMember(expression);
    case ExpressionKind::Index: {
        const Symbolic address = *addressOf(expression);
        return address.extents.empty() ? recordAccess(address, Use::Read) : address;
    }
    case ExpressionKind::Call:
    case ExpressionKind::Method: return evaluateCall(expression);
    case ExpressionKind::Cast:
        if (const auto address = addressOf(expression))
            return recordAccess(*address, Use::Read);
        return converted(evaluate(expression.operands[0]), expression.type,
                         source::containsToken(expression.type, {"*"}));
    case ExpressionKind::SizeOf: {
        const std::optional<Type> type = typeOf(expression.type);
        return source::containsToken(expression.type, {"*"}) ? Symbolic::number({8})
            : type                                           ? Symbolic::number({double(type->size)})
                                                             : Symbolic();
    }
    case ExpressionKind::Unary: return evaluateUnary(expression);
    case ExpressionKind::Binary: return evaluateBinary(expression);
    case ExpressionKind::Conditional: return evaluateConditional(expression);
    case ExpressionKind::Chain:
    case ExpressionKind::Unknown: break;
    }
    for (const Token &token : expression.type) {
        m_found.namesUsed.insert(token.text);
        if (const Symbolic *variable = findVariable(token.text))
            markUnknownAccesses(*variable);
    }
    return {};
}

Symbolic *Walker::findVariable(std::string_view name)
{
    for (auto &[declared, value] : m_frame.variables | std::views::reverse)
        if (declared == name)
            return &value;
    const auto global = m_globals.find(name);
    return global == m_globals.end() ? nullptr : &global->second;
}

Symbolic Walker::valueOfName(std::string_view name)
{
    m_found.namesUsed.insert(name);
    if (const Symbolic *variable = findVariable(name))
        return *variable;
    const Declarator *global = m_index.findGlobal(name);
    constexpr int maxGlobalDepth = 32;
    if (!global || m_globalDepth == maxGlobalDepth)
        return {};
    Symbolic &value = m_globals[std::string(name)]; // Unknown meanwhile, should it depend on itself.
    Frame frame = std::exchange(m_frame, {});
    ++m_globalDepth;
    value = declared(*global);
    --m_globalDepth;
    m_frame = std::move(frame);
    return value;
}

Symbolic Walker::evaluateMember(const Expression &member)
{
    const Expression &object = member.operands[0];
    const Symbolic value = evaluate(object);
    const int axis = member.text == "y" ? 1 : member.text == "z" ? 2 : 0;
    if (object.is(ExpressionKind::Name, "threadIdx") || object.is(ExpressionKind::Name, "blockIdx"))
        m_found.usesSymbol[object.text == "threadIdx" ? threadSymbol(axis) : blockSymbol(axis)] = true;
    return (value.isPointer() ? recordAccess(value, Use::Read) : value).member(member.text);
}

Symbolic Walker::evaluateUnary(const Expression &unary)
{
    const Expression &operand = unary.operands[0];
    if (unary.text == "++" || unary.text == "--")
        return assign(operand, unary.text.substr(1), Symbolic::number({1}));
    if (unary.text == "&") {
        const std::optional<Symbolic> address = addressOf(operand);
        if (!address)
            evaluate(operand);
        return address.value_or(Symbolic());
    }
    Symbolic value = evaluate(operand);
    if (unary.text == "*")
        return recordAccess(value, Use::Read);
    if (unary.text == "~")
        return combine("-", Symbolic::number({-1}), value, m_ranges);
    if (unary.text != "!")
        return combine(unary.text, Symbolic::number({}), value, m_ranges);
    Symbolic negation = combine("==", value, Symbolic::number({}), m_ranges);
    if (!value.whenTrue.empty() || !value.whenFalse.empty()) {
        negation.whenTrue = std::move(value.whenFalse);
        negation.whenFalse = std::move(value.whenTrue);
    }
    return negation;
}

Symbolic Walker::evaluateBinary(const Expression &binary)
{
    const std::string_view sign = binary.text;
    if (sign == "&&" || sign == "||")
        return evaluateLogical(binary);
    if (sign.ends_with('=') && !isAnyOf(sign, {"==", "!=", "<=", ">="}))
        return assign(binary.operands[0], sign.substr(0, sign.size() - 1), evaluate(binary.operands[1]));
    const Symbolic left = evaluate(binary.operands[0]);
    const Symbolic right = evaluate(binary.operands[1]);
    for (const auto &[operand, value] :
         std::views::zip(binary.operands, std::array{left.constant(), right.constant()})) {
        const bool isDerived = operand.kind == ExpressionKind::Member || operand.is(ExpressionKind::Binary, "+")
            || operand.is(ExpressionKind::Binary, "-");
        if (value > 0)
            (isDerived ? m_found.derivedNumbers : m_found.statedNumbers).insert(*value);
    }
    return sign == "," ? right : combine(sign, left, right, m_ranges);
}

Symbolic Walker::evaluateLogical(const Expression &binary)
{
    const bool isAnd = binary.text == "&&";
    const Symbolic left = evaluate(binary.operands[0]);
    const std::size_t guards = m_ranges.guards.size();
    if (!assume(left, isAnd))
        return Symbolic::number({isAnd ? 0.0 : 1.0});
    const Symbolic right = evaluate(binary.operands[1]);
    m_ranges.guards.resize(guards);
    if (left.constant() || right.constant())
        return left.constant() || (right.constant() != 0) != isAnd ? right : left;
    Symbolic both = Symbolic::number(m_ranges.add(0, 1));
    for (const Symbolic *side : {&left, &right})
        std::ranges::copy(isAnd ? side->whenTrue : side->whenFalse,
                          std::back_inserter(isAnd ? both.whenTrue : both.whenFalse));
    return both;
}

Symbolic Walker::evaluateConditional(const Expression &conditional)
{
    const Symbolic condition = evaluate(conditional.operands[0]);
    if (const auto value = condition.constant())
        return evaluate(conditional.operands[*value != 0 ? 1 : 2]);
    const std::vector<Linear> before = m_ranges.guards;
    assume(condition, true);
    const Symbolic first = evaluate(conditional.operands[1]);
    std::vector<Linear> firstGuards = std::exchange(m_ranges.guards, before);
    assume(condition, false);
    const Symbolic second = evaluate(conditional.operands[2]);
    Symbolic result = m_side == Side::Host ? (second.constant() ? second : first)
                                           : eitherOf(first, std::move(firstGuards), second, m_ranges);
    m_ranges.guards = before;
    return result;
}

Symbolic Walker::allocate(const Expression &call)
{
    const Expression &address = withoutCasts(call.operands[0]);
    const Symbolic pointer = addRegion({.capacity = evaluate(call.operands[1]).constant().value_or(unbounded)});
    if (Symbolic *variable = address.is(ExpressionKind::Unary, "&") ? variableOf(address.operands[0]) : nullptr)
        *variable = pointer;
    return Symbolic::number({});
}

std::optional<Symbolic> Walker::evaluateBuiltIn(std::string_view name, const std::vector<Symbolic> &arguments)
{
    const Symbolic one = Symbolic::number({1});
    const auto argument = [&](std::size_t index) { return index < arguments.size() ? arguments[index] : one; };
    const auto calculate = [this](std::string_view sign, const Symbolic &left, const Symbolic &right) {
        return combine(sign, left, right, m_ranges);
    };
    if (name.empty() || name == "dim3" || name.starts_with("make_int") || name.starts_with("make_uint"))
        return name == "dim3" && argument(0).kind == Symbolic::Kind::Record
            ? argument(0)
            : Symbolic::triple(argument(0), argument(1), argument(2));
    if (isAnyOf(name, {"min", "umin", "fminf", "fmin"}))
        return smallerOf(argument(0), argument(1), m_ranges);
    if (isAnyOf(name, {"max", "umax", "fmaxf", "fmax"}))
        return largerOf(argument(0), argument(1), m_ranges);
    if (name == "clamp")
        return smallerOf(largerOf(argument(0), argument(1), m_ranges), argument(2), m_ranges);
    if (isAnyOf(name, {"__mul24", "__umul24"}))
        return calculate("*", argument(0), argument(1));
    if (dividesRoundingUp(name))
        return calculate("/", calculate("-", calculate("+", argument(0), argument(1)), one), argument(1));
    if (const auto value =
            argument(0).constant().and_then([&](double number) { return applyMathFunction(name, number); }))
        return Symbolic{Symbolic::Kind::Number, {*value}, true};
    if (name == "pow" && argument(0).constant() && argument(1).constant())
        return Symbolic{Symbolic::Kind::Number, {std::pow(*argument(0).constant(), *argument(1).constant())}, true};
    if (name.starts_with("atomic"))
        return recordAccess(argument(0), Use::Symbolic), Symbolic();
    if (isAnyOf(name, {"__ldg", "__ldcs", "__ldca", "__ldcg", "__ldcv", "__ldlu"}))
        return recordAccess(argument(0), Use::Read);
    if (isAnyOf(name, {"__stcs", "__stcg", "__stwb", "__stwt"}))
        return recordAccess(argument(0), Use::Write);
    if (name == "load_matrix_sync" || name == "store_matrix_sync") {
        const Symbolic row = calculate("*", Symbolic::number(m_ranges.add(0, 15)), argument(2));
        const Symbolic element = calculate("+", calculate("+", argument(name.starts_with("load") ? 1 : 0), row),
                                           Symbolic::number(m_ranges.add(0, 15)));
        return recordAccess(element, name.starts_with("load") ? Use::Read : Use::Write);
    }
    if (m_side == Side::Device && (name == "this_thread_block" || name == "this_grid")) {
        const bool isGrid = name == "this_grid";
        m_found.usesSymbol[threadSymbol(0)] = true;
        m_found.usesSymbol[blockSymbol(0)] |= isGrid;
        const auto along = [this](const char *variable) { return m_globals[variable].member("x"); };
        const Symbolic size = isGrid ? calculate("*", along("gridDim"), along("blockDim")) : along("blockDim");
        const Symbolic rank = isGrid
            ? calculate("+", calculate("*", along("blockIdx"), along("blockDim")), along("threadIdx"))
            : along("threadIdx");
        return Symbolic{.kind = Symbolic::Kind::Record,
                        .fields = {{"thread_rank", rank},
                                   {"size", size},
                                   {"num_threads", size},
                                   {"thread_index", m_globals["threadIdx"]},
                                   {"group_index", m_globals["blockIdx"]}}};
    }
    return std::nullopt;
}

Symbolic Walker::evaluateCall(const Expression &call)
{
    if (isAnyOf(call.text, {"cudaMalloc", "cudaMallocManaged", "cudaMallocAsync", "cudaMallocHost", "cudaHostAlloc"})
        && call.operands.size() >= 2)
        return allocate(call);
    std::vector<Symbolic> arguments;
    for (const Expression &operand : call.operands)
        arguments.push_back(evaluate(operand));
    if (call.kind == ExpressionKind::Method) {
        m_found.usesSymbol[blockSymbol(0)] |= call.text == "group_index";
        if (std::ranges::contains(arguments[0].fields, call.text, &SymbolicField::name))
            return arguments[0].member(call.text);
    } else if (auto result = evaluateBuiltIn(call.text, arguments)) {
        if (call.text.empty() && arguments.size() > 1)
            std::ranges::for_each(arguments, [this](const Symbolic &argument) { markUnknownAccesses(argument); });
        return *std::move(result);
    } else if (const Declaration *function = m_index.findFunction(call.text, arguments.size())) {
        return this->call(*function, arguments, call.type);
    }
    for (const Symbolic &argument : arguments)
        markUnknownAccesses(argument);
    return {};
}

Symbolic Walker::converted(Symbolic value, Tokens type, bool toPointer)
{
    const std::optional<Type> known = typeOf(type);
    if (value.isPointer() && toPointer && known) {
        value.elementBytes = known->size;
        value.extents.clear();
    } else if (value.isPointer() && known) {
        markUnknownAccesses(value);
        return {};
    } else if (value.constant() && known && known->kind == TypeKind::Scalar) {
        value.isReal = isFloating(known->scalar);
        value.linear.constant = value.isReal ? value.linear.constant : std::trunc(value.linear.constant);
    }
    return value;
}

// `operation` is empty for a plain assignment.
Symbolic Walker::assign(const Expression &target, std::string_view operation, Symbolic value)
{
    if (const auto address = addressOf(target)) {
        if (!operation.empty() && operation != "+")
            recordAccess(*address, Use::Read);
        recordAccess(*address, operation == "+" ? Use::Add : Use::Write);
        markUnknownAccesses(value);
        return operation.empty() ? value : Symbolic();
    }
    if (!operation.empty())
        value = combine(operation, evaluate(target), value, m_ranges);
    if (Symbolic *variable = variableOf(target)) {
        if (variable->isNumber() && !variable->isReal && value.constant())
            value = {Symbolic::Kind::Number, {std::trunc(*value.constant())}, false, value.pitch};
        *variable = value;
    }
    return value;
}

Symbolic *Walker::variableOf(const Expression &expression)
{
    if (expression.kind == ExpressionKind::Name) {
        valueOfName(expression.text);
        return findVariable(expression.text);
    }
    Symbolic *object = expression.kind == ExpressionKind::Member ? variableOf(expression.operands[0]) : nullptr;
    return object ? &object->memberToSet(expression.text) : nullptr;
}

// Nothing for what is not in memory, and then nothing has been evaluated.
std::optional<Symbolic> Walker::addressOf(const Expression &expression)
{
    if (expression.is(ExpressionKind::Unary, "*"))
        return evaluate(expression.operands[0]);
    if (expression.kind == ExpressionKind::Cast && source::containsToken(expression.type, {"&"}))
        return addressOf(expression.operands[0]).transform([&](Symbolic address) {
            return converted(std::move(address), expression.type, true);
        });
    if (expression.kind == ExpressionKind::Member) {
        const Expression &object = expression.operands[0];
        const Symbolic *variable = object.kind == ExpressionKind::Name ? findVariable(object.text) : nullptr;
        return variable && variable->isPointer() ? *variable : addressOf(object);
    }
    if (expression.kind != ExpressionKind::Index)
        return std::nullopt;
    const Symbolic array = evaluate(expression.operands[0]);
    const Symbolic index = evaluate(expression.operands[1]);
    if (!array.isPointer())
        return Symbolic();
    checkFit(array, index);
    Symbolic element = combine("+", array, index, m_ranges);
    if (!element.extents.empty())
        element.extents.erase(element.extents.begin());
    return element;
}

void Walker::checkFit(const Symbolic &array, const Symbolic &index)
{
    if (array.extents.empty() || array.extents[0] == 0 || !index.isNumber())
        return;
    const double needed = m_ranges.highest(index.linear) + 1;
    const auto axis = std::pair(array.region, array.extents.size());
    if (m_ranges.comesFromData(index.linear)) {
        if (needed > array.extents[0] && std::isfinite(needed))
            m_found.capacityOverrunByData = array.extents[0];
    } else if (std::isfinite(needed) && needed >= array.extents[0]) {
        (needed == array.extents[0] ? m_found.filledAxes : m_found.overrunAxes).insert(axis);
    }
}

Symbolic Walker::recordAccess(const Symbolic &pointer, Use use)
{
    if (!pointer.isPointer() || m_side == Side::Host)
        return {};
    Region &region = m_found.regions[pointer.region];
    region.isRead |= use == Use::Read;
    region.isWritten |= use != Use::Read;
    region.isAddedTo |= use == Use::Add;
    region.isSymbolic |= use == Use::Symbolic;
    if (region.kind == Region::Kind::Array)
        return {};
    const double end = m_ranges.highest(pointer.linear) + pointer.elementBytes;
    region.hasUnknownAccesses |= std::isinf(end);
    region.end = std::max(region.end, std::isinf(end) ? 0 : end);
    region.isIndexedByData |= m_ranges.comesFromData(pointer.linear);
    if (std::isfinite(end) && end > region.capacity && m_ranges.comesFromData(pointer.linear))
        m_found.capacityOverrunByData = region.capacity / region.elementBytes;

    Access access{pointer.linear, {unbounded, unbounded, unbounded}, use == Use::Write};
    for (const Linear &guard : m_ranges.guards)
        for (int axis = 0; axis < 3 && guard.constant < 0; ++axis) // `blockIdx.x == 0` says nothing about the grid.
            access.blockLimits[axis] = std::min(access.blockLimits[axis], m_ranges.limitOf(blockSymbol(axis), guard));
    region.accesses.push_back(std::move(access));
    return region.indexLimit > 0
        ? Symbolic::number(m_ranges.add(region.firstIndex, region.firstIndex + region.indexLimit - 1, true))
        : region.element;
}

void Walker::markUnknownAccesses(const Symbolic &value)
{
    for (const SymbolicField &field : value.fields)
        markUnknownAccesses(field.value);
    if (!value.isPointer() || m_side == Side::Host)
        return;
    const Symbolic element = recordAccess(value, Use::Read);
    if (!std::exchange(m_found.regions[value.region].hasUnknownAccesses, true))
        markUnknownAccesses(element);
}

} // namespace kernelpad::proposal
