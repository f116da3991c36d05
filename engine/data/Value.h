#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace kernelpad {

struct Member;

// What a person wrote for an argument, a fill or an element: TOML's values. A string is an expression or a name.
struct Value {
    using List = std::vector<Value>;
    using Table = std::vector<Member>; // in the order written

    std::variant<std::monostate, bool, std::int64_t, double, std::string, List, Table> held;

    template <class T>
    const T *as() const
    {
        return std::get_if<T>(&held);
    }
    bool empty() const { return held.index() == 0; }
    bool operator==(const Value &) const;
};

struct Member {
    std::string name;
    Value value;

    bool operator==(const Member &) const = default;
};

// Numbers are equal when they are written the same: nan equals nan, and -0.0 is not 0.0.
inline bool Value::operator==(const Value &other) const
{
    const double *a = as<double>();
    const double *b = other.as<double>();
    if (a && b)
        return std::isnan(*a) ? std::isnan(*b) : *a == *b && std::signbit(*a) == std::signbit(*b);
    return held == other.held;
}

// Null when the table has no such key.
inline const Value *findMember(const Value::Table &table, std::string_view name)
{
    for (const Member &member : table)
        if (member.name == name)
            return &member.value;
    return nullptr;
}

} // namespace kernelpad
