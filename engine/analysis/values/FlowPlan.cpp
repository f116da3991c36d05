#include "engine/analysis/values/FlowPlan.h"

#include "engine/analysis/values/PrintfArguments.h"
#include "engine/ptx/BitOperands.h"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <numeric>
#include <ranges>
#include <unordered_map>
#include <utility>

namespace kernelpad::analysis {
namespace {

using ptx::Argument;
using ptx::Statement;
using Rule = FlowStep::Rule;

bool isAmong(std::string_view word, std::initializer_list<std::string_view> words)
{
    return std::ranges::contains(words, word);
}

bool hasModifier(const Statement &statement, std::string_view modifier)
{
    return std::ranges::contains(statement.modifiers, modifier);
}

bool hasResult(const Statement &statement)
{
    if (statement.arguments.empty() || statement.arguments[0].kind == Argument::Kind::Address)
        return false;
    if (isAmong(statement.opcode, {"bar", "barrier"}))
        return hasModifier(statement, "red");
    return !isAmong(statement.opcode, {"bra", "brx", "nanosleep"});
}

class FlowPlanner {
public:
    explicit FlowPlanner(const ptx::Function &function)
        : m_function(function)
    {
        m_plan.names.resize(carrySlot + 1);
        // Every call declares its own param0, and all of one name can share their slots.
        for (const auto *list : {&function.results, &function.parameters, &function.variables}) {
            for (const ptx::Variable &variable : *list) {
                if (variable.storage == ptx::Storage::Register) {
                    ++m_declaredRegisters[variable.name];
                } else if (variable.storage == ptx::Storage::Param) {
                    std::uint32_t &count = m_parameters[variable.name].count;
                    count = std::max(count, static_cast<std::uint32_t>(variable.bytes));
                }
            }
        }
        for (auto &[name, range] : m_parameters) {
            range.first = static_cast<ValueSlot>(m_plan.names.size());
            m_plan.names.resize(range.first + range.count);
        }
    }

    FlowPlan plan() &&
    {
        for (const ptx::Variable &parameter : m_function.parameters)
            m_plan.parameters.push_back(bytesOf(parameter.name));
        if (!m_function.results.empty())
            m_plan.result = bytesOf(m_function.results.front().name);
        for (const Statement &statement : m_function.statements) {
            m_plan.steps.push_back(stepOf(statement));
            if (callsPrintf(statement))
                for (const Statement *store : printfArgumentsOf(m_function, statement, pointers()))
                    m_plan.steps[store - m_function.statements.data()].isPrintfArgument = true;
        }
        markStructCopies();
        return std::move(m_plan);
    }

private:
    SlotRange bytesOf(std::string_view parameter) const
    {
        const auto found = m_parameters.find(parameter);
        return found == m_parameters.end() ? SlotRange() : found->second;
    }

    ValueSlot slotOf(std::string_view name, ValueSlot otherwise = definedSlot)
    {
        if (const auto found = m_registers.find(name); found != m_registers.end())
            return found->second;
        const std::string_view family = name.substr(0, name.find_last_not_of("0123456789") + 1);
        if (!m_declaredRegisters.contains(name) && !m_declaredRegisters.contains(family))
            return otherwise;
        m_plan.names.push_back(name);
        return m_registers[name] = static_cast<ValueSlot>(m_plan.names.size() - 1);
    }

    void addSlots(auto &slots, const Argument &argument, ValueSlot otherwise)
    {
        if (argument.kind != Argument::Kind::List)
            slots.push_back(slotOf(argument.name, otherwise));
        for (const Argument &element : argument.elements)
            slots.push_back(slotOf(element.name, otherwise));
    }

