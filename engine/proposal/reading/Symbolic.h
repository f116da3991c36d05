#pragma once

#include "engine/proposal/reading/Linear.h"

#include <optional>
#include <string>

namespace kernelpad::proposal {

struct SymbolicField;

// What a variable may hold, over all threads and iterations at once.
struct Symbolic {
    enum class Kind : std::uint8_t { Unknown, Number, Pointer, Record };

    Kind kind = Kind::Unknown;
    Linear linear; // a Number's value, or a Pointer's offset in bytes
    bool isReal = false;
    double pitch = 1; // of a constant: the factor that comes from size arguments

    std::size_t region = 0;
    double elementBytes = 0;
    std::vector<double> extents; // of an array, outermost first; 0 where unknown
    std::vector<SymbolicField> fields;
    // Guards that follow from a condition's being true or false.
    std::vector<Linear> whenTrue;
    std::vector<Linear> whenFalse;

    static Symbolic number(Linear value);
    static Symbolic triple(Symbolic x, Symbolic y, Symbolic z);
    bool isNumber() const { return kind == Kind::Number; }
    bool isPointer() const { return kind == Kind::Pointer; }
    std::optional<double> constant() const;
    double strideBytes() const;
    Symbolic member(std::string_view name) const;
    Symbolic &memberToSet(std::string_view name);
    bool operator==(const Symbolic &) const;
};

struct SymbolicField {
    std::string name;
    Symbolic value;

    bool operator==(const SymbolicField &) const = default;
};

inline Symbolic Symbolic::number(Linear value)
{
    return {Kind::Number, std::move(value)};
}

// C's operator on two values. `ranges` gets a symbol for a result that is not linear.
Symbolic combine(std::string_view operation, const Symbolic &left, const Symbolic &right, Ranges &ranges);
Symbolic smallerOf(const Symbolic &left, const Symbolic &right, Ranges &ranges);
Symbolic largerOf(const Symbolic &left, const Symbolic &right, Ranges &ranges);
// A value that may be either of two: the first under its own guards, the second under those of `ranges`.
Symbolic eitherOf(const Symbolic &first, std::vector<Linear> firstGuards, const Symbolic &second, Ranges &ranges);

} // namespace kernelpad::proposal
