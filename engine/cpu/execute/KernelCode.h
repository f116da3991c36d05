#pragma once

#include "engine/cpu/Site.h"
#include "engine/cpu/execute/NativeCode.h"
#include "engine/cpu/memory/Region.h"
#include "engine/debug/DebugInfo.h"

#include <memory>
#include <mutex>

namespace kernelpad::cpu {

constexpr std::uint64_t alignedUp(std::uint64_t bytes, std::uint64_t alignment)
{
    return (bytes + alignment - 1) / alignment * alignment;
}

enum class RowKind : std::uint8_t { Predicate, Narrow, Wide };

constexpr std::uint32_t bytesOf(RowKind kind)
{
    return kind == RowKind::Predicate ? bankSlots : kind == RowKind::Narrow ? 4 * warpSize : 8 * warpSize;
}

struct Row {
    Operand operand;
    RowKind kind = RowKind::Narrow;
};

struct Routine {
    std::vector<Instruction> instructions;
    std::vector<std::vector<Operand>> longOperandLists; // what the instructions' allOperands point into
};

// See WaitLoopRegisters.
struct WaitLoop {
    const Instruction *head = nullptr;
    const Instruction *end = nullptr;
    const Instruction *latch = nullptr;
    std::vector<Row> counters;
};

// A frame is the function's registers, followed by each lane's local memory.
struct FunctionCode {
    const ptx::Function *syntax = nullptr;
    Routine body;
    std::vector<Row> parameters;
    std::vector<Row> results;
    std::int64_t signature = 0; // equal where the rows of the parameters and the results are
    std::uint32_t registerBytes = 0;
    std::uint32_t localStride = 0;
    Region local{.space = Space::Local};
    std::map<std::string_view, std::uint64_t> localOffsets;
    std::map<std::string_view, Row> namedRegisters; // those that DecodeOptions asked to keep
    std::uint64_t gpuFrameBytes = 0; // what a call takes of a GPU's stack
    std::vector<WaitLoop> waitLoops; // a loop comes before those inside it
    bool onlySleeps = false;

    std::size_t frameBytes() const { return registerBytes + std::size_t{localStride} * warpSize; }
};

struct DecodeOptions {
    bool optimise = true;
    bool observed = false;
    bool announceStatements = false;
    bool announceSequences = false;
    bool keepRegisters = false;
    bool watchOperands = false;
    bool hasProbes = false;

    auto operator<=>(const DecodeOptions &) const = default;
};

// A kernel and every function that it can reach, ready to run.
struct KernelCode {
    std::vector<std::unique_ptr<FunctionCode>> functions; // by place in the module; null where unreachable
    std::map<DeviceAddress, const FunctionCode *> functionsByAddress;
    const FunctionCode *kernel = nullptr;
    std::vector<Site> sites;
    std::map<std::uint32_t, std::uint32_t> inlinedCalls; // for each site that inlineCalls() made, its call's
    std::map<std::uint32_t, std::string_view> userFiles; // by number
    std::vector<std::uint32_t> userPlaces; // for each place, the nearest that is the user's
    // Read when a finding in a -G build first needs a call stack.
    mutable std::once_flag debugInfoRead;
    mutable debug::DebugInfo debugInfo;

    // By Bank. The prologues fill the Launch, Block and Warp banks.
    std::array<std::uint32_t, bankSlots> bankBytes{};
    std::array<Routine, bankSlots> prologues;

    std::vector<std::uint64_t> parameterOffsets;
    std::uint64_t parameterBytes = 0;
    std::vector<Region> sharedVariables; // the first is the dynamic memory, of no size yet
    std::uint64_t staticSharedBytes = 0;
    bool needsGpuAddresses = false; // swizzles and descriptors depend on the low bits of shared addresses
    bool usesCluster = false; // even one of a single block
    std::uint32_t gpuRegisters = 0; // of a thread; 0 when unknown

    // For each site of a barrier, or of a call that leads to one, the bit that stands for it in skip marks.
    std::map<std::uint32_t, std::uint64_t> barrierBits;
    // For each site in a debug build's library code that the device cannot run. Such code keeps branches that are
    // never taken, so it is refused only when a thread gets there.
    std::map<std::uint32_t, std::string> lateRefusals;

    std::unique_ptr<NativeKernel> native; // null where the kernel is only interpreted
};

// The Error for a statement, reached from `userSite`, with the `reason` that the device cannot run it.
Error refusalOf(const Site &site, const Site &userSite, std::string_view reason);
std::string lackOf(std::string_view feature); // such a reason
// "tile" for "_ZZ6matmulPfE4tile"
std::string sourceNameOf(std::string_view symbol);

} // namespace kernelpad::cpu
