#pragma once

#include "engine/base/Error.h"
#include "engine/data/Type.h"

#include <span>

namespace kernelpad {

constexpr std::uint64_t maxElementBytes = std::uint64_t{16} << 20;
constexpr std::uint64_t maxAlignment = 4096;

struct FieldToPlace {
    std::string name;
    Type type;
    std::uint64_t alignment = 0; // as alignas: it can only raise the type's own
};

// Places fields in order, as the CUDA compiler does.
Result<Type> layOutStruct(std::string name, std::span<const FieldToPlace> fields, std::uint64_t alignment = 0);

struct ByteRange {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;

    bool operator==(const ByteRange &) const = default;
};

// The bytes that none of a struct's own fields covers. Padding inside a nested struct belongs to that struct.
std::vector<ByteRange> paddingOf(const Type &type);

// Of fields that share bytes, as a union's do, keeps the largest. Files hold this much of a type.
Type withoutOverlaps(Type type);

struct FieldOrder {
    std::vector<std::size_t> indices;
    std::uint64_t size = 0;
};

// An order of the fields that makes the struct smaller, if widest-first does.
std::optional<FieldOrder> smallerOrder(std::span<const FieldToPlace> fields, std::uint64_t alignment = 0);

// Whether size, field types and offsets agree. Names do not matter, and an enum is its integer.
bool sameLayout(const Type &a, const Type &b);
// The first difference in words, naming the field and both offsets. Nothing when sameLayout().
std::optional<std::string> layoutDifference(const Type &table, const Type &source);

} // namespace kernelpad
