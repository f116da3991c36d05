#include "engine/proposal/Inputs.h"

#include "engine/proposal/Naming.h"

#include <fmt/format.h>
#include <numeric>

namespace kernelpad::proposal {
namespace {

class FillWriter {
public:
    FillWriter(const FillStyle &style, bool ascends)
        : m_style(style)
        , m_ascends(ascends)
        , m_ordinal(style.ordinal)
    {
    }

    // Empty for a part that stays zero.
    Value write(const Type &type)
    {
        constexpr std::uint64_t longestArray = 16;
        if (type.kind == TypeKind::Scalar)
            return {scalar(type)};
        if (type.kind == TypeKind::Array) {
            Value::List list;
            for (std::uint64_t index = 0; index < std::min(type.count, longestArray) && m_ordinal < maxFormulas;
                 ++index)
                if (Value element = write(type.inner[0]); !element.empty())
                    list.push_back(std::move(element));
            return list.empty() ? Value() : Value{std::move(list)};
        }
        Value::Table table;
        std::uint64_t end = 0;
        for (const Field &field : type.fields) {
            if (Value part = field.offset >= end && m_ordinal < maxFormulas ? write(field.type) : Value();
                !part.empty())
                table.push_back({field.name, std::move(part)});
            end = std::max(end, field.offset + field.type.size);
        }
        return table.empty() ? Value() : Value{std::move(table)};
    }

private:
    static constexpr std::size_t maxFormulas = 64;

    std::string scalar(const Type &type)
    {
        const std::size_t ordinal = m_ordinal++;
        if (type.scalar == Scalar::Bool)
            return "i % 2";
        if (!type.enumerators.empty())
            return fmt::format("i % 2 ? {} : {}", type.enumerators.back().value, type.enumerators.front().value);
        if (isFloating(type.scalar) && (m_style.wantsFractions || type.size < 4))
            return fmt::format("(i + 0.5) / ({}{})", ordinal ? fmt::format("{} * ", ordinal + 1) : "", m_style.count);
        if (isFloating(type.scalar))
            return ordinal ? fmt::format("(i + 1) * {}", ordinal + 1) : "i + 1";
        if (m_ascends)
            return fmt::format("i < {0} ? i : {0} - 1", m_style.indexLimit);
        // A step that shares no factor with the limit makes a permutation, so a scatter has no two writers.
        int step = 7;
        while (std::gcd(static_cast<std::int64_t>(m_style.indexLimitValue), step) != 1)
            step += 2;
        const std::string start = m_style.firstLetter ? fmt::format("'{}' + ", m_style.firstLetter) : "";
        return fmt::format("{}(i * {} + {}) % {}", start, step, ordinal + 1, m_style.indexLimit);
    }

    const FillStyle &m_style;
    bool m_ascends;
    std::size_t m_ordinal;
};

} // namespace

Value valueToWrite(const Input &input, const Inputs &inputs)
{
    if (input.kind == Input::Kind::Pointer)
        return {inputs.buffers[input.buffer].name};
    if (input.kind != Input::Kind::Record)
        return input.value;
    Value::Table table;
    for (const Input &member : input.members)
        table.push_back({member.name, valueToWrite(member, inputs)});
    return {std::move(table)};
}

Contents contentsFor(const BufferInput &buffer, const Region &use, const Inputs &inputs, const FillStyle &style)
{
    const Formula zero{{std::int64_t{0}}};
    if (buffer.description)
        return Formula{valueToWrite(*buffer.description, inputs)};
    if (buffer.isSymbol && !buffer.isConst && (use.isWritten || !use.isRead))
        return zero;
    if (!buffer.isConst && !use.isRead && !use.hasUnknownAccesses) {
        if (use.isSymbolic || (use.isAddedTo && isOutputName(buffer.name)))
            return zero;
        if (!use.isAddedTo && (use.isWritten || isOutputName(buffer.name)))
            return Uninitialised();
    }
    // A lock or a counter that is also read starts at zero.
    if (use.isSymbolic || (!buffer.isConst && use.hasUnknownAccesses && isOutputName(buffer.name)))
        return zero;
    Value values = FillWriter(style, isAscendingName(buffer.name)).write(buffer.element);
    return values.empty() ? zero : Formula{std::move(values)};
}

} // namespace kernelpad::proposal