    FlowStep stepOf(const Statement &statement)
    {
        FlowStep step{.guard = statement.guard ? slotOf(statement.guard->name) : definedSlot};
        if (statement.opcode == "call")
            return callStep(statement, std::move(step));
        const Argument *address = nullptr;
        for (const Argument &argument : statement.arguments) {
            if (argument.kind == Argument::Kind::Address && !address)
                address = &argument;
            else if (argument.kind == Argument::Kind::Address)
                step.sourceAddress = step.sourceAddress == definedSlot ? slotOf(argument.name) : step.sourceAddress;
            else if (&argument == statement.arguments.data() && hasResult(statement))
                addSlots(step.results, argument, unusedSlot);
            else
                addSlots(step.sources, argument, definedSlot);
        }
        if (!address) {
            step.rule = ruleOf(statement, step);
            step.isArithmetic = isAmong(statement.opcode, {"add", "sub", "mul", "mad", "fma", "div", "min", "max"});
            addCarry(statement, step);
            return step;
        }
        step.rule = Rule::Defined;
        step.address = slotOf(address->name);
        step.isTransfer = isAmong(statement.opcode, {"ld", "ldu", "st"});
        if (statement.opcode == "st" && statement.arguments.size() > 2)
            step.sources.pop_back(); // a cache policy
        const SlotRange whole = bytesOf(address->name);
        const auto type = statement.modifiers.empty() ? std::nullopt : ptx::valueTypeNamed(statement.modifiers.back());
        step.isSigned = type && ptx::isSignedInteger(*type);
        if (step.isTransfer && type && address->bits < whole.count) {
            const auto bytes =
                static_cast<std::uint32_t>(ptx::bytesOf(*type) * std::max(step.results.size(), step.sources.size()));
            const auto offset = static_cast<std::uint32_t>(address->bits);
            if (bytes <= whole.count - offset) {
                step.rule = statement.opcode == "st" ? Rule::WriteParameter : Rule::ReadParameter;
                step.parameter = {whole.first + offset, bytes};
            }
        }
        return step;
    }

    static void addCarry(const Statement &statement, FlowStep &step)
    {
        if (isAmong(statement.opcode, {"addc", "subc", "madc"})) {
            step.sources.push_back(carrySlot);
            step.rule = Rule::Any;
        }
        if (hasModifier(statement, "cc")) {
            step.results.push_back(carrySlot);
            step.rule = Rule::Any;
        }
    }

    FlowStep callStep(const Statement &call, FlowStep step)
    {
        step.rule = Rule::Call;
        for (const Argument &list : call.arguments) {
            for (const Argument &element : list.elements) {
                if (&list == call.arguments.data())
                    step.parameter = bytesOf(element.name);
                else
                    step.arguments.push_back(bytesOf(element.name));
            }
        }
        return step;
    }

    Rule ruleOf(const Statement &statement, FlowStep &step)
    {
        const std::string_view opcode = statement.opcode;
        for (const Argument *operand : ptx::decidingOperandsOf(m_function, statement)) {
            const auto declared = m_declaredRegisters.find(operand->name);
            step.deciding.push_back(declared != m_declaredRegisters.end() && declared->second > 1 ? nullptr : operand);
        }
        if (const auto flow = bitFlowOf(statement); flow && step.results.size() == 1) {
            step.bits = *flow;
            return Rule::Bitwise;
        }
        const auto type = statement.modifiers.empty() ? std::nullopt : ptx::valueTypeNamed(statement.modifiers.back());
        if (const std::size_t parts = std::max(step.results.size(), step.sources.size());
            opcode == "mov" && type && parts > 1) {
            step.partBits = static_cast<std::uint8_t>(8 * ptx::bytesOf(*type) / parts);
            return step.results.size() > 1 ? Rule::Unpack : Rule::Pack;
        }
        if (isAmong(opcode, {"vote", "match", "redux"}) && step.deciding.size() == 1)
            return hasModifier(statement, "ballot") ? Rule::Ballot : Rule::Reduce;
        return opcode == "shfl" && step.sources.size() >= 3                        ? Rule::Shuffle
            : isAmong(opcode, {"bar", "barrier"}) && hasModifier(statement, "red") ? Rule::CountsBlock
            : isAmong(opcode, {"mma", "wmma", "movmatrix"})                        ? Rule::Matrix
            : opcode == "wgmma" && step.deciding.size() == 1                       ? Rule::Accumulate
            : opcode == "wgmma"                                                    ? Rule::Defined
                                                                                   : Rule::Any;
    }

    const PointerSources &pointers()
    {
        if (!m_pointers)
            m_pointers.emplace(m_function);
        return *m_pointers;
    }

    // An access's address as a register and a constant.
    std::pair<std::string_view, std::int64_t> splitAddress(const Statement &access)
    {
        const Argument &address = *std::ranges::find(access.arguments, Argument::Kind::Address, &Argument::kind);
        std::string_view base = address.name;
        std::uint64_t offset = address.bits;
        for (const Statement *reader = &access;;) {
            const auto made = pointers().definitionsOf(base);
            if (made.size() != 1 || made[0] >= reader || !isAmong(made[0]->opcode, {"add", "or"})
                || made[0]->arguments.size() != 3 || made[0]->arguments[2].kind != Argument::Kind::Integer)
                return {base, static_cast<std::int64_t>(offset)};
            reader = made[0];
            base = reader->arguments[1].name;
            offset += reader->arguments[2].bits;
        }
    }

