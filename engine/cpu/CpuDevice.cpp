#include "engine/cpu/CpuDevice.h"

#include "engine/base/Fail.h"
#include "engine/base/Installation.h"
#include "engine/base/Text.h"
#include "engine/cpu/CpuModule.h"
#include "engine/cpu/children/ChildQueue.h"
#include "engine/cpu/children/DeviceRuntime.h"
#include "engine/cpu/execute/CorePool.h"
#include "engine/cpu/execute/Grid.h"
#include "engine/device/Curand.h"

#include <algorithm>
#include <cstring>
#include <fmt/ranges.h>
#include <sched.h>

namespace kernelpad {
namespace cpu {
namespace {

unsigned availableCores()
{
    cpu_set_t allowed;
    const bool isKnown = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    return std::max(1U, isKnown ? static_cast<unsigned>(CPU_COUNT(&allowed)) : std::thread::hardware_concurrency());
}

Result<> checkLaunch(const Launch &launch, const KernelCode &code, const DeviceLimits &limits)
{
    KP_TRY(checkShape(launch.shape, limits, attributesOf(code)));
    const ptx::Function &kernel = *code.kernel->syntax;
    std::vector<std::uint32_t> required = kernel.requiredBlock;
    required.resize(3, 1);
    if (!kernel.requiredBlock.empty() && launch.shape.block != Dim3{required[0], required[1], required[2]})
        return fail("This kernel requires a block of {}.", fmt::join(required, " × "));
    const std::uint64_t blocks = clusterOf(launch.shape, attributesOf(code)).volume();
    if (const std::uint64_t most = (addresses::sharedSlots - 1) / (blocks + 2);
        (blocks > 1 || code.usesCluster) && code.sharedVariables.size() > most)
        return fail(ErrorKind::Unsupported, "In a cluster of {}, the CPU device's limit is {} shared arrays.",
                    counted(blocks, "block"), most - 1);
    if (launch.arguments.size() != kernel.parameters.size())
        return fail("The kernel takes {}, but the launch gives {}.", counted(kernel.parameters.size(), "argument"),
                    launch.arguments.size());
    for (std::size_t index = 0; index < launch.arguments.size(); ++index)
        if (launch.arguments[index].size() != kernel.parameters[index].bytes)
            return fail("Argument {} has {}, but its parameter has {}.", index + 1,
                        byteCount(launch.arguments[index].size()), byteCount(kernel.parameters[index].bytes));
    return {};
}

Error tooManyCooperativeBlocks(const LaunchShape &shape, std::uint64_t resident)
{
    return {ErrorKind::Input,
            fmt::format("A cooperative launch needs all its {} at once, but an H100 holds only {} of {} of this "
                        "kernel. Launch fewer, and let each thread loop over the grid.",
                        counted(shape.grid.volume(), "block"), resident, counted(shape.block.volume(), "thread")),
            "cudaErrorCooperativeLaunchTooLarge"};
}

template <class Work>
auto withinMemory(Work work) -> decltype(work())
{
    try {
        return work();
    } catch (const std::bad_alloc &) {
        return fail(ErrorKind::OutOfMemory, "This machine has too little memory left for the kernel.");
    }
}

class Interpreter final : public CpuDevice {
public:
    explicit Interpreter(DeviceInfo info)
        : m_info(std::move(info))
        , m_memory(m_info.memoryBytes)
    {
    }

    const DeviceInfo &info() const override { return m_info; }
    CpuOptions &options() override { return m_options; }
    CorePool &corePool() override { return m_corePool; }

    std::unique_ptr<CpuDevice> openMirror() override
    {
        auto mirror = std::make_unique<Interpreter>(m_info);
        mirror->m_options.optimise = m_options.optimise;
        mirror->m_memory.mirror(m_memory);
        return mirror;
    }

    Result<std::unique_ptr<Allocation>> allocate(std::uint64_t bytes, const ArrayLabel &label) override
    {
        auto allocation = KP_TRY(allocateRegion({.label = label, .size = bytes}));
        m_unwritten.insert(allocation->address());
        return allocation;
    }

