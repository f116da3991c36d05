#include "engine/analysis/rewrite/Steps.h"

#include "engine/ptx/Arguments.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>

namespace kernelpad::rewrite {
namespace {

using ArgumentKind = ptx::Argument::Kind;
using Rule = Step::Rule;

constexpr std::uint64_t largestPromotedObject = 2048;

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words)
{
    return std::ranges::contains(words, word);
}

Rule ruleOfBarrier(const Step &step)
{
    if (step.has("warp"))
        return Rule::WarpSync;
    const bool holdsWholeBlock = step.statement->arguments.size() == (step.has("red") ? 3 : 1) && !step.has("arrive");
    return holdsWholeBlock && !step.has("cluster") ? Rule::Barrier : Rule::Unsupported;
}

// A fence only adds order, so the screen can do without those that it does not follow.
Rule ruleOf(const Step &step)
{
    const std::string_view opcode = step.statement->opcode;
    if (opcode == "cp" && step.has("async") && !step.has("bulk") && !step.has("mbarrier"))
        return step.has("global") ? Rule::Copy : Rule::CopyGroup;
    if (step.has("b128") || step.has("async") || step.has("shared::cluster"))
        return Rule::Unsupported;
    if (isOneOf(opcode, {"ldmatrix", "stmatrix"}) || (opcode == "wmma" && !step.has("mma")))
        return Rule::MatrixMove;
    if (isOneOf(opcode, {"tex", "tld4", "suld", "sust"}))
        return Rule::Texture;
    if (isOneOf(opcode, {"wmma", "nanosleep"}) || step.has("cc")
        || isOneOf(
            opcode,
            {"addc", "subc", "madc", "vote", "match", "redux", "elect", "activemask", "mma", "movmatrix", "isspacep"}))
        return Rule::Effect;
    if (isOneOf(opcode, {"mov",   "add",   "sub",   "mul",  "mad",   "fma",   "div",     "rem", "abs",  "neg",  "min",
                         "max",   "and",   "or",    "xor",  "not",   "cnot",  "shl",     "shr", "setp", "set",  "selp",
                         "slct",  "cvt",   "rcp",   "sqrt", "rsqrt", "sin",   "cos",     "lg2", "ex2",  "tanh", "popc",
                         "clz",   "brev",  "bfind", "bfe",  "bfi",   "prmt",  "lop3",    "shf", "sad",  "dp4a", "dp2a",
                         "mul24", "mad24", "testp", "fns",  "bmsk",  "szext", "copysign"}))
        return Rule::Pure;
    if (opcode.starts_with('v')) // the video instructions
        return Rule::Pure;
    if (isOneOf(step.statement->text, {"membar.gl", "membar.sys", "fence.sc.gpu", "fence.acq_rel.gpu"}))
        return Rule::Fence;
    if (isOneOf(opcode, {"membar", "fence", "prefetch", "prefetchu", "pmevent"}))
        return Rule::Ignored;
    if (opcode == "bar" || opcode == "barrier")
        return ruleOfBarrier(step);
    return opcode == "ld" || opcode == "ldu"  ? Rule::Load
        : opcode == "st"                      ? Rule::Store
        : opcode == "atom" || opcode == "red" ? Rule::Atomic
        : opcode == "cvta"                    ? Rule::ConvertAddress
        : opcode == "shfl"                    ? Rule::Shuffle
        : opcode == "call"                    ? Rule::Call
                                              : Rule::Unsupported;
}

std::optional<cpu::Space> spaceNamed(std::string_view modifier)
{
    using enum cpu::Space;
    constexpr std::array<std::string_view, 5> names{"global", "const", "param", "shared", "local"};
    constexpr std::array spaces{Global, Const, Param, Shared, Local};
    const auto found = std::ranges::find(names, modifier.substr(0, modifier.find(':')));
    return found == names.end() ? std::nullopt : std::optional(spaces[found - names.begin()]);
}

bool isKnownSpecial(std::string_view name)
{
    return name.starts_with("%lanemask_") || name.starts_with("%envreg") || name == "%reserved_smem_offset_1"
        || isOneOf(name,
                   {"%tid", "%ntid", "%ctaid", "%nctaid", "%laneid", "%warpid", "%nwarpid", "%dynamic_smem_size",
                    "%clock", "%clock64", "%globaltimer"});
}

bool namesResult(const Step &step)
{
    const auto &arguments = step.statement->arguments;
    return !arguments.empty() && arguments[0].kind != ArgumentKind::Address && step.rule != Rule::WarpSync
        && step.rule != Rule::CopyGroup && step.statement->opcode != "nanosleep"
        && (step.rule != Rule::Barrier || step.has("red"));
}

} // namespace

