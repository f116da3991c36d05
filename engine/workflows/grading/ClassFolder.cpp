#include "engine/workflows/grading/ClassFolder.h"

#include "engine/base/Fail.h"
#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/data/archives/Zip.h"
#include "engine/program/build/OwnFolders.h"
#include "engine/program/build/Toolkit.h"

#include <algorithm>

namespace kernelpad {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t maxEntriesOfClass = 100'000;
constexpr std::size_t maxEntriesOfStudent = 5'000; // in a zip that a student handed in
constexpr std::uint64_t maxSourceBytes = 16 << 20;
constexpr std::uint64_t maxBytesOfStudent = 128 << 20;
constexpr std::uint64_t maxBytesOfClass = std::uint64_t{4} << 30;

struct PackedFile {
    fs::path name;
    std::function<Result<std::string>(std::uint64_t maxBytes)> read;
};

bool leavesItsFolder(const fs::path &name)
{
    return name.is_absolute() || std::ranges::contains(name, "..");
}

bool isClutter(const fs::path &name)
{
    return !name.has_filename() || std::ranges::any_of(name, [](const fs::path &part) {
        return (part.native().starts_with('.') && part != "..") || part == "__MACOSX";
    });
}

Result<std::vector<PackedFile>> filesInZip(const fs::path &file, std::size_t maxEntries)
{
    const ZipReader zip = KP_TRY(ZipReader::open(file));
    const std::vector<std::string> names = zip.names();
    if (names.size() > maxEntries)
        return fail("{} has more than {} entries.", file.filename().string(), grouped(maxEntries));
    std::vector<PackedFile> files;
    for (std::size_t index = 0; index < names.size(); ++index)
        if (const fs::path name = fs::path(replaced(names[index], "\\", "/")).lexically_normal(); !isClutter(name))
            files.push_back({name, [zip, index](std::uint64_t maxBytes) { return zip.read(index, maxBytes); }});
    return files;
}

// Zipping a class's folder puts its name in front of everything.
void dropCommonFolder(std::vector<PackedFile> &files)
{
    std::set<fs::path> tops;
    std::set<fs::path> beneath;
    for (const PackedFile &file : files) {
        if (!file.name.has_parent_path() || readMoodleName(file.name) || leavesItsFolder(file.name))
            return;
        tops.insert(*file.name.begin());
        beneath.insert(*std::next(file.name.begin()));
    }
    if (tops.size() == 1 && beneath.size() > 1)
        for (PackedFile &file : files)
            file.name = file.name.lexically_relative(*tops.begin());
}

// Canvas's names are only numbers between underscores, as others may be by chance.
Platform platformOf(const std::vector<PackedFile> &files)
{
    std::set<std::string> canvasStudents;
    std::size_t answers = 0;
    bool areAllCanvas = true;
    for (const PackedFile &file : files) {
        const bool isAnswer = isCodeFile(file.name) || hasExtension(file.name, {".zip"});
        if (isAnswer && readMoodleName(file.name))
            return Platform::Moodle;
        const std::optional<DownloadedName> canvas = readCanvasName(file.name);
        if (canvas && isAnswer)
            canvasStudents.insert(canvas->folder);
        answers += canvas && isAnswer;
        areAllCanvas &= canvas || !isCodeFile(file.name);
    }
    return areAllCanvas && (canvasStudents.size() > 1 || answers == 1) ? Platform::Canvas : Platform::None;
}

class Unpacker {
public:
    Unpacker(ClassFolder &folder, const Job &job)
        : m_folder(folder)
        , m_job(job)
    {
    }

    Result<> add(const PackedFile &file)
    {
        const std::optional<DownloadedName> known = m_folder.platform == Platform::Moodle ? readMoodleName(file.name)
            : m_folder.platform == Platform::Canvas                                       ? readCanvasName(file.name)
                                                                                          : std::nullopt;
        if (known)
            m_folder.students.try_emplace(known->folder, known->student);
        return place(file, known ? known->folder : "", known ? known->file : file.name, true);
    }

private:
    // Only a whole class that is too large is an error. What is wrong with one student's files stays that student's.
    Result<> place(const PackedFile &file, const fs::path &folder, const fs::path &name, bool opensZips)
    {
        KP_TRY(m_job.checkStop());
        if (leavesItsFolder(name) || !name.has_filename()) {
            warn(fmt::format("{} was not unpacked: its name leads out of its folder.",
                             (folder / name.relative_path()).string()));
            return {};
        }
        const fs::path target = folder / name;
        const bool isZip = opensZips && hasExtension(name, {".zip"});
        const fs::path inside = target.parent_path() / (folder.empty() ? target.stem() : "");
        const std::string student = *(isZip ? inside : target).begin();
        Result<> placed = write(file, target, isZip, m_bytesOfStudents[student]);
        if (placed && isZip)
            placed = addZip(target, inside);
        if (m_bytes > maxBytesOfClass)
            return fail("The class's sources take more than {} when unpacked.", byteCount(maxBytesOfClass));
        if (!placed
            && m_folder.problems
                   .try_emplace(student,
                                fmt::format("{} could not be unpacked. {}", name.string(), placed.error().message))
                   .second)
            warn(fmt::format("{}: {}", student, m_folder.problems[student]));
        return m_job.checkStop();
    }

