#include "engine/proposal/Inputs.h"

#include "engine/base/Text.h"
#include "engine/compiler/Names.h"
#include "engine/proposal/Naming.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <ranges>

namespace kernelpad::proposal {
namespace {

bool leadsElsewhere(const Type &type)
{
    return type.kind == TypeKind::Pointer || std::ranges::any_of(type.fields, leadsElsewhere, &Field::type);
}

// Of a parameter that is known only by its size, eight bytes are most often a pointer, and to floats.
Type likelyType(const Type &type)
{
    if (type.kind != TypeKind::Opaque || (type.size != 4 && type.size != 8))
        return type;
    if (isFloating(type.scalar))
        return scalarType(type.scalar);
    return type.size == 8 ? pointerTo(scalarType(Scalar::F32)) : scalarType(Scalar::I32);
}

class InputMaker {
public:
    InputMaker(const Scope &scope, const HostProgram &host, Inputs &inputs)
        : m_scope(scope)
        , m_host(host)
        , m_inputs(inputs)
    {
    }

    // `path` names a buffer: "A_elements". `given` is what the user wrote, and `passed` what the host code passes.
    Input make(const std::string &name, const std::string &path, const Type &type, const Value &given,
               const Symbolic &passed)
    {
        Input input = type.kind == TypeKind::Pointer ? pointer(path, type, given, passed)
            : type.kind == TypeKind::Scalar          ? scalar(name, type, given, passed)
            : !type.fields.empty()                   ? record(path, type, given, passed)
                                                     : Input{.value = listFor(type)};
        input.name = name;
        return input;
    }

    Input variable(const VariableInfo &variable)
    {
        const std::string name(baseName(variable.name));
        const Type &element = withoutExtents(variable.type);
        BufferInput buffer = bufferOf(variable.name, variable.type);
        buffer.fixedCount = variable.type.size / element.size;
        buffer.isConst = variable.isConstant;
        buffer.isSymbol = true;
        buffer.isUsers = m_scope.findBuffer(variable.name).has_value();
        if (!buffer.isUsers
            && (leadsElsewhere(element)
                || (variable.isConstant && variable.type.kind != TypeKind::Array && !isFloating(element.scalar))))
            buffer.description = make(name, name + "_data", element, {}, {});
        m_inputs.buffers.push_back(std::move(buffer));
        return {.kind = Input::Kind::Pointer, .name = name, .buffer = m_inputs.buffers.size() - 1};
    }

    void reserve(std::string name) { m_reserved.insert(std::move(name)); }

private:
    static Value listFor(const Type &type)
    {
        constexpr std::uint64_t longestList = 16;
        Value::List list;
        if (type.kind == TypeKind::Array && type.inner[0].kind == TypeKind::Scalar
            && type.inner[0].scalar != Scalar::Bool)
            for (std::uint64_t index = 0; index < std::min(type.count, longestList); ++index)
                list.push_back({static_cast<std::int64_t>(index + 1)});
        return list.empty() ? Value{std::int64_t{0}} : Value{std::move(list)};
    }

    Input scalar(const std::string &name, const Type &type, const Value &given, const Symbolic &passed)
    {
        const bool isInteger = !isFloating(type.scalar) && type.scalar != Scalar::Bool && type.enumerators.empty();
        const std::optional<double> known = passed.constant();
        if (!given.empty())
            return {isInteger && given.as<std::string>() ? Input::Kind::Integer : Input::Kind::Fixed, {}, given};
        if (type.scalar == Scalar::Bool)
            return {.value = {known.value_or(0) != 0}};
        if (!type.enumerators.empty())
            return {.value = {type.enumerators[0].name}};
        if (!isInteger)
            return {.value = {known.value_or(usualReal(name, m_reals++))}};

        const double largest = std::exp2(8.0 * type.size - 1);
        const bool isFromHost = known && std::abs(*known) < largest && (*known >= 0 || isSigned(type.scalar));
        std::optional<double> value =
            isFromHost ? std::optional(std::trunc(*known)) : std::optional<double>(usualInteger(name));
        if (type.size == 1 && !isFromHost)
            value = 3;
        if (value < 1 && value)
            return {.value = {static_cast<std::int64_t>(*value)}};
        return {Input::Kind::Integer, {}, {constantFor({name.empty() ? "n" : name, value, isFromHost})}};
    }

    // Fields of several structs that have one name and one value share their constant.
    std::string constantFor(SizeInput size)
    {
        size.name = freeName(size.name, [&](const std::string &name) {
            const auto other = std::ranges::find(m_inputs.sizes, name, &SizeInput::name);
            const auto users = std::ranges::find(m_scope.constants, name, &Constant::name);
            return isBufferName(name) || m_reserved.contains(name)
                || (other != m_inputs.sizes.end() && other->value != size.value)
                || (users != m_scope.constants.end() && std::holds_alternative<double>(users->value));
        });
        if (!std::ranges::contains(m_inputs.sizes, size.name, &SizeInput::name))
            m_inputs.sizes.push_back(size);
        return size.name;
    }

    bool isBufferName(const std::string &name) const
    {
        return std::ranges::contains(m_inputs.buffers, name, &BufferInput::name) || m_scope.findBuffer(name);
    }