bool Step::has(std::string_view modifier) const
{
    return std::ranges::contains(statement->modifiers, modifier);
}

StepReader::StepReader(const ptx::Function &function, RoutineSetting &setting, Routine &routine)
    : m_function(function)
    , m_setting(setting)
    , m_routine(routine)
{
    for (std::uint32_t index = 0; const ptx::Variable &parameter : function.parameters) {
        routine.isSupported &= parameter.storage == ptx::Storage::Param;
        if (function.isKernel)
            m_names[{0, parameter.name}] = {.kind = Source::Kind::KernelParameter, .index = index++};
        else
            routine.parameters.push_back(parameterObject(parameter));
    }
    for (const ptx::Variable &result : function.results) {
        routine.isSupported &= result.storage == ptx::Storage::Param && routine.result == none;
        routine.result = parameterObject(result);
    }
    if (!function.isKernel)
        routine.isRestrict = setting.facts.restrictParameters(function);
    m_restricts = setting.facts.inlinedRestricts(function);
    m_redeclarations = setting.facts.redeclarations(function);
    routine.isSupported &= !setting.facts.isDebugBuild() || !setting.facts.hasHiddenReads(function);
    for (const ptx::Variable &variable : function.variables)
        declare(variable);
    if (setting.facts.rowFlowOf)
        routine.registerRows = addObject({.isParameter = true});
}

void StepReader::declare(const ptx::Variable &variable)
{
    const ScopedName name{variable.scope, variable.name};
    if (variable.storage == ptx::Storage::Param) {
        parameterObject(variable);
    } else if (variable.storage == ptx::Storage::Local) {
        m_names[name] = {.kind = Source::Kind::Frame, .index = divideFrame(variable)};
    } else if (variable.storage == ptx::Storage::Shared) {
        m_names[name] = symbolSource(variable);
    } else if (variable.vectorLength != 1 || variable.bytes > 8) {
        m_routine.isSupported = false;
    } else if (variable.range > 0) {
        m_registerRanges[name] = &variable;
    } else {
        m_names[name] = {.kind = Source::Kind::Register,
                         .index = static_cast<std::uint32_t>(m_routine.registers.size())};
        m_routine.registers.push_back(widthOfBytes(variable.bytes));
    }
}

ObjectId StepReader::addObject(Object object)
{
    object.isInMemory = !object.isParameter && object.bytes > largestPromotedObject;
    m_setting.objects.push_back(object);
    return m_routine.objects.emplace_back(static_cast<ObjectId>(m_setting.objects.size() - 1));
}

ObjectId StepReader::parameterObject(const ptx::Variable &variable)
{
    const auto [entry, isNew] = m_parameters.try_emplace(variable.name);
    if (isNew)
        entry->second = addObject({.isParameter = true});
    std::uint64_t &bytes = m_setting.objects[entry->second].bytes;
    bytes = std::max(bytes, variable.bytes);
    m_names[{variable.scope, variable.name}] = {.kind = Source::Kind::Object, .index = entry->second};
    return entry->second;
}

// Into the variables that LocalBounds holds accesses to, and what lies between them.
ObjectId StepReader::divideFrame(const ptx::Variable &frame)
{
    std::map<std::uint64_t, const Type *> types;
    if (const debug::Function *described = m_setting.facts.debugInfo.findFunction(m_function.name);
        described && described->frameSymbol == frame.name)
        for (const debug::LocalVariable &variable : described->variables)
            if (variable.frameOffset && variable.type.size > 0)
                if (const Type *&type = types[*variable.frameOffset]; !type || type->size < variable.type.size)
                    type = &variable.type;

    const auto first = static_cast<ObjectId>(m_setting.objects.size());
    std::uint64_t end = 0;
    for (const auto &[start, type] : types) {
        const std::uint64_t bytes = type->size;
        m_routine.isSupported &= start >= end && start + bytes <= frame.bytes;
        if (start > end)
            addObject({end, start - end});
        addObject({start, bytes, type});
        end = start + bytes;
    }
    m_setting.objects[addObject({end, frame.bytes - std::min(end, frame.bytes)})].isLast = true;
    return first;
}

Source StepReader::symbolSource(const ptx::Variable &variable)
{
    auto &symbols = m_setting.symbols;
    const auto index = static_cast<std::uint32_t>(std::ranges::find(symbols, &variable) - symbols.begin());
    if (index == symbols.size())
        symbols.push_back(&variable);
    return {.kind = Source::Kind::Symbol, .index = index};
}

