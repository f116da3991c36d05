#pragma once

#include "engine/data/HostArray.h"
#include "engine/data/Layout.h"
#include "engine/data/Number.h"
#include "tests/support/Support.h"

namespace kernelpad::test {

inline Type typeNamed(std::string_view spelling)
{
    return builtinType(spelling).value();
}

inline Type structOf(std::string name, const std::vector<FieldToPlace> &fields)
{
    return must(layOutStruct(std::move(name), fields));
}

template <class T>
HostArray arrayWith(std::string_view type, const std::vector<T> &values, Shape shape = {})
{
    const auto bytes = std::as_bytes(std::span(values));
    const Type element = typeNamed(type);
    return {element, shape.empty() ? Shape{bytes.size() / element.size} : std::move(shape),
            SharedBytes::from({bytes.begin(), bytes.end()})};
}

// Every number in order: "1 2.5 3".
inline std::string numbersOf(const HostArray &array)
{
    std::string text;
    const std::vector<Leaf> leaves = leavesOf(array.type);
    for (std::uint64_t index = 0; index < array.count(); ++index)
        for (const Leaf &leaf : leaves)
            text += (text.empty() ? "" : " ") + formatLeaf(leaf, array.element(index));
    return text;
}

} // namespace kernelpad::test
