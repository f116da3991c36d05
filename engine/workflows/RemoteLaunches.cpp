#include "engine/workflows/RemoteLaunches.h"

#include "engine/base/Files.h"
#include "engine/base/Installation.h"
#include "engine/workflows/LaunchProject.h"

namespace kernelpad {

Result<Project> RemoteLaunches::withLaunch(Project project, std::uint32_t launch, const Job &job)
{
    constexpr std::uint64_t maxKeptBytes = std::uint64_t{1} << 30;
    std::unique_lock lock(m_mutex, std::defer_lock);
    while (!lock.try_lock_for(std::chrono::milliseconds(50)))
        KP_TRY(job.checkStop());
    if (!m_folder) {
        trimFolder(cacheFolder("launches"), 8 * maxKeptBytes); // left behind by killed processes
        m_folder.emplace(KP_TRY(program::ScratchFolder::create(cacheFolder("launches"))));
    }
    const std::string file = m_folder->path() / std::to_string(launch);
    if (fileStamp(file).empty()) {
        std::string bytes;
        program::appendMessage(bytes, KP_TRY(fetchLaunch(*m_remote, m_project, launch, m_device, job)));
        trimFolder(m_folder->path(), maxKeptBytes);
        KP_TRY(writeFileAtomically(file, bytes));
    }
    project.program->launchFile = file;
    return project;
}

} // namespace kernelpad
