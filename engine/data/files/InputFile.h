#pragma once

#include "engine/base/Files.h"
#include "engine/base/Job.h"

#include <vector>

namespace kernelpad {

// An open data file. It is read rather than mapped, because a mapped file that its author saves again kills the reader.
class InputFile {
public:
    static Result<InputFile> open(const std::filesystem::path &path);

    std::uint64_t size() const { return m_size; }
    // Up to `count` bytes: fewer when the file ends first.
    Result<std::vector<std::byte>> read(std::uint64_t offset, std::uint64_t count, const Job &job = {}) const;

private:
    Descriptor m_file;
    std::uint64_t m_size = 0;
};

} // namespace kernelpad
