#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/data/DataFile.h"
#include "engine/project/plan/Expression.h"
#include "engine/project/plan/Names.h"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>

namespace kernelpad {
namespace {

constexpr std::size_t maxAxes = 4;
constexpr int maxCopyChain = 64;

Result<> checkName(std::string_view name, std::string_view kind)
{
    if (!isIdentifier(name))
        return fail("\"{}\" cannot name a {}: use letters, digits and _, and no digit first.", name, kind);
    return {};
}

Result<> checkRandom(const RandomFill &random, const Scope &scope)
{
    KP_TRY(within("seed", evaluateSize(random.seed, scope)));
    if (random.low && random.high && *random.low > *random.high)
        return fail("random: low ({}) is above high ({}).", *random.low, *random.high);
    if (random.deviation && *random.deviation < 0)
        return fail("random: the deviation is negative ({}).", *random.deviation);
    return {};
}

// A __constant__ float[3][5] is a 3 × 5 buffer of float.
ArrayDescription describeVariable(const Type &type)
{
    ArrayDescription description{type};
    while (description.type.kind == TypeKind::Array && description.shape.size() < maxAxes) {
        description.shape.push_back(description.type.count);
        description.type = Type(description.type.inner[0]);
    }
    if (description.shape.empty())
        description.shape = {1};
    return description;
}

class ProjectValidator {
public:
    ProjectValidator(const Project &project, const Program &program)
        : m_project(project)
        , m_program(program)
    {
    }

    ProjectValidation run() &&
    {
        m_scope.types = m_program.types;
        validateAll(ProjectPart::Constant, m_project.constants.size(), &ProjectValidator::addConstant);
        placeTableStructs(m_project, m_result);
        validateAll(ProjectPart::Buffer, m_project.buffers.size(), &ProjectValidator::addBuffer);
        validateAll(ProjectPart::Launch, m_project.launches.size(), &ProjectValidator::checkLaunch);
        validateAll(ProjectPart::Loop, m_project.loops.size(), &ProjectValidator::checkLoop);
        validateAll(ProjectPart::Check, m_project.checks.size(), &ProjectValidator::checkCheck);
        return std::move(m_result);
    }

private:
    void validateAll(ProjectPart part, std::size_t count, Result<> (ProjectValidator::*validate)(std::size_t))
    {
        for (std::size_t index = 0; index < count; ++index)
            if (const Result<> result = (this->*validate)(index); !result)
                m_result.problems.push_back({part, index, within(placeOf(part, index), result).error()});
    }

    std::string placeOf(ProjectPart part, std::size_t index) const
    {
        switch (part) {
        case ProjectPart::Constant: return "constant " + m_project.constants[index].name;
        case ProjectPart::Buffer: return "buffer " + m_project.buffers[index].name;
        case ProjectPart::Launch: return "launch of " + m_project.launches[index].kernel;
        case ProjectPart::Loop: return fmt::format("loop {}", index + 1);
        default: return "check of " + m_project.checks[index].buffer;
        }
    }

    Result<> addConstant(std::size_t index)
    {
        const Constant &constant = m_project.constants[index];
        KP_TRY(checkName(constant.name, "constant"));
        if (constant.name == "i" || constant.name == "row" || constant.name == "col")
            return fail("formulas use {} for an element's place. Choose another name.", constant.name);
        if (constant.name == "pass")
            return fail("launches use pass to count their repeats. Choose another name.");
        if (std::ranges::contains(m_scope.constants, constant.name, &Constant::name))
            return fail("two constants have this name.");
        m_scope.constants.push_back(constant);
        return {};
    }

    Result<const VariableInfo *> variableFor(const BufferSpec &spec) const
    {
        const auto found = std::ranges::find(m_program.variables, spec.name, &VariableInfo::name);
        if (found != m_program.variables.end())
            return &*found;
        if (!m_program.compiled)
            return nullptr;
        return fail("the source has no __constant__ or __device__ variable called {}.{}", spec.name,
                    didYouMean(spec.name, namesIn(m_program.variables)));
    }

    Result<Shape> shapeOf(const BufferSpec &spec) const
    {
        if (spec.shape.size() > maxAxes)
            return fail("a shape has one to four sizes, not {}.", spec.shape.size());
        Shape shape;
        for (const SizeText &text : spec.shape) {
            const Result<std::int64_t> size = within("shape", evaluateSize(text, m_scope));
            for (std::size_t i = m_scope.buffers.size(); !size && i < m_project.buffers.size(); ++i)
                if (const std::string &later = m_project.buffers[i].name;
                    mentions(text, later) && !m_scope.findBuffer(later))
                    return fail("its shape uses {}, which must be a valid buffer above it.", later);
            if (KP_TRY(size) < 0)
                return fail("the size {} is negative{}.", text,
                            text == std::to_string(*size) ? "" : fmt::format(" ({})", *size));
            shape.push_back(*size);
        }
        return shape;
    }

