#pragma once

#include "engine/program/build/Toolkit.h"
#include "engine/tasks/Worker.h"

#include <mutex>

namespace kernelpad {

// Brings the launches of a program that runs on another machine to this one, where they are traced and counted.
class RemoteLaunches {
public:
    RemoteLaunches(std::shared_ptr<Worker> remote, Project project, DeviceChoice device)
        : m_remote(std::move(remote))
        , m_project(std::move(project))
        , m_device(device)
    {
    }

    // Gives the project a `launchFile`, which lasts as long as this object. Any thread may ask; the first to do so
    // waits for the program to run again up to that launch.
    Result<Project> withLaunch(Project project, std::uint32_t launch, const Job &job);

private:
    const std::shared_ptr<Worker> m_remote;
    const Project m_project;
    const DeviceChoice m_device;
    std::timed_mutex m_mutex;
    std::optional<program::ScratchFolder> m_folder;
};

} // namespace kernelpad
