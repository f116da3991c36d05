#pragma once

#include "engine/program/Protocol.h"
#include "engine/runtime/launch/Estimates.h"
#include "engine/runtime/launch/Modules.h"
#include "engine/runtime/launch/SearchBudget.h"
#include "engine/runtime/order/Hazards.h"
#include "engine/runtime/order/HeldWork.h"

#include <chrono>

namespace kernelpad::runtime {

class Footprint;

// What a launch leaves for the time when the host waits for it.
struct KernelResult {
    cudaError_t fault = cudaSuccess;
    std::string output;
    std::string errorOutput;
    std::vector<std::pair<DeviceAddress, Access>> accesses; // by block
    double milliseconds = 0;
    double estimateMilliseconds = 0;
    bool hangs = false; // or the time limit has come
};

// Runs a launch: first the search for bugs, on a capture and in the -G build, then the optimised build for the result.
class KernelRunner {
public:
    KernelRunner(CpuDevice &device, Memory &memory, Modules &modules);

    std::uint64_t nextNumber() { return m_launches++; }
    bool hasLaunched() const { return m_launches > 0; }
    // Gives the arrays that the arguments point to the types of the parameters, and lists their names.
    std::string nameArrays(const KernelWork &work);
    // Sends the findings. The accesses are gathered only if something could race with them.
    // With `pause`, a kernel that spins or takes long gives the device back now and then.
    Status<KernelResult> run(const KernelWork &work, const Actor &actor, bool mayRace, const Pause &pause);

    void noteUnsearchedWork();
    bool hasUnsearchedWork() const { return m_hasToldOfCut; }

    std::optional<std::chrono::steady_clock::time_point> deadline() const { return m_deadline; }
    Estimates &estimates() { return m_estimates; }
    // The time since the program began, less that of the search.
    std::chrono::duration<double, std::milli> deviceTime() const;

private:
    struct Searched {
        std::vector<Finding> findings;
        std::map<DeviceAddress, std::shared_ptr<const WrittenBits>> written;
        bool isComplete = false;
    };

    Searched search(const KernelWork &work, const Actor &actor, Footprint *footprint, bool mayWait);
    double estimate(const KernelWork &work, const Actor &actor, bool mayWait);
    Result<LaunchOutcome> launch(const KernelWork &work, const Launch &launch, std::vector<cpu::Observer *> observers);
    Result<LaunchOutcome> launchPausing(const KernelWork &work, std::vector<cpu::Observer *> observers,
                                        const Pause &pause, bool &hasPaused);
    [[noreturn]] void captureAndExit(const KernelWork &work, bool mayWait);

    CpuDevice &m_device;
    Memory &m_memory;
    Modules &m_modules;
    const program::Settings &m_settings;
    SearchBudget m_budget;
    Estimates m_estimates{m_device};
    std::uint64_t m_launches = 0;
    std::set<const Kernel *> m_launched;
    std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now(); // moved on by each search
    std::optional<std::chrono::steady_clock::time_point> m_deadline;
    bool m_hasToldOfCut = false;
    unsigned m_pausedLaunches = 0; // they hold addresses of the memory, which a capture would move
};

} // namespace kernelpad::runtime