    Result<> upload(DeviceAddress to, std::span<const std::byte> from) override
    {
        std::ranges::copy(from, KP_TRY(hostWrite(to, from.size())));
        return {};
    }

    Result<> download(std::span<std::byte> to, DeviceAddress from) override
    {
        std::copy_n(KP_TRY(find(from, to.size())).data(), to.size(), to.begin());
        return {};
    }

    Result<> copy(DeviceAddress to, DeviceAddress from, std::uint64_t bytes) override
    {
        if (bytes == 0)
            return {};
        m_memory.unshare(to);
        const Part target = KP_TRY(find(to, bytes));
        const Part source = KP_TRY(find(from, bytes));
        m_unwritten.erase(target.region->address);
        std::memmove(target.data(), source.data(), bytes);
        for (Observer *observer : m_options.observers)
            observer->hostCopied(*target.region, target.offset, *source.region, source.offset, bytes);
        return {};
    }

    Result<> fillBytes(DeviceAddress to, std::byte value, std::uint64_t bytes) override
    {
        std::fill_n(KP_TRY(hostWrite(to, bytes)), bytes, value);
        return {};
    }

    Result<> fillRandom(DeviceAddress to, std::uint64_t count, const RandomRequest &request) override
    {
        return fillRandomInPairs(*this, to, count, request, [&](DeviceAddress at, std::uint64_t values) -> Result<> {
            std::byte *data =
                KP_TRY(hostWrite(at, std::min(values, addresses::largestRegion) * bytesPerValue(request)));
            return generateWithCurand(DeviceKind::Cpu, data, values, request);
        });
    }

    Result<std::unique_ptr<Allocation>> map(std::span<std::byte> host, const ArrayLabel &label) override
    {
        return mapAt(reinterpret_cast<DeviceAddress>(host.data()), host, label);
    }

    Result<std::unique_ptr<Allocation>> mapAt(DeviceAddress address, std::span<std::byte> host,
                                              const ArrayLabel &label) override
    {
        return allocateRegion({.label = label, .size = host.size(), .data = host.data(), .address = address});
    }

    Result<std::byte *> bytesAt(DeviceAddress address, std::uint64_t bytes, bool isWritten) override
    {
        if (isWritten)
            return hostWrite(address, bytes);
        return KP_TRY(find(address, bytes)).data();
    }

    std::shared_ptr<HostMemory> replaceBytes(DeviceAddress start, std::shared_ptr<HostMemory> bytes) override
    {
        return m_memory.replace(start, std::move(bytes));
    }

    void relabel(DeviceAddress start, const ArrayLabel &label) override { m_memory.relabel(start, label); }

    Result<std::unique_ptr<Module>> load(const ModuleImage &image) override { return loadOver(image, {}); }

    Result<std::unique_ptr<Module>> loadAt(const ModuleImage &image, const VariablePlaces &places) override
    {
        return loadOver(image, {}, {}, places);
    }

    const ptx::Module &syntaxOf(const Module &module) const override
    {
        return static_cast<const CpuModule &>(module).syntax();
    }

    Result<std::unique_ptr<Module>> loadCapture(const LaunchCapture &capture, Build build) override
    {
        m_memory.heap().resize(capture.launch.limits.heapBytes);
        std::vector<std::unique_ptr<Allocation>> arrays;
        for (const CapturedArray &array : capture.memory)
            if (array.kind != CapturedArray::Kind::HeapBlock)
                arrays.push_back(KP_TRY(allocateRegion(
                    {.label = array.label, .size = array.contents.bytes.size(), .address = array.address})));
        return loadOver(imageOf(*capture.program, build), std::move(arrays), capture.memory);
    }

    bool isUnwritten(DeviceAddress start) const override { return m_unwritten.contains(start); }

