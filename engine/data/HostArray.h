#pragma once

#include "engine/data/Type.h"

#include <cstddef>
#include <memory>
#include <span>

namespace kernelpad {

// Immutable bytes and whatever keeps them alive: a vector, a mapped file, memory shared with a worker.
struct SharedBytes {
    std::span<const std::byte> bytes;
    std::shared_ptr<const void> owner;

    static SharedBytes from(std::vector<std::byte> bytes)
    {
        auto owner = std::make_shared<const std::vector<std::byte>>(std::move(bytes));
        return {*owner, owner};
    }
};

// A typed array on the host. Copies are cheap and safe to read from any thread.
struct HostArray {
    Type type;
    Shape shape;
    SharedBytes data;

    std::uint64_t count() const { return type.size == 0 ? 0 : data.bytes.size() / type.size; }
    const std::byte *element(std::uint64_t index) const { return data.bytes.data() + index * type.size; }
};

} // namespace kernelpad
