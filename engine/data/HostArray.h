#pragma once

#include "engine/base/Job.h"
#include "engine/data/Type.h"

#include <cstddef>
#include <memory>
#include <span>

namespace kernelpad {

// Brings the bytes of a large result over from a remote worker, part by part. Safe to use from any thread.
class ByteFetcher {
public:
    virtual ~ByteFetcher() = default;
    virtual bool has(std::uint64_t offset, std::uint64_t size) const = 0;
    virtual Result<> fetch(std::uint64_t offset, std::uint64_t size, const Job &job) = 0;
};

// Immutable bytes and whatever keeps them alive: a vector, a mapped file, memory shared with a worker.
struct SharedBytes {
    std::span<const std::byte> bytes;
    std::shared_ptr<const void> owner;
    std::shared_ptr<ByteFetcher> remote; // when set, bytes read as zero until they are fetched

    bool has(std::uint64_t offset, std::uint64_t size) const { return !remote || remote->has(offset, size); }
    bool complete() const { return has(0, bytes.size()); }
    // These wait for the network.
    Result<> fetch(std::uint64_t offset, std::uint64_t size, const Job &job = {}) const
    {
        return remote ? remote->fetch(offset, size, job) : Result<>();
    }
    Result<> fetchAll(const Job &job = {}) const { return fetch(0, bytes.size(), job); }

    static SharedBytes from(std::vector<std::byte> bytes)
    {
        auto owner = std::make_shared<const std::vector<std::byte>>(std::move(bytes));
        return {*owner, owner};
    }
};

// Refuses a size that this machine cannot hold, which a file or a project may well claim.
Result<std::vector<std::byte>> zeroedBytes(std::uint64_t size);

// A typed array on the host. Copies are cheap and safe to read from any thread.
struct HostArray {
    Type type;
    Shape shape;
    SharedBytes data;

    std::uint64_t count() const { return type.size == 0 ? 0 : data.bytes.size() / type.size; }
    const std::byte *element(std::uint64_t index) const { return data.bytes.data() + index * type.size; }
};

} // namespace kernelpad
