#pragma once

#include "engine/analysis/trace/Replay.h"
#include "engine/runner/Execution.h"

namespace kernelpad {

// A project's -G build set up on the CPU device, with what its traces need to know of the source.
class Stage {
public:
    // `prepared` has compiled.
    static Result<std::unique_ptr<Stage>> create(Workbench &workbench, Prepared prepared, const Job &job);

    Execution &execution() { return *m_execution; }
    CpuDevice &device() { return static_cast<CpuDevice &>(m_station.device()); }
    // Of the launch that is next to run. It must not outlive this Stage.
    Result<std::unique_ptr<trace::Replay>> replay(RunPoint point);

private:
    Stage(Station &station, Prepared prepared);

    Result<> readSource(const Job &job);
    Result<std::vector<trace::SubjectArray>> arraysFor(const Launch &launch);
    Result<bool> holdsNothingYet(std::size_t buffer);

    Station &m_station;
    Prepared m_prepared;
    std::optional<Execution> m_execution;
    trace::Subject m_common; // what is the same for every launch
};

} // namespace kernelpad