    Input record(const std::string &path, const Type &type, const Value &given, const Symbolic &passed)
    {
        Input input{Input::Kind::Record};
        std::uint64_t end = 0;
        for (const Field &field : type.fields) {
            if (field.offset < end || field.name.empty())
                continue; // a union's other members
            end = field.offset + field.type.size;
            const auto *table = given.as<Value::Table>();
            const Value *member = table ? findMember(*table, field.name) : nullptr;
            const Value part = member ? *member : given.empty() ? Value() : Value{std::int64_t{0}};
            const std::string name = type.kind == TypeKind::Vector ? path + "_" + field.name : field.name;
            input.members.push_back(make(name, path + "_" + field.name, field.type, part, passed.member(field.name)));
            input.members.back().name = field.name;
        }
        return input;
    }

    static BufferInput bufferOf(std::string name, const Type &pointee)
    {
        BufferInput buffer{std::move(name), withoutExtents(pointee)};
        for (const Type *array = &pointee; array->kind == TypeKind::Array; array = &array->inner[0])
            buffer.innerExtents.push_back(array->count);
        if (buffer.element.size == 0 || buffer.element.kind == TypeKind::Opaque)
            buffer.element = scalarType(Scalar::F32);
        return buffer;
    }

    Input pointer(const std::string &path, const Type &type, const Value &given, const Symbolic &passed)
    {
        constexpr int maxDepth = 2;
        const Type &pointee = type.inner[0];
        const std::string *named = given.as<std::string>();
        const bool isOpenStruct = pointee.kind == TypeKind::Struct && pointee.fields.empty() && m_depth > 0;
        if (!given.empty() && (!named || !isIdentifier(*named) || *named == "nullptr"))
            return {.value = given};
        if (m_depth > maxDepth || isOpenStruct)
            return {.value = {"nullptr"}};

        BufferInput buffer = bufferOf({}, pointee);
        const auto fits = [&](const PlannedBuffer &users) {
            return pointee.kind == TypeKind::Void || sameLayout(withoutExtents(users.type), buffer.element);
        };
        buffer.name = named ? *named : freeName(path, [&](const std::string &name) {
            const auto users = m_scope.findBuffer(name);
            return (users ? !fits(m_scope.buffers[*users]) : isBufferName(name)) || m_reserved.contains(name)
                || std::ranges::contains(m_scope.constants, name, &Constant::name)
                || std::ranges::contains(m_inputs.sizes, name, &SizeInput::name);
        });
        buffer.isConst = type.pointsToConst;
        Input input{Input::Kind::Pointer};
        if (const auto users = m_scope.findBuffer(buffer.name)) {
            buffer.isUsers = true;
            buffer.fixedCount = m_scope.buffers[*users].bytes() / buffer.element.size;
        } else if (passed.isPointer() && passed.linear == Linear()) {
            if (const double bytes = m_host.allocations[passed.region].capacity;
                bytes >= buffer.element.size && std::isfinite(bytes))
                buffer.hostCount = std::floor(bytes / buffer.element.size);
        }
        input.buffer = m_inputs.buffers.size();
        m_inputs.buffers.push_back(buffer);
        if (!buffer.isUsers && leadsElsewhere(buffer.element)) {
            ++m_depth;
            Input description =
                make(buffer.name, buffer.element.kind == TypeKind::Pointer ? buffer.name + "_data" : buffer.name,
                     buffer.element, {}, {});
            m_inputs.buffers[input.buffer].description = std::move(description);
            --m_depth;
        }
        return input;
    }

    const Scope &m_scope;
    const HostProgram &m_host;
    Inputs &m_inputs;
    std::set<std::string> m_reserved;
    std::size_t m_reals = 0;
    int m_depth = 0;
};

} // namespace

std::string freeName(std::string wanted, const std::function<bool(const std::string &)> &isTaken)
{
    constexpr std::array formulaWords{"i", "row", "col", "pass", "round", "min", "max", "cdiv", "initial"};
    if (std::ranges::contains(formulaWords, wanted))
        wanted += '_';
    std::string name = wanted;
    for (int number = 2; isTaken(name); ++number)
        name = fmt::format("{}{}", wanted, number);
    return name;
}

Inputs inputsOf(const KernelInfo &kernel, const Value::List &arguments, const Program &program, const Scope &scope,
                const HostProgram &host)
{
    Inputs inputs;
    InputMaker maker(scope, host, inputs);
    for (const VariableInfo &variable : program.variables)
        maker.reserve(variable.name);
    for (const Value &argument : arguments)
        if (const std::string *name = argument.as<std::string>();
            name && !std::ranges::contains(scope.constants, *name, &Constant::name))
            maker.reserve(*name);

    const HostLaunch *launch = host.launchOf(kernel.name);
    for (const auto &[index, parameter] : std::views::enumerate(kernel.parameters)) {
        const Symbolic passed =
            launch && launch->arguments.size() == kernel.parameters.size() ? launch->arguments[index] : Symbolic();
        const std::string path = parameter.name.empty() ? fmt::format("argument{}", index + 1) : parameter.name;
        inputs.parameters.push_back(
            maker.make(parameter.name, path, likelyType(parameter.type), arguments[index], passed));
    }
    for (const VariableInfo &variable : program.variables)
        if (const Type &element = withoutExtents(variable.type);
            !variable.hasInitialiser && variable.type.size > 0 && element.kind != TypeKind::Opaque)
            inputs.variables.push_back(maker.variable(variable));
    return inputs;
}

} // namespace kernelpad::proposal
