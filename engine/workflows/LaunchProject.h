#pragma once

#include "engine/program/Protocol.h"
#include "engine/tasks/Worker.h"

namespace kernelpad {

// Runs a program up to one launch, and gives that launch with all of its bytes.
Result<program::LaunchCaptured> fetchLaunch(Worker &worker, const Project &project, std::uint32_t launch,
                                            const DeviceChoice &device, const Job &job);

// Saves such a launch as a project with its real data, which goes into a new folder
// beside the file. It replaces no file.
Result<> saveLaunchAsProject(Worker &worker, const Project &project, std::uint32_t launch, const DeviceChoice &device,
                             const std::filesystem::path &file, const Job &job = {});

} // namespace kernelpad
