#pragma once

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

inline bool Value::operator==(const Value &) const = default;

} // namespace kernelpad
