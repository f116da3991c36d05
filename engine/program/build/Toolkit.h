#pragma once

#include "engine/device/Device.h"
#include "engine/program/process/Process.h"

#include <atomic>
#include <memory>

namespace kernelpad::program {

// Names the nvcc to use, ahead of any toolkit's.
constexpr const char *nvccVariable = "KERNELPAD_NVCC";

// nvcc, with the host compiler that belongs to it.
struct Toolkit {
    std::filesystem::path nvcc;
    std::filesystem::path hostCompiler;
    std::filesystem::path includes;
    std::filesystem::path libraries;
    // Shared by the copies that the steps of a build make. 0 until the compiler has been asked.
    std::shared_ptr<std::atomic<int>> knownHostVersion = std::make_shared<std::atomic<int>>(0);

    int hostCompilerVersion() const; // 14 for GCC 14.2
    std::filesystem::path prefix() const { return nvcc.parent_path().parent_path(); }
    int version() const; // 12090 for CUDA 12.9; 0 when its headers do not tell
    // Whether the system or the toolkit has a header of this name.
    bool hasHeader(const std::string &name) const;
    // What the tools and the programs that they build must be able to read.
    std::vector<std::filesystem::path> folders() const;
};

Result<Toolkit> findToolkit();

// What -ccbin means: a compiler, its folder, or its name on PATH. Nothing when there is no such.
std::optional<std::filesystem::path> hostCompilerNamed(const std::string &name);

// The libstdc++ that Kernelpad runs with. A program needs the same, which may be newer than its compiler's.
std::filesystem::path standardLibrary();

// What every program is linked with, after its runtime.
std::vector<std::string> systemLinkFlags();

// For a confined process, with none of the user's variables but those that choose devices and libraries.
std::vector<std::string> plainEnvironment(const std::filesystem::path &temporaryFolder);

// What all steps of one build share.
struct Tools {
    Toolkit toolkit;
    DeviceKind device = DeviceKind::Cpu;
    bool isConfined = true;
    bool isInPlace = false; // in the user's own folder and environment, as under a Makefile

    // Only `scratch` can be written, and unless the build is in place it is the current folder.
    Result<ToolOutcome> run(std::vector<std::string> words, const std::filesystem::path &scratch, const Job &job,
                            std::vector<std::filesystem::path> readable = {}) const;
};

// A new folder that is deleted with this object.
class ScratchFolder {
public:
    static Result<ScratchFolder> create(const std::filesystem::path &parent);
    ScratchFolder(ScratchFolder &&other) noexcept
        : m_path(std::exchange(other.m_path, {}))
    {
    }
    ~ScratchFolder();

    const std::filesystem::path &path() const { return m_path; }
    void keep() { m_path.clear(); }

private:
    ScratchFolder() = default;

    std::filesystem::path m_path;
};

// With its folders, and with no wait for the disk.
Result<> writeScratchFile(const std::filesystem::path &path, std::string_view contents);

} // namespace kernelpad::program
