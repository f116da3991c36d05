#include "engine/base/Fail.h"
#include "engine/base/Files.h"
#include "engine/base/Installation.h"
#include "engine/base/Text.h"
#include "engine/program/process/Process.h"
#include "engine/tasks/setup/ToolkitRequests.h"

#include <algorithm>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <thread>
#include <unistd.h>

namespace kernelpad {
namespace fs = std::filesystem;
namespace {

constexpr const char *partFile = "kernelpad-part"; // in a fetched folder; it holds the part's packages

Result<fs::path> findMicromamba()
{
    std::vector<fs::path> candidates = placesOnPath("micromamba");
    candidates.insert(candidates.begin(), installationRoot() / "libexec/micromamba");
    for (const fs::path &candidate : candidates)
        if (::access(candidate.c_str(), X_OK) == 0)
            return candidate;
    return fail(ErrorKind::Io, "Fetching needs micromamba, which is neither {} nor on PATH.", candidates[0].string());
}

// The user's own variables stay, for a proxy or a mirror.
std::vector<std::string> fetchEnvironment(const fs::path &downloads)
{
    std::vector<std::string> variables{"MAMBA_ROOT_PREFIX=" + downloads.string(),
                                       "CONDA_PKGS_DIRS=" + (downloads / "pkgs").string()};
    for (char **variable = environ; *variable; ++variable)
        if (const std::string_view text = *variable;
            !text.starts_with("MAMBA_ROOT_") && !text.starts_with("CONDA_PKGS"))
            variables.emplace_back(text);
    return variables;
}

std::uint64_t bytesOfFilesIn(const fs::path &folder)
{
    std::uint64_t bytes = 0;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
        if (std::error_code gone; entry->is_regular_file(gone))
            bytes += std::max<std::int64_t>(static_cast<std::int64_t>(entry->file_size(gone)), 0);
    return bytes;
}

// Waits while another process fetches.
Result<Descriptor> lockFolder(const fs::path &folder, const Job &job)
{
    std::error_code error;
    fs::create_directories(folder, error);
    Descriptor lock(::open(folder.c_str(), O_RDONLY | O_CLOEXEC));
    if (error || !lock || ::access(folder.c_str(), W_OK) != 0)
        return fail(ErrorKind::Io, "Cannot write in {}.", folder.string());
    while (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        job.report({"Waiting for another fetch"});
        KP_TRY(job.checkStop());
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    return lock;
}

Result<> install(ToolkitPart part, const fs::path &prefix, const fs::path &downloads, const Job &job)
{
    program::Command command{.words = {KP_TRY(findMicromamba()), "create", "--yes", "--quiet", "--no-deps",
                                       "--override-channels", "--channel", "conda-forge", "--prefix", prefix},
                             .environment = fetchEnvironment(downloads)};
    std::ranges::move(packagesOf(part), std::back_inserter(command.words));
    std::string log;
    const auto total = static_cast<double>(downloadBytesOf(part));
    const program::Streams streams{
        .onData = [&](program::Stream, std::string_view text) { return log += text, Result<>(); },
        .onTick =
            [&] {
                const double share = static_cast<double>(bytesOfFilesIn(downloads / "pkgs")) / total;
                job.report(share < 0.999 ? Progress{"Fetching the toolkit", share} : Progress{"Unpacking the toolkit"});
            }};
    const program::Limits limits{.seconds = 24 * 3600, .writtenBytes = std::uint64_t{64} << 30};
    if (KP_TRY(program::runProcess(command, limits, streams, job)).status != 0)
        return fail(ErrorKind::Io, "The toolkit could not be fetched, and nothing was changed. micromamba said: {}",
                    trimmed(log.substr(log.size() - std::min<std::size_t>(log.size(), 600))));
    return {};
}

} // namespace

Result<FetchToolkitRequest::Reply> serve(const FetchToolkitRequest &request, TaskContext &, const Job &job)
{
    fs::path folder = request.folder.empty() ? fetchedToolkit() : fs::absolute(request.folder).lexically_normal();
    if (!folder.has_filename())
        folder = folder.parent_path();
    const Descriptor lock = KP_TRY(lockFolder(folder.parent_path(), job));
    std::error_code error;
    const Result<std::string> present = readFile(folder / partFile);
    if (!present && fs::exists(folder, error) && !(fs::is_directory(folder, error) && fs::is_empty(folder, error)))
        return fail("{} holds other files than a fetched toolkit. Name a new folder.", folder.string());
    const std::string packages = fmt::format("{}\n", fmt::join(packagesOf(request.part), "\n"));
    if (present && present->starts_with(packages))
        return FetchToolkitRequest::Reply{folder};

    // What was downloaded stays there after a failure, for the next try.
    const fs::path work = folder.parent_path() / ("." + folder.filename().string() + ".fetching");
    fs::remove_all(work / "new", error);
    fs::remove_all(work / "old", error);
    KP_TRY(install(request.part, work / "new", work, job));
    KP_TRY(writeFileAtomically(work / "new" / partFile, packages));
    if (present)
        fs::rename(folder, work / "old", error);
    if (fs::rename(work / "new", folder, error); error)
        return fail(ErrorKind::Io, "Cannot move the toolkit to {}: {}.", folder.string(), error.message());
    fs::remove_all(work, error);
    return FetchToolkitRequest::Reply{folder};
}

} // namespace kernelpad
