#pragma once

#include "engine/device/FindingKind.h"

#include <optional>
#include <string>

// What is found in whole programs, between the host and the device.
namespace kernelpad::cause {

// A kernel used memory that it cannot reach.
struct UnreachableMemory {
    enum Owner : std::uint8_t { Host, HostSideOfVariable, Freed };

    static constexpr auto kind = FindingKind::OutOfBounds;
    AccessKind access = AccessKind::Load;
    Owner owner = Host;
    std::uint64_t address = 0;
    std::string array; // the Finding's other location is where it was freed
};

// The host used memory that it cannot reach.
struct HostAccess {
    static constexpr auto kind = FindingKind::HostAccess;
    AccessKind access = AccessKind::Load;
    std::string expression; // "d_a[3]"
    std::string function; // of a library, if that made the access
    bool isFreed = false;
};

struct WrongDeallocator {
    static constexpr auto kind = FindingKind::HostAccess;
    std::string array;
    std::string used; // "free"
    std::string right; // "cudaFreeHost"
};

struct ApiError {
    static constexpr auto kind = FindingKind::ApiError;
    std::string call; // "cudaMemcpy", "the launch of add"
    std::string error; // "cudaErrorInvalidValue"
    std::string reason;
    std::string remedy;
};

struct Crash {
    static constexpr auto kind = FindingKind::Crash;
    int signal = 0;
    std::optional<std::uint64_t> address;
    std::uint64_t stackBytes = 0; // the stack's size, if it overflowed
};

// One side of a race between streams, or between a stream and the host.
struct Party {
    std::string name; // a kernel or a call; empty for the host
    std::uint32_t stream = 0;
    AccessKind access = AccessKind::Load;
    int line = 0; // of the host's call or access
};

struct MissingWait {
    static constexpr auto kind = FindingKind::Race;
    Party earlier;
    Party later;
    std::string expression;
};

struct UnawaitedEvent {
    static constexpr auto kind = FindingKind::Race;
};

struct UnawaitedOutput {
    static constexpr auto kind = FindingKind::Race;
    std::string kernel;
};

// The Finding's other location is the copy that brought it to the host, if there was one.
struct UnwrittenOnHost {
    static constexpr auto kind = FindingKind::UninitializedRead;
    std::string expression;
    std::string function; // of a library, if that read it
    bool isHostArray = false; // from malloc() or new, as opposed to the device's data
};

// A copy reaches past the end of memory from malloc() or new.
struct HostOverrun {
    static constexpr auto kind = FindingKind::OutOfBounds;
    AccessKind access = AccessKind::Load;
    std::string call;
    std::string array;
    std::uint64_t bytes = 0;
    std::uint64_t arrayBytes = 0;
};

} // namespace kernelpad::cause
