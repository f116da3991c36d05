#include "engine/tasks/ProjectUpload.h"

#include "engine/program/build/OwnFolders.h"
#include "engine/program/build/ProgramBuild.h"
#include "engine/project/Plan.h"
#include "engine/project/ProjectFile.h"
#include "engine/worker/Client.h"
#include "engine/worker/FileMirror.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>
#include <utility>

namespace kernelpad {
namespace {

using Path = std::filesystem::path;

Project movedBelow(Project project, const std::string &mirror)
{
    const auto move = [&](std::string &path) { path.insert(0, path.starts_with('/') ? mirror : ""); };
    move(project.folder);
    for (std::string *path : allPathsOf(project))
        move(*path);
    if (project.compile.readableFiles)
        std::ranges::for_each(*project.compile.readableFiles, move);
    if (project.program) {
        for (std::string &argument : project.program->arguments)
            if (const std::size_t start = argument.starts_with('-') ? argument.find('=') + 1 : 0;
                std::ranges::contains(project.program->readable, argument.substr(start)))
                argument.insert(start, mirror);
        std::ranges::for_each(project.program->readable, move);
    }
    for (auto &[path, text] : std::exchange(project.openFiles, {}))
        project.openFiles[mirror + path] = std::move(text);
    return project;
}

Result<> uploadFile(const MirroredFile &file, Client &client, const Job &job)
{
    return readInParts(
        file.path, [&](std::span<const std::byte> part, std::uint64_t offset, std::uint64_t size) -> Result<> {
            job.report({"Sending " + Path(file.path).filename().string(),
                        static_cast<double>(offset) / static_cast<double>(size + 1)});
            KP_TRY(client.call(
                UploadRequest{file.key, {part.begin(), part.end()}, offset == 0, offset + part.size() == size}, job));
            return {};
        });
}

} // namespace

Result<Project> ProjectUpload::send(Project project, Client &client, const Job &job)
{
    std::set<Path> paths;
    if (project.program)
        std::ranges::move(KP_TRY(program::filesNeededBy(project, true)), std::inserter(paths, paths.end()));
    const CompileRequest request = KP_TRY(compileRequestFor(project, ""));
    for (const auto &[header, text] : includedFiles(request.source, request.options))
        if (!fileStamp(header).empty())
            paths.insert(header);
    for (const std::string *file : dataPathsOf(project))
        paths.insert((Path(project.folder) / *file).lexically_normal());

    // The mirror has no links, so there a file goes by the path that it was reached by.
    if (auto &readable = project.compile.readableFiles) {
        const auto isReadable = [&, real = *std::exchange(readable, std::vector<std::string>())](const Path &path) {
            std::error_code ignored;
            return std::ranges::contains(real, std::filesystem::canonical(path, ignored).native());
        };
        std::ranges::copy_if(paths, std::back_inserter(*readable), isReadable);
    }

    MirrorRequest offer{.folders = request.options.includePaths};
    offer.folders.insert(offer.folders.end(), {project.folder, Path(request.source.path).parent_path()});
    if (project.program) // marks the top of its repository there too
        offer.folders.push_back(program::OwnFolders(Path(request.source.path).parent_path()).dataRoot / ".git");
    for (const Path &path : paths)
        offer.files.push_back({path, KP_TRY(m_keys.keyOf(path, job))});

    const auto missing = KP_TRY(client.call(offer, job));
    // Only what was offered is sent, whatever paths the worker names.
    for (const MirroredFile &file : offer.files)
        if (std::ranges::contains(missing, file.key, &MirroredFile::key))
            KP_TRY(uploadFile(file, client, job));
    if (!missing.empty())
        KP_TRY(client.call(offer, job));
    return movedBelow(std::move(project), client.mirror());
}

void explainMissingFiles(const Project &project, program::ProgramResult &result)
{
    const program::OwnFolders own(Path(sourceOf(project).path).parent_path());
    std::error_code ignored;
    for (const std::string &name : result.missingFiles)
        if (const Path file = own.source / name;
            !result.run.error && std::filesystem::is_regular_file(file, ignored) && own.holdsData(file))
            result.run.error =
                Error{.message =
                          fmt::format("The program tried to open {}, which was not sent to the remote machine. Name it "
                                      "or its folder in a string of the source, an argument or the project's input.",
                                      name)};
}

} // namespace kernelpad