    std::vector<CapturedArray> captureMemory(Module &module, bool withOtherModules) override
    {
        std::set<DeviceAddress> own;
        for (const auto &variable : static_cast<CpuModule &>(module).allocations())
            own.insert(variable->address());
        std::vector<CapturedArray> arrays = m_memory.capture([&](const Region &region) {
            return withOtherModules || region.symbol.empty() || own.contains(region.address);
        });
        for (CapturedArray &array : arrays)
            if (!own.contains(array.address))
                array.symbol.clear();
        return arrays;
    }

    void resetHeap() override { std::ignore = m_memory.heap().restore({}); }

    Result<> restoreMemory(std::span<const CapturedArray> memory) override { return m_memory.restore(memory); }

    Result<LaunchOutcome> launch(Module &module, const Launch &launch, const Job &job) override
    {
        auto *loaded = dynamic_cast<CpuModule *>(&module);
        if (!loaded)
            return fail("The module was loaded by another device.");
        m_unwritten.clear();
        return withinMemory([&]() -> Result<LaunchOutcome> {
            ChildQueue children(loaded->syntax(), m_memory.heap());
            LaunchOutcome outcome = KP_TRY(runGrid(*loaded, launch, m_options, children, job));
            if (m_options.runsChildren)
                KP_TRY(children.runAll(
                    outcome, [&](const ChildLaunch &child) { return runChild(*loaded, child, children, job); }));
            return outcome;
        });
    }

private:
    class RegionOwner final : public Allocation {
    public:
        RegionOwner(Interpreter &device, const Region &region)
            : m_device(device)
            , m_region(region)
        {
            for (Observer *observer : m_device.m_options.observers)
                observer->allocated(m_region);
        }

        ~RegionOwner() override
        {
            for (Observer *observer : m_device.m_options.observers)
                observer->freed(m_region);
            m_device.m_unwritten.erase(m_region.address);
            m_device.m_memory.free(m_region);
        }

        DeviceAddress address() const override { return m_region.address; }
        std::uint64_t size() const override { return m_region.size; }

    private:
        Interpreter &m_device;
        const Region &m_region;
    };

    struct Part {
        const Region *region = nullptr; // null for no bytes
        std::uint64_t offset = 0;

        std::byte *data() const { return region ? region->data + offset : nullptr; }
    };

    Result<LaunchOutcome> runGrid(CpuModule &module, const Launch &launch, CpuOptions options, ChildQueue &children,
                                  const Job &job)
    {
        const KernelCode &code = *KP_TRY(module.kernel(launch.symbol, decodeOptionsFor(options)));
        KP_TRY(checkLaunch(launch, code, m_info.limits));
        m_memory.heap().resize(launch.limits.heapBytes);
        std::unique_ptr<Allocation> workspace;
        if (launch.cooperative && options.blocks.count > 0) {
            workspace = KP_TRY(allocateRegion({.label = {"the grid's barrier"}, .size = 8}));
            options.blocks = {};
            options.chooseBlock = {};
        }
        const unsigned wanted = options.cores == 0 ? m_info.multiprocessors : options.cores;
        const unsigned cores = options.observers.empty() ? wanted : 1;
        if (cores > 1 && !options.probes) // whoever listens to probes has done so for the arrays that are written
            m_memory.unshareAll();
        Grid grid({module.syntax(), code, launch, options, job, m_memory, m_corePool, cores,
                   clusterOf(launch.shape, attributesOf(code)), children,
                   workspace ? m_memory.find(workspace->address()).region : nullptr});
        if (launch.cooperative && launch.shape.grid.volume() > grid.residentBlocks())
            return std::unexpected(tooManyCooperativeBlocks(launch.shape, grid.residentBlocks()));
        return grid.run();
    }