    Result<> addZip(const fs::path &zip, const fs::path &inside)
    {
        const auto files = filesInZip(m_folder.path / zip, maxEntriesOfStudent);
        std::error_code ignored;
        fs::remove(m_folder.path / zip, ignored); // it stays open
        fs::create_directories(m_folder.path / inside, ignored);
        for (const PackedFile &file : KP_TRY(files))
            KP_TRY(place(file, inside, file.name, false));
        return {};
    }

    // Reports, pictures and the like are left empty: only their names matter.
    Result<> write(const PackedFile &file, fs::path target, bool isZip, std::uint64_t &bytesOfStudent)
    {
        const bool isNeeded = isZip || isCodeFile(target) || isHeaderFile(target) || program::isSourceName(target);
        if (isNeeded && bytesOfStudent > maxBytesOfStudent)
            return fail("The student's files take more than {}.", byteCount(maxBytesOfStudent));
        const std::uint64_t limit = isZip ? maxBytesOfStudent : maxSourceBytes;
        const Result<std::string> bytes = isNeeded ? file.read(limit) : std::string();
        const std::uint64_t size = bytes ? bytes->size() : limit;
        bytesOfStudent += size;
        m_bytes += isZip || !bytes ? 0 : size;
        if (!bytes)
            return std::unexpected(bytes.error());
        std::error_code ignored;
        if (fs::exists(m_folder.path / target, ignored))
            target.replace_filename(
                fmt::format("{} ({}){}", target.stem().string(), ++m_repeats + 1, target.extension().string()));
        if (const fs::path plain = m_folder.path / withoutCanvasNumber(target);
            m_folder.platform == Platform::Canvas && isHeaderFile(target) && !fs::exists(plain, ignored))
            KP_TRY(program::writeScratchFile(plain, *bytes));
        return program::writeScratchFile(m_folder.path / target, *bytes);
    }

    void warn(std::string message)
    {
        constexpr std::size_t maxWarnings = 1000;
        if (m_folder.warnings.size() < maxWarnings)
            m_folder.warnings.push_back({Severity::Warning, {}, std::move(message)});
    }

    ClassFolder &m_folder;
    const Job &m_job;
    std::map<std::string, std::uint64_t> m_bytesOfStudents;
    std::uint64_t m_bytes = 0;
    int m_repeats = 0;
};

} // namespace

Result<ClassFolder> openClass(const fs::path &folderOrZip, const std::set<std::string> &ignored, const Job &job)
{
    std::error_code error;
    const bool isZip = fs::is_regular_file(folderOrZip, error);
    ClassFolder folder{.path = fs::weakly_canonical(fs::absolute(folderOrZip, error), error)};
    std::vector<PackedFile> files;
    if (isZip) {
        files = KP_TRY(filesInZip(folderOrZip, maxEntriesOfClass));
        dropCommonFolder(files);
    } else {
        KP_TRY(forEachEntryBelow(folderOrZip, [&](const fs::directory_entry &entry, const fs::path &name) {
            if (!entry.is_symlink(error) && entry.is_regular_file(error) && !ignored.contains(folder.path / name))
                files.push_back({name, [path = entry.path()](std::uint64_t most) { return readFile(path, most); }});
        }));
    }
    folder.platform = platformOf(files);
    if (!isZip && folder.platform == Platform::None)
        return folder;

    job.report({"Unpacking"});
    const auto scratch = std::make_shared<program::ScratchFolder>(
        KP_TRY(program::ScratchFolder::create(fs::temp_directory_path(error))));
    folder.path = fs::canonical(scratch->path(), error);
    folder.temporary = scratch;
    Unpacker unpacker(folder, job);
    std::ranges::stable_sort(files, {}, &PackedFile::name);
    for (const PackedFile &file : files) {
        // Beside an unpacked download may lie the download itself, and earlier feedback.
        const bool isStray =
            !isZip && hasExtension(file.name, {".zip"}) && !readMoodleName(file.name) && !readCanvasName(file.name);
        if (!isStray)
            KP_TRY(unpacker.add(file));
    }
    return folder;
}

Result<> forEachEntryBelow(const fs::path &folder, const EntryVisitor &visit)
{
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
         !error && entry != std::default_sentinel; entry.increment(error)) {
        if (isClutter(entry->path().filename()))
            entry.disable_recursion_pending();
        else
            visit(*entry, entry->path().lexically_relative(folder));
    }
    if (error)
        return fail(ErrorKind::Io, "Cannot read the folder {}: {}.", folder.string(), error.message());
    return {};
}

bool hasExtension(const fs::path &file, std::initializer_list<std::string_view> extensions)
{
    return std::ranges::contains(extensions, lowercase(file.extension().string()));
}

bool isHeaderFile(const fs::path &file)
{
    return program::isHeaderName(file) || hasExtension(file, {".tcc"});
}

bool isCodeFile(const fs::path &file)
{
    return hasExtension(file, {".cu", ".kpad"});
}

} // namespace kernelpad