std::optional<Source> StepReader::findName(std::string_view name, std::uint32_t scope)
{
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    std::uint32_t number = none;
    std::from_chars(name.begin() + digits, name.end(), number);
    for (; scope != none; scope = m_function.enclosingScopes[scope]) {
        if (const auto found = m_names.find({scope, name}); found != m_names.end())
            return found->second;
        const auto range = m_registerRanges.find({scope, name.substr(0, digits)});
        if (range == m_registerRanges.end() || number >= range->second->range)
            continue;
        m_routine.registers.push_back(widthOfBytes(range->second->bytes));
        return m_names[{scope, name}] = {.kind = Source::Kind::Register,
                                         .index = static_cast<std::uint32_t>(m_routine.registers.size() - 1)};
    }
    // The screen takes no launch with clusters.
    if (isOneOf(name, {"%cluster_ctarank", "%cluster_ctaid", "%cluster_nctarank", "%cluster_nctaid"}))
        return Source{.bits = name.starts_with("%cluster_n")};
    if (m_setting.module.functionsByName.contains(name))
        return Source{.bits = cpu::addresses::ofFunction(name)};
    if (isKnownSpecial(name))
        return Source{.kind = Source::Kind::Special};
    const ptx::Variable *chosen = nullptr;
    for (const ptx::Variable &variable : m_setting.module.variables)
        if (variable.name == name && (!chosen || chosen->isExtern))
            chosen = &variable;
    if (!chosen || chosen->isOpaque)
        return std::nullopt;
    return m_names[{0, name}] = symbolSource(*chosen);
}

std::optional<Source> StepReader::sourceOf(const ptx::Argument &argument, std::uint32_t scope, ptx::ValueType type)
{
    if (!argument.elements.empty())
        return std::nullopt;
    if (argument.name.empty())
        return Source{.bits = ptx::constantBits(argument, type)};
    std::optional<Source> source = findName(argument.name, scope);
    if (!source
        || (!argument.selector.empty() && source->kind != Source::Kind::Special
            && source->kind != Source::Kind::Number))
        return std::nullopt;
    source->negated = argument.negated;
    source->bits += argument.bits;
    source->written = &argument;
    const bool isRegister = source->kind == Source::Kind::Register;
    const bool isPredicate = isRegister && m_routine.registers[source->index] == Width::Predicate;
    if ((argument.negated && !isPredicate)
        || (isRegister && argument.bits != 0 && argument.kind != ArgumentKind::Address))
        return std::nullopt;
    return source;
}

bool StepReader::readArguments(Step &step)
{
    const ptx::Statement &statement = *step.statement;
    const bool copies = isOneOf(statement.opcode, {"mov", "st", "selp"});
    const auto addScalar = [&](const ptx::Argument &argument, bool isResult) {
        if (isResult && argument.name == "_") {
            step.results.push_back(none);
            step.arguments += '_';
            return true;
        }
        if (!copies && (argument.kind == ArgumentKind::Single || argument.kind == ArgumentKind::Double)) {
            step.arguments += argument.kind == ArgumentKind::Single ? fmt::format("0f{:08X}", argument.bits)
                                                                    : fmt::format("0d{:016X}", argument.bits);
            return true;
        }
        const auto source = sourceOf(argument, statement.scope, step.type.value_or(ptx::ValueType::B64));
        if (!source || (isResult && source->kind != Source::Kind::Register))
            return false;
        if (isResult)
            step.results.push_back(source->index);
        else
            step.sources.push_back(*source);
        step.arguments += isResult ? '=' : argument.kind == ArgumentKind::Address ? '@' : '?';
        return true;
    };
    const auto addArgument = [&](const ptx::Argument &argument, bool isResult) {
        if (argument.kind != ArgumentKind::List)
            return addScalar(argument, isResult);
        step.arguments += '{'; // which the parser reads as it does p|q
        for (const ptx::Argument &element : argument.elements) {
            step.arguments += &element == argument.elements.data() ? "" : ", ";
            if (!addScalar(element, isResult))
                return false;
        }
        step.arguments += '}';
        return true;
    };
    for (const ptx::Argument &argument : statement.arguments) {
        const bool isFirst = &argument == statement.arguments.data();
        step.arguments += isFirst ? "" : ", ";
        if (step.rule != Rule::Texture || argument.kind != ArgumentKind::Address) {
            if (!addArgument(argument, isFirst && namesResult(step)))
                return false;
            continue;
        }
        // [object, coordinates]
        const auto object = findName(argument.name, statement.scope);
        if (!object || object->kind != Source::Kind::Register || argument.elements.size() != 1)
            return false;
        step.sources.push_back(*object);
        step.arguments += "[?, ";
        if (!addArgument(argument.elements[0], false))
            return false;
        step.arguments += ']';
    }
    return true;
}

