#include "engine/base/Files.h"

#include "engine/base/Fail.h"
#include "engine/base/Text.h"

#include <algorithm>
#include <atomic>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vector>

namespace kernelpad {
namespace fs = std::filesystem;
namespace {

std::unexpected<Error> fileError(std::string_view verb, const fs::path &path)
{
    const std::string reason = std::generic_category().message(errno);
    return fail(ErrorKind::Io, "Cannot {} {}: {}.", verb, path.string(), reason);
}

std::uint64_t bytesBelow(const fs::directory_entry &entry)
{
    std::error_code ignored;
    if (entry.is_regular_file(ignored)) {
        const auto size = entry.file_size(ignored);
        return ignored ? 0 : size;
    }
    std::uint64_t total = 0;
    if (!entry.is_symlink(ignored))
        for (const auto &child : fs::directory_iterator(entry, ignored))
            total += bytesBelow(child);
    return total;
}

} // namespace

Descriptor::~Descriptor()
{
    if (m_number >= 0)
        ::close(m_number);
}

Result<Descriptor> openRegularFile(const fs::path &path)
{
    Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status{};
    if (!file || ::fstat(file.get(), &status) != 0)
        return fileError("read", path);
    if (!S_ISREG(status.st_mode))
        return fail(ErrorKind::Io, "Cannot read {}: it is not a file.", path.string());
    return file;
}

Result<std::string> readFile(const fs::path &path, std::uint64_t maxBytes)
{
    const Descriptor file = KP_TRY(openRegularFile(path));
    const auto size = static_cast<std::uint64_t>(std::max<off_t>(0, ::lseek(file.get(), 0, SEEK_END)));
    if (size > maxBytes)
        return fail("{} is {}; the limit is {}.", path.string(), byteCount(size), byteCount(maxBytes));
    std::string contents(size, '\0');
    for (std::size_t done = 0; done < contents.size();) {
        const ssize_t count = ::pread(file.get(), contents.data() + done, size - done, static_cast<off_t>(done));
        if (count < 0)
            return fileError("read", path);
        done += count;
        if (count == 0)
            contents.resize(done);
    }
    return contents;
}

std::string fileStamp(const fs::path &path)
{
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0)
        return {};
    return fmt::format("{}:{}:{}:{}.{}", status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec,
                       status.st_mtim.tv_nsec);
}

bool writeAll(int descriptor, std::string_view bytes)
{
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR)
            return false;
        bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
    return true;
}

Result<> writeFileAtomically(const fs::path &path, std::span<const std::string_view> parts)
{
    static std::atomic<unsigned> serial;
    std::error_code error;
    const fs::path target = fs::is_symlink(path, error) ? fs::weakly_canonical(path, error) : path;
    struct stat existing{};
    const bool exists = ::stat(target.c_str(), &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode))
        return fail(ErrorKind::Io, "Cannot write {}: it is not a file.", path.string());
    if (exists && ::access(target.c_str(), W_OK) != 0)
        return fileError("write", path);

    const fs::path temporary = target.parent_path() / fmt::format(".kernelpad-{}-{}.tmp", ::getpid(), serial++);
    const Descriptor file(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file)
        return fileError("write", path);
    if (exists)
        ::fchmod(file.get(), existing.st_mode & 0777);
    if (std::ranges::all_of(parts, [&](std::string_view part) { return writeAll(file.get(), part); })
        && ::fsync(file.get()) == 0 && ::rename(temporary.c_str(), target.c_str()) == 0)
        return {};
    const auto failure = fileError("write", path);
    ::unlink(temporary.c_str());
    return failure;
}

Result<> writeFileAtomically(const fs::path &path, std::string_view contents)
{
    return writeFileAtomically(path, std::span(&contents, 1));
}

void trimFolder(const fs::path &folder, std::uint64_t maxBytes)
{
    std::error_code ignored;
    std::vector<std::pair<fs::file_time_type, fs::directory_entry>> entries;
    for (const auto &entry : fs::directory_iterator(folder, ignored))
        entries.emplace_back(entry.last_write_time(ignored), entry);
    std::ranges::sort(entries, std::greater{});
    std::uint64_t total = 0;
    for (const auto &[time, entry] : entries)
        if ((total += bytesBelow(entry)) > maxBytes)
            fs::remove_all(entry, ignored);
}

} // namespace kernelpad