    void markStructCopies()
    {
        struct Part {
            std::int64_t begin;
            std::int64_t end;
            FlowStep *step;
        };
        // By place, opcode and base.
        std::map<std::tuple<std::uint32_t, std::string_view, std::string_view>, std::vector<Part>> groups;
        for (std::size_t index = 0; index < m_plan.steps.size(); ++index) {
            const Statement &access = m_function.statements[index];
            FlowStep &step = m_plan.steps[index];
            const auto type = access.modifiers.empty() ? std::nullopt : ptx::valueTypeNamed(access.modifiers.back());
            if (!step.isTransfer || !type || hasModifier(access, "param") || addressRegisterOf(access) == "%SP")
                continue;
            const auto [base, offset] = splitAddress(access);
            const std::int64_t bytes =
                ptx::bytesOf(*type) * std::max(std::ssize(step.results), std::ssize(step.sources));
            groups[{access.place, access.opcode, base}].emplace_back(offset, offset + bytes, &step);
        }
        const auto adjoin = [](const Part &left, const Part &right) { return left.end >= right.begin; };
        for (std::vector<Part> &parts : groups | std::views::values) {
            std::ranges::sort(parts, {}, &Part::begin);
            for (const auto copy : parts | std::views::chunk_by(adjoin)) {
                constexpr std::int64_t mostAlignment = 16;
                const std::int64_t alignment = std::gcd(copy.back().end - copy.front().begin, mostAlignment);
                for (const Part &part : copy)
                    part.step->copyAlignment = static_cast<std::uint8_t>(copy.size() > 1 ? alignment : 0);
            }
        }
    }

    const ptx::Function &m_function;
    FlowPlan m_plan;
    std::map<std::string_view, unsigned> m_declaredRegisters; // with the number of scopes that declare each
    std::unordered_map<std::string_view, ValueSlot> m_registers;
    std::map<std::string_view, SlotRange> m_parameters;
    std::optional<PointerSources> m_pointers;
};

} // namespace

FlowPlan planFlow(const ptx::Function &function)
{
    return FlowPlanner(function).plan();
}

std::vector<UnsetRegister> unsetRegistersOf(const ptx::Function &function, const FlowPlan &plan)
{
    using Slots = boost::dynamic_bitset<>;
    std::map<std::string_view, std::uint32_t> labels;
    for (const ptx::Label &label : function.labels)
        labels.emplace(label.name, label.statement);

    std::map<std::size_t, Slots> unsetAtTargets;
    std::map<ValueSlot, UnsetRegister> found;
    for (bool changed = true; std::exchange(changed, false);) {
        Slots unset(plan.names.size());
        unset.set().reset(definedSlot).reset(carrySlot);
        for (std::size_t index = 0; index < plan.steps.size(); ++index) {
            const Statement &statement = function.statements[index];
            const FlowStep &step = plan.steps[index];
            if (const auto target = unsetAtTargets.find(index); target != unsetAtTargets.end())
                unset |= target->second;
            const auto read = [&](ValueSlot slot) {
                if (unset[slot])
                    found.try_emplace(slot, slot, plan.names[slot], &statement);
            };
            read(step.guard);
            read(step.address);
            read(step.sourceAddress);
            std::ranges::for_each(step.sources, read);
            if (step.rule == Rule::Accumulate)
                std::ranges::for_each(step.results, read);
            for (const ValueSlot result : step.results)
                unset[result] &= statement.guard.has_value();
            if (const auto label = statement.opcode == "bra" ? labels.find(statement.arguments[0].name) : labels.end();
                label != labels.end()) {
                Slots &there = unsetAtTargets.try_emplace(label->second, unset.size()).first->second;
                changed |= label->second <= index && !unset.is_subset_of(there);
                there |= unset;
            }
            if (!statement.guard && isAmong(statement.opcode, {"bra", "brx", "ret", "exit", "trap"}))
                unset.reset();
        }
    }
    for (std::size_t index = 0; index < plan.steps.size(); ++index)
        for (const ValueSlot result : plan.steps[index].results)
            if (const auto unset = found.find(result); unset != found.end())
                unset->second.lastWrite = &function.statements[index];
    return found | std::views::values | std::ranges::to<std::vector>();
}

} // namespace kernelpad::analysis
