#include "engine/runtime/launch/Resources.h"

#include "engine/compiler/messages/Log.h"
#include "engine/program/build/Toolkit.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kernelpad::runtime {
namespace {

Result<std::string> assemblersReport(const std::string &ptx)
{
    const program::Toolkit toolkit = KP_TRY(program::findToolkit());
    std::error_code ignored;
    const auto scratch = KP_TRY(program::ScratchFolder::create(std::filesystem::temp_directory_path(ignored)));
    const std::filesystem::path input = scratch.path() / "module.ptx";
    KP_TRY(program::writeScratchFile(input, ptx));
    const std::filesystem::path report = scratch.path() / "report";
    const std::vector<std::string> words{toolkit.nvcc.parent_path() / "ptxas",
                                         "-v",
                                         ptx.contains(".target sm_90a") ? "-arch=sm_90a" : "-arch=sm_90",
                                         input,
                                         "-o",
                                         scratch.path() / "module.cubin"};
    // runTool() needs a process group of its own, which a confined program cannot make.
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, report.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
    if (pid_t child = 0;
        posix_spawn(&child, words[0].c_str(), &actions, nullptr, program::pointersTo(words).data(), environ) == 0)
        TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
    posix_spawn_file_actions_destroy(&actions);
    return readFile(report);
}

} // namespace

KernelResources resourcesOf(const Kernel &kernel)
{
    if (kernel.info && kernel.info->resources.registers != 0)
        return kernel.info->resources;
    LoadedModule &module = *kernel.module;
    if (!module.assembled)
        module.assembled = parseLog(assemblersReport(module.code.program->optimised.ptx).value_or("")).resources;
    KernelResources resources = (*module.assembled)[kernel.symbol];
    resources.constantBytes = kernel.info ? kernel.info->resources.constantBytes : 0;
    return resources;
}

} // namespace kernelpad::runtime