bool StepReader::readCall(Step &step)
{
    const ptx::Module &module = m_setting.module;
    for (const ptx::Argument &argument : step.statement->arguments) {
        if (argument.kind != ArgumentKind::List) {
            const auto found = module.functionsByName.find(argument.name);
            if (found == module.functionsByName.end())
                return false;
            step.callee = &module.functions[found->second];
        }
        for (const ptx::Argument &element : argument.elements) {
            const auto source = sourceOf(element, step.statement->scope);
            if (!source || source->kind != Source::Kind::Object)
                return false;
            if (step.callee)
                step.sources.push_back(*source);
            else
                step.results.push_back(source->index);
        }
    }
    return step.callee && !step.callee->isKernel && step.sources.size() == step.callee->parameters.size()
        && step.results.size() == step.callee->results.size();
}

bool StepReader::readBounds(Step &step)
{
    const bool isCall = step.rule == Rule::Call;
    if (!m_setting.facts.isDebugBuild()
        || (!isCall && (!step.arguments.contains('@') || step.space == cpu::Space::Param)))
        return true;
    for (std::uint32_t argument = 0; argument < (isCall ? step.sources.size() : 1); ++argument) {
        const auto [rows, parameter] = m_setting.facts.pointerOf(
            m_function, *step.statement, isCall ? std::optional<std::size_t>(argument) : std::nullopt);
        step.parameters.push_back(parameter);
        for (const ptx::IndexedRow &row : rows) {
            const auto start = findName(row.address, step.statement->scope);
            if (!start || start->kind != Source::Kind::Register)
                return false;
            if (m_routine.registers[start->index] == Width::Wide)
                step.bounds.push_back({start->index, row.rowBytes, row.basis, argument});
        }
    }
    return true;
}

bool StepReader::readRestricts(Step &step)
{
    const auto found = m_restricts.find(step.statement);
    if (found == m_restricts.end())
        return true;
    for (const auto &[name, isRestrict] : found->second) {
        const auto pointer = findName(name, step.statement->scope);
        if (!pointer || pointer->kind != Source::Kind::Register)
            return false;
        step.restricts.emplace_back(pointer->index, isRestrict);
    }
    return true;
}

std::vector<Step> StepReader::stepsBefore(const ptx::Statement &statement) const
{
    std::vector<Step> steps;
    for (auto [each, end] = m_redeclarations.equal_range(&statement); each != end; ++each)
        for (const ObjectId id : m_routine.objects)
            if (m_setting.objects[id].type && m_setting.objects[id].start == each->second)
                steps.push_back({.statement = &statement,
                                 .rule = Rule::Unset,
                                 .sources = {{.kind = Source::Kind::Object, .index = id}}});
    return steps;
}

Step StepReader::read(const ptx::Statement &statement)
{
    Step step{.statement = &statement, .operation = std::string(statement.opcode)};
    step.rule = ruleOf(step);
    if (m_setting.facts.rowFlowOf)
        step.row = m_setting.facts.rowFlowOf(m_function, statement);
    const bool isAccess = step.rule == Rule::Load || step.rule == Rule::Store || step.rule == Rule::Atomic;
    for (const std::string_view modifier : statement.modifiers) {
        const auto space = spaceNamed(modifier);
        step.space = space.value_or(step.space);
        if (const auto type = ptx::valueTypeNamed(modifier))
            step.type = type;
        if (!space || !isAccess)
            step.operation.append(".").append(modifier);
    }
    if (step.rule == Rule::Barrier && statement.opcode == "barrier" && !step.has("aligned"))
        step.operation += ".aligned"; // as a library's is taken to be
    if (step.rule == Rule::Ignored || step.rule == Rule::Unsupported)
        return step;

    const bool isRead =
        (step.rule == Rule::Call ? readCall(step) : readArguments(step)) && readBounds(step) && readRestricts(step);
    const bool hasAddress = step.arguments.find('@') < step.arguments.find('?');
    const bool reportsItself = step.rule == Rule::MatrixMove || step.rule == Rule::Copy;
    const auto [first, last] = m_redeclarations.equal_range(&statement);
    if (!isRead || (reportsItself ? !step.bounds.empty() : isAccess != hasAddress)
        || (isAccess && (!step.type || step.type == ptx::ValueType::Pred)))
        step.rule = Rule::Unsupported;
    else if (std::any_of(first, last, [](const auto &each) { return !each.second; }))
        step.rule = Rule::Unset;
    else if (statement.opcode == "mov" && step.arguments == "=, ?")
        step.rule = Rule::Move;
    return step;
}

} // namespace kernelpad::rewrite
