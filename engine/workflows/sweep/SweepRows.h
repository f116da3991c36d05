#pragma once

#include "engine/runner/RunResult.h"
#include "engine/workflows/sweep/SweepSpace.h"

namespace kernelpad {

struct SweepRow {
    VariantId id = 0;
    std::vector<Constant> constants; // one of each axis
    DeviceInfo device; // it has no name when the variant never got there
    bool passed = false; // it ran, with no finding, and every check held
    std::optional<double> milliseconds; // of all launches: medians on a GPU, simulation on the CPU device
    std::optional<double> spread; // of the longest launch
    std::optional<double> estimate; // of a GPU's milliseconds, for a variant that ran on the CPU device
    std::uint32_t registers = 0; // the most of any launched kernel
    std::string problem; // why it did not pass
    std::vector<Finding> findings;
    Coverage analysis = Coverage::Off;
    bool isReused = false; // an earlier sweep measured it

    std::optional<double> time() const { return estimate ? estimate : milliseconds; } // what it is ranked by
    bool isSimulationTime() const { return device.kind == DeviceKind::Cpu && !estimate; }
};

SweepRow sweepRowOf(const RunResult &result);

// Equal for two devices just when their times can be compared: "NVIDIA H200 (sm_90, 132 SMs, 140 GiB)".
std::string hardwareOf(const DeviceInfo &device);

struct Sweep {
    std::vector<SweepRow> rows;
    bool isComplete = false; // every variant that the constraints allow has a row
    std::optional<Error> error; // why it ended early, unless its budget did that

    // The rows that passed, fastest first, in one list for each kind of GPU and one for estimates. A simulation's
    // times count only when there are no others.
    std::vector<std::vector<std::size_t>> rankings() const;
    std::optional<std::size_t> best() const; // none when there are several rankings
    std::vector<std::string> hardware() const; // all that the rows ran on
    bool hasEstimates() const;
    bool isSimulated() const; // no row ran on a GPU
    std::string csv() const;
};

} // namespace kernelpad
