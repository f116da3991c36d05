#pragma once

#include "engine/base/Error.h"

#include <filesystem>
#include <span>
#include <string_view>
#include <utility>

namespace kernelpad {

// Owns a file descriptor.
class Descriptor {
public:
    explicit Descriptor(int number = -1)
        : m_number(number)
    {
    }
    Descriptor(Descriptor &&other) noexcept
        : m_number(std::exchange(other.m_number, -1))
    {
    }
    Descriptor &operator=(Descriptor other) noexcept
    {
        std::swap(m_number, other.m_number);
        return *this;
    }
    ~Descriptor();

    int get() const { return m_number; }
    explicit operator bool() const { return m_number >= 0; }

private:
    int m_number;
};

constexpr std::uint64_t maxTextFileBytes = std::uint64_t{64} << 20;

// Refuses anything but a regular file, so that a project that names /dev/zero or a pipe cannot hang us.
Result<Descriptor> openRegularFile(const std::filesystem::path &path);
Result<std::string> readFile(const std::filesystem::path &path, std::uint64_t maxBytes = maxTextFileBytes);

// Changes whenever the file does; empty when there is no such file.
std::string fileStamp(const std::filesystem::path &path);

// Leaves either the old contents or the new, never a mixture. Keeps permissions and follows links.
Result<> writeFileAtomically(const std::filesystem::path &path, std::span<const std::string_view> parts);
Result<> writeFileAtomically(const std::filesystem::path &path, std::string_view contents);

// False, with errno set, when not everything could be written.
bool writeAll(int descriptor, std::string_view bytes);

// Deletes the least recently modified entries of a cache folder until the rest fit.
void trimFolder(const std::filesystem::path &folder, std::uint64_t maxBytes);

} // namespace kernelpad
