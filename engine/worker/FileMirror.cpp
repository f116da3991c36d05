#include "engine/worker/FileMirror.h"

#include "engine/base/Fail.h"
#include "engine/base/Files.h"
#include "engine/base/Installation.h"
#include "engine/base/Text.h"

#include <algorithm>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

namespace kernelpad {
namespace {

constexpr std::uint64_t maxUploadCacheBytes = std::uint64_t{8} << 30;

Result<std::filesystem::path> uploadedFile(const std::string &key)
{
    if (key.empty() || !std::ranges::all_of(key, isIdentifierCharacter))
        return fail(ErrorKind::Worker, "A file was offered under a malformed key.");
    return cacheFolder("uploads") / key;
}

std::filesystem::path placeInMirror(const std::string &path)
{
    return mirrorFolder() / (std::filesystem::path("/") / path).lexically_normal().relative_path();
}

// The first name that no running worker holds. A program's build depends on its paths, so the next worker should get
// the same one.
std::pair<std::string, Descriptor> claimMirrorName()
{
    // A cluster's nodes share one home folder.
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    for (int slot = 0;; ++slot) {
        const std::string name = fmt::format("{}-slot{}", host.data(), slot);
        Descriptor lock(::open((cacheFolder("mirror-locks") / name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
        if (lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0)
            return {name, std::move(lock)};
        if (errno != EWOULDBLOCK) // a file system with no locks
            return {fmt::format("{}-{}", host.data(), ::getpid()), Descriptor()};
    }
}

} // namespace

std::filesystem::path mirrorFolder()
{
    static const auto claim = claimMirrorName();
    std::error_code ignored;
    return std::filesystem::weakly_canonical(cacheFolder("mirrors"), ignored) / claim.first;
}

Result<MirrorRequest::Reply> serve(const MirrorRequest &request)
{
    namespace fs = std::filesystem;
    std::error_code error;
    fs::remove_all(mirrorFolder(), error);
    for (const std::string &folder : request.folders)
        fs::create_directories(placeInMirror(folder), error);
    MirrorRequest::Reply missing;
    for (const MirroredFile &file : request.files) {
        const fs::path stored = KP_TRY(uploadedFile(file.key));
        const fs::path place = placeInMirror(file.path);
        if (!fs::exists(stored, error)) {
            missing.push_back(file);
            continue;
        }
        fs::create_directories(place.parent_path(), error);
        fs::create_hard_link(stored, place, error);
        if (error)
            return fail(ErrorKind::Worker, "The server cannot store {}: {}.", file.path, error.message());
    }
    if (missing.empty()) {
        trimFolder(cacheFolder("uploads"), maxUploadCacheBytes);
        trimFolder(cacheFolder("mirrors"), 8 * maxUploadCacheBytes); // left behind by killed workers
    }
    return missing;
}

Result<UploadRequest::Reply> serve(const UploadRequest &request)
{
    const std::filesystem::path stored = KP_TRY(uploadedFile(request.key));
    const std::string partial = fmt::format("{}.{}", stored.string(), mirrorFolder().filename().string());
    const Descriptor file(::open(partial.c_str(), O_WRONLY | O_CREAT | (request.first ? O_TRUNC : O_APPEND), 0600));
    if (!file || !writeAll(file.get(), asText(request.bytes))
        || (request.last && ::rename(partial.c_str(), stored.c_str()) != 0))
        return fail(ErrorKind::Worker, "The server cannot store a file in {}: {}.", stored.parent_path().string(),
                    std::generic_category().message(errno));
    return {};
}

} // namespace kernelpad
