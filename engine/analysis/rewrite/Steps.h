#pragma once

#include "engine/analysis/rewrite/Routine.h"

namespace kernelpad::rewrite {

// Turns the statements of one function into Steps, and gives its Routine the registers and objects that they name.
class StepReader {
public:
    StepReader(const ptx::Function &function, RoutineSetting &setting, Routine &routine);

    Step read(const ptx::Statement &statement);
    std::vector<Step> stepsBefore(const ptx::Statement &statement) const; // without its guard
    std::optional<Source> sourceOf(const ptx::Argument &argument, std::uint32_t scope,
                                   ptx::ValueType type = ptx::ValueType::B64);

private:
    using ScopedName = std::pair<std::uint32_t, std::string_view>;

    void declare(const ptx::Variable &variable);
    ObjectId addObject(Object object);
    ObjectId parameterObject(const ptx::Variable &variable);
    ObjectId divideFrame(const ptx::Variable &frame);
    Source symbolSource(const ptx::Variable &variable);
    std::optional<Source> findName(std::string_view name, std::uint32_t scope);
    bool readArguments(Step &step);
    bool readCall(Step &step);
    bool readBounds(Step &step);
    bool readRestricts(Step &step);

    const ptx::Function &m_function;
    RoutineSetting &m_setting;
    Routine &m_routine;
    InlinedRestricts m_restricts;
    Redeclarations m_redeclarations;
    std::map<ScopedName, Source> m_names;
    std::map<ScopedName, const ptx::Variable *> m_registerRanges;
    std::map<std::string_view, ObjectId> m_parameters; // each call declares its own param0, and they can be one
};

} // namespace kernelpad::rewrite