    Result<LaunchOutcome> runChild(CpuModule &module, const ChildLaunch &child, ChildQueue &children, const Job &job)
    {
        constexpr std::uint64_t childrenForReport = 64; // since each may be too short to make its own
        if (child.number % childrenForReport == 0)
            job.report({"Running " + child.name});
        CpuOptions options{m_options.cores, m_options.optimise, m_options.observers};
        options.reaching = m_options.reaching;
        std::erase_if(options.observers, [](const Observer *observer) { return !observer->interests().childLaunches; });
        for (Observer *observer : options.observers)
            if (auto *interested = dynamic_cast<ChildObserver *>(observer))
                interested->childStarts(child);
        if (child.isBuiltIn && !m_builtIns)
            m_builtIns = KP_TRY(load({std::string(builtInChildPtx())}));
        return runGrid(child.isBuiltIn ? static_cast<CpuModule &>(*m_builtIns) : module, child.launch,
                       std::move(options), children, job);
    }

    // A variable takes the place of the captured array of its symbol.
    Result<std::unique_ptr<Module>> loadOver(const ModuleImage &image, std::vector<std::unique_ptr<Allocation>> arrays,
                                             std::span<const CapturedArray> captured = {},
                                             const VariablePlaces &places = {})
    {
        const auto allocateVariable = [&](Region region) {
            if (const auto same = std::ranges::find(captured, region.symbol, &CapturedArray::symbol);
                same != captured.end() && !isCompilerMade(region.symbol)) {
                region.address = same->address;
                std::erase_if(arrays, [&](const auto &array) { return array->address() == region.address; });
            }
            auto allocation = allocateRegion(region);
            if (allocation) // it starts as zeros
                std::ignore = hostWrite((*allocation)->address(), region.size);
            return allocation;
        };
        auto module = KP_TRY(withinMemory([&] { return CpuModule::load(image, *this, allocateVariable, places); }));
        std::ranges::move(arrays, std::back_inserter(module->allocations()));
        return module;
    }

    Result<std::unique_ptr<Allocation>> allocateRegion(Region region)
    {
        const Region &placed = *KP_TRY(m_memory.allocate(std::move(region)));
        return std::make_unique<RegionOwner>(*this, placed);
    }

    Result<Part> find(DeviceAddress address, std::uint64_t bytes) const
    {
        if (bytes == 0)
            return Part{};
        const Extent extent = m_memory.find(address);
        const std::uint64_t offset = address - extent.start;
        if (offset >= extent.readable || bytes > extent.readable - offset)
            return fail("The {} at address {:#x} are not all inside one allocation.", byteCount(bytes), address);
        return Part{extent.region, offset};
    }

    Result<std::byte *> hostWrite(DeviceAddress address, std::uint64_t bytes)
    {
        m_memory.unshare(address, m_options.cores == 0 ? m_info.multiprocessors : m_options.cores);
        const Part part = KP_TRY(find(address, bytes));
        if (part.region) {
            m_unwritten.erase(part.region->address);
            for (Observer *observer : m_options.observers)
                observer->hostWrote(*part.region, part.offset, bytes);
        }
        return part.data();
    }

    static DecodeOptions decodeOptionsFor(const CpuOptions &options)
    {
        DecodeOptions decoding{.optimise = options.optimise, .observed = !options.observers.empty()};
        decoding.hasProbes = options.probes != nullptr;
        for (const Observer *observer : options.observers) {
            decoding.announceStatements |= observer->interests().instructions;
            decoding.announceSequences |= observer->interests().sequences;
            decoding.watchOperands |= observer->interests().operands;
            decoding.keepRegisters |= observer->interests().registers;
        }
        return decoding;
    }

    DeviceInfo m_info;
    CpuOptions m_options;
    GlobalMemory m_memory;
    std::set<DeviceAddress> m_unwritten; // allocated since the last launch, and not written by the host
    std::unique_ptr<Module> m_builtIns;
    CorePool m_corePool;
};

} // namespace
} // namespace cpu

DeviceInfo cpuDeviceInfo()
{
    return {.kind = DeviceKind::Cpu,
            .name = "CPU (sm_90)",
            .architecture = "sm_90",
            .memoryBytes = machineMemoryBytes(),
            .multiprocessors = cpu::availableCores()};
}

std::unique_ptr<CpuDevice> openCpuDevice()
{
    return std::make_unique<cpu::Interpreter>(cpuDeviceInfo());
}

} // namespace kernelpad
