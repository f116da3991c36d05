#pragma once

#include "engine/device/LaunchCapture.h"

namespace kernelpad {

namespace cpu {
class CorePool;
class HostMemory;
class Observer;
class Probes;
} // namespace cpu
namespace ptx {
struct Module;
}

// Blocks by their flat index, x fastest.
struct BlockRange {
    std::uint64_t first = 0;
    std::uint64_t count = ~std::uint64_t{0};
};

struct CpuOptions {
    unsigned cores = 0; // 0 for all that this process may use
    // Off, each PTX statement runs as written. The results are the same.
    bool optimise = true;
    // Told of every launch, allocation and copy, in order. With any, launches run on one core, the same each time.
    std::vector<cpu::Observer *> observers;
    BlockRange blocks; // the others are skipped, unless the launch is cooperative
    bool runsChildren = true; // the launches that a kernel makes
    // On one core, or with `probes`: given the next block in order, the one to run. Those between are skipped.
    std::function<std::uint64_t(std::uint64_t)> chooseBlock;
    // On one core: called now and then, and often while all threads spin on global memory. Until it returns, others may
    // allocate, copy and launch, but not capture or free. True says that they may yet end the spin.
    std::function<bool(bool isSpinning)> pause;
    cpu::Probes *probes = nullptr; // with it, the PTX may have `probe` statements
    // With observers, called before each access to these generic addresses; with any run, before printf() reads a
    // string. It may call replaceBytes().
    std::function<void(DeviceAddress, std::uint64_t bytes, bool isWrite)> reaching;
};

// Memory that exists already, for a module's variable.
struct VariablePlace {
    DeviceAddress address = 0;
    bool keepsContents = false; // otherwise it gets the variable's initial value
};

using VariablePlaces = std::map<std::string, VariablePlace, std::less<>>; // by symbol

// Runs PTX on the processor.
class CpuDevice : public Device {
public:
    // May be changed between launches.
    virtual CpuOptions &options() = 0;

    virtual cpu::CorePool &corePool() = 0;
    // A device with the same arrays, which it must not outlive, and no heap. It writes the same bytes where they are
    // writable now. At the same time as this one, it may launch a kernel that this one has launched with such options.
    virtual std::unique_ptr<CpuDevice> openMirror() = 0;

    // Frees every block from malloc().
    virtual void resetHeap() = 0;

    // Lets kernels reach the host's own bytes, at the host's address. They must outlive the Allocation.
    virtual Result<std::unique_ptr<Allocation>> map(std::span<std::byte> host, const ArrayLabel &label) = 0;
    // The same bytes at a device address: a new one for 0, or that of an Allocation that is gone.
    virtual Result<std::unique_ptr<Allocation>> mapAt(DeviceAddress address, std::span<std::byte> host,
                                                      const ArrayLabel &label) = 0;
    // Where the bytes of a range inside one allocation are, until the next launch, capture or write.
    virtual Result<std::byte *> bytesAt(DeviceAddress address, std::uint64_t bytes, bool isWritten) = 0;
    // Kernels use these bytes in place of the array's own, and may write them, until restoreMemory(). It gives
    // the earlier ones, or null if those were not the device's.
    virtual std::shared_ptr<cpu::HostMemory> replaceBytes(DeviceAddress start,
                                                          std::shared_ptr<cpu::HostMemory> bytes) = 0;
    virtual void relabel(DeviceAddress start, const ArrayLabel &label) = 0;
    virtual Result<std::unique_ptr<Module>> loadAt(const ModuleImage &image, const VariablePlaces &places) = 0;
    virtual const ptx::Module &syntaxOf(const Module &module) const = 0;

    // Whether it was allocated after the last launch, and the host has written none of it.
    virtual bool isUnwritten(DeviceAddress start) const = 0;
    // The buffers, the module's variables and the blocks from malloc(). Only the last are copied. The variables of
    // other modules count as buffers if they are wanted.
    virtual std::vector<CapturedArray> captureMemory(Module &module, bool withOtherModules = false) = 0;
    // Puts back what captureMemory() gave, here or on the device that loadCapture()'s input came from.
    virtual Result<> restoreMemory(std::span<const CapturedArray> memory) = 0;
    // Allocates a capture's arrays at their addresses, for as long as the module lasts.
    virtual Result<std::unique_ptr<Module>> loadCapture(const LaunchCapture &capture, Build build) = 0;
};

DeviceInfo cpuDeviceInfo();
std::unique_ptr<CpuDevice> openCpuDevice();

} // namespace kernelpad