    // What a buffer's file, original or variable says about it.
    Result<std::optional<ArrayDescription>> impliedBy(const BufferSpec &spec, const std::optional<Type> &type,
                                                      int depth) const
    {
        if (const auto *copy = std::get_if<CopyOf>(&spec.contents)) {
            if (const auto known = m_scope.findBuffer(copy->buffer))
                return ArrayDescription{m_scope.buffers[*known].type, m_scope.buffers[*known].shape};
            const auto original = std::ranges::find(m_project.buffers, copy->buffer, &BufferSpec::name);
            if (original == m_project.buffers.end())
                return std::unexpected(within("copy", m_scope.findBuffer(copy->buffer)).error());
            if (depth > maxCopyChain)
                return fail("it is a copy of itself, through {}.", copy->buffer);
            return KP_TRY(describeBuffer(*original, depth + 1));
        }
        if (type && !spec.shape.empty())
            return std::nullopt;
        if (const auto *file = std::get_if<DataFile>(&spec.contents))
            return KP_TRY(describeDataFile(std::filesystem::path(m_project.folder) / file->path, type,
                                           KP_TRY(keyOf(*file, spec.name, m_scope.constants))));
        if (const VariableInfo *variable = spec.symbol ? KP_TRY(variableFor(spec)) : nullptr)
            return describeVariable(variable->type);
        if (const auto *values = std::get_if<Values>(&spec.contents); values && type)
            return ArrayDescription{*type, {values->elements.size()}};
        return type ? fail("it needs a shape, such as [1024] or [\"N\", \"N\"].")
                    : fail("it needs a type, such as float.");
    }

    Result<ArrayDescription> describeBuffer(const BufferSpec &spec, int depth) const
    {
        std::optional<Type> type;
        if (!trimmed(spec.type).empty())
            type = KP_TRY(m_scope.findType(spec.type));
        if (type && (type->size == 0 || type->size > maxElementBytes))
            return fail("an element of type {} has {}, and must have from 1 byte to {}.", type->name,
                        byteCount(type->size), byteCount(maxElementBytes));
        const Shape shape = KP_TRY(shapeOf(spec));
        const std::optional<ArrayDescription> implied = KP_TRY(impliedBy(spec, type, depth));
        const ArrayDescription description{type ? *type : implied->type, shape.empty() ? implied->shape : shape};
        if (const auto *copy = std::get_if<CopyOf>(&spec.contents))
            if (!sameLayout(description.type, implied->type)
                || elementCount(description.shape) != elementCount(implied->shape))
                return fail("it is {} of {}, so it cannot be a copy of {}, which is {} of {}.",
                            formatShape(description.shape), description.type.name, copy->buffer,
                            formatShape(implied->shape), implied->type.name);
        return description;
    }

    Result<> checkSymbol(const BufferSpec &spec, const PlannedBuffer &buffer) const
    {
        const VariableInfo *variable = KP_TRY(variableFor(spec));
        if (!variable || variable->type.size == 0)
            return {};
        const Type &element = withoutExtents(variable->type);
        if (element.kind != TypeKind::Opaque && !sameLayout(element, withoutExtents(buffer.type)))
            return fail("it holds {}, but the source's variable is {}.", buffer.type.name, variable->type.name);
        if (buffer.bytes() > variable->type.size)
            return fail("it is {}, but the source's variable is only {} ({}).", byteCount(buffer.bytes()),
                        byteCount(variable->type.size), variable->type.name);
        return {};
    }

    Result<> addBuffer(std::size_t index)
    {
        const BufferSpec &spec = m_project.buffers[index];
        KP_TRY(checkName(spec.symbol ? replaced(spec.name, "::", "_") : spec.name, "buffer"));
        if (std::ranges::contains(m_scope.buffers, spec.name, &PlannedBuffer::name))
            return fail("two buffers have this name.");
        if (std::ranges::contains(m_scope.constants, spec.name, &Constant::name))
            return fail("a constant has the same name, so {} would be ambiguous. Rename one of them.", spec.name);
        auto [type, shape] = KP_TRY(describeBuffer(spec, 0));
        PlannedBuffer buffer{spec.name, std::move(type), std::move(shape)};
        if (saturatingProduct(buffer.count(), buffer.type.size) > INT64_MAX)
            return fail(ErrorKind::OutOfMemory, "{} of {} is more memory than any device has.",
                        formatShape(buffer.shape), buffer.type.name);
        if (const auto *random = std::get_if<RandomFill>(&spec.contents))
            KP_TRY(checkRandom(*random, m_scope));
        if (spec.symbol)
            KP_TRY(checkSymbol(spec, buffer));
        m_scope.buffers.push_back(std::move(buffer));
        return {};
    }

    Result<> checkCount(std::string_view key, const SizeText &text) const
    {
        if (const std::int64_t count = KP_TRY(within(key, evaluateSize(text, m_scope))); count < 0)
            return fail("{} is negative ({}).", key, count);
        return {};
    }

    Result<> checkLaunch(std::size_t index)
    {
        const LaunchSpec &spec = m_project.launches[index];
        KP_TRY(checkCount("repeat", spec.repeat));
        if (spec.swap.size() % 2 != 0)
            return fail("swap takes buffers in pairs, and has {}.", counted(spec.swap.size(), "name"));
        for (std::size_t i = 0; i < spec.swap.size(); i += 2) {
            const PlannedBuffer &a = m_scope.buffers[KP_TRY(within("swap", m_scope.findBuffer(spec.swap[i])))];
            const PlannedBuffer &b = m_scope.buffers[KP_TRY(within("swap", m_scope.findBuffer(spec.swap[i + 1])))];
            if (!sameLayout(a.type, b.type))
                return fail("{} holds {} and {} holds {}, so they cannot swap.", a.name, a.type.name, b.name,
                            b.type.name);
        }
        for (const BufferSpec &buffer : m_project.buffers)
            if (buffer.symbol && std::ranges::contains(spec.swap, buffer.name))
                return fail("{} is a variable of the source, whose address is fixed, so it cannot swap.", buffer.name);
        return {};
    }

    Result<> checkLoop(std::size_t index)
    {
        const LoopSpec &loop = m_project.loops[index];
        if (loop.first > loop.last || loop.last >= m_project.launches.size())
            return fail("it runs from launch {} to launch {}, and the project has launches 1 to {}.", loop.first + 1,
                        loop.last + 1, m_project.launches.size());
        for (std::size_t other = 0; other < index; ++other)
            if (m_project.loops[other].first <= loop.last && loop.first <= m_project.loops[other].last)
                return fail("it shares a launch with loop {}. Loops cannot overlap or nest; a launch's repeat can.",
                            other + 1);
        KP_TRY(checkCount("max_rounds", loop.maxRounds));
        for (const std::string &name : loop.reset)
            KP_TRY(within("reset", m_scope.findBuffer(name)));
        if (trimmed(loop.until).empty())
            return {};
        const BufferReader unused;
        const ExpressionContext context{.scope = m_scope, .round = 0, .read = &unused, .namesOnly = true};
        if (KP_TRY(within("until", evaluateExpression(loop.until, context))).kind == Operand::Kind::Pointer)
            return fail("until names a whole buffer. Name an element, as in {}[0].", loop.until);
        return {};
    }

    Result<> checkCheck(std::size_t index)
    {
        const CheckSpec &check = m_project.checks[index];
        KP_TRY(m_scope.findBuffer(check.buffer));
        KP_TRY(toleranceOf(check, m_scope));
        const auto *formula = std::get_if<Formula>(&check.expected);
        if (const auto *text = formula ? formula->value.as<std::string>() : nullptr;
            text && withoutSpaces(*text) == check.buffer + "[i]")
            return fail("{0}[i] is the result itself, so this checks nothing. Its first contents are initial({0})[i].",
                        check.buffer);
        return {};
    }

    const Project &m_project;
    const Program &m_program;
    ProjectValidation m_result;
    Scope &m_scope = m_result.scope;
};

} // namespace

ProjectValidation validateProject(const Project &project, const Program &program)
{
    return ProjectValidator(project, program).run();
}

Result<Tolerance> toleranceOf(const CheckSpec &check, const Scope &scope)
{
    const auto valueOf = [&](std::string_view key, const std::string &text, double number) -> Result<double> {
        if (!text.empty()) {
            const ArgumentBytes bytes = KP_TRY(within(key, encodeValue({text}, scalarType(Scalar::F64), scope, {})));
            std::memcpy(&number, bytes.data(), sizeof number);
        }
        return number >= 0 ? Result<double>(number) : fail("rtol and atol cannot be negative.");
    };
    const double relative = KP_TRY(valueOf("rtol", check.relativeText, check.tolerance.relative));
    return Tolerance{relative, KP_TRY(valueOf("atol", check.absoluteText, check.tolerance.absolute))};
}

Result<Scope> scopeOf(const Project &project, const Program &program)
{
    ProjectValidation validation = validateProject(project, program);
    if (!validation.problems.empty())
        return std::unexpected(std::move(validation.problems.front().error));
    return std::move(validation.scope);
}

} // namespace kernelpad
