#include "engine/program/build/DataFiles.h"

#include "engine/base/Files.h"

#include <algorithm>
#include <deque>
#include <set>
#include <sstream>

namespace kernelpad::program {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t maxListBytes = 64 << 10;

// The words that look like paths.
std::vector<std::string> pathsIn(std::string_view text)
{
    std::vector<std::string> paths;
    std::istringstream words{std::string(text.contains('\0') ? "" : text.substr(0, maxListBytes))};
    for (std::string word; words >> word;)
        if (word.find_first_of("./") != word.npos && word.find_first_not_of("0123456789.,;+-eE") != word.npos)
            paths.push_back(std::move(word));
    return paths;
}

// Whether the last part of a string may be the start or the end of this file's name, or a format for it.
bool maySpell(std::string_view part, std::string_view name)
{
    constexpr std::size_t shortestStart = 3;
    const std::size_t format = part.find('%');
    if (format == part.npos)
        return part.contains('.') ? part.size() > 1 && name.ends_with(part)
                                  : part.size() >= shortestStart && name.starts_with(part);
    const std::size_t conversion = part.find_first_of("diuxXsfgc", part.rfind('%'));
    const std::string_view end = conversion == part.npos ? "" : part.substr(conversion + 1);
    return format + end.size() > 0 && name.starts_with(part.substr(0, format)) && name.ends_with(end);
}

std::vector<fs::path> spelledFiles(const OwnFolders &own, const std::vector<std::string> &texts)
{
    std::set<std::string> parts;
    std::set<fs::path> folders;
    std::error_code ignored;
    for (const std::string &text : texts) {
        parts.insert(text.substr(text.rfind('/') + 1));
        const fs::path path = (own.source / text.substr(0, text.find('%'))).lexically_normal();
        const fs::path folder = (fs::is_directory(path, ignored) ? path / "" : path).parent_path();
        if (fs::is_directory(folder, ignored) && own.holdsData(folder) && folder != own.source
            && !isVisibleBelow(own.source, folder) && (text.contains('%') || !fs::is_regular_file(path, ignored)))
            folders.insert(folder);
    }
    std::vector<fs::path> files = filesBelow(own.source, own);
    std::erase_if(files, [&](const fs::path &file) {
        const std::string name = file.filename();
        return isSourceName(file) || isHeaderName(file)
            || std::ranges::none_of(parts, [&](const std::string &part) { return maySpell(part, name); });
    });
    for (const fs::path &folder : folders)
        std::ranges::move(filesBelow(folder, own), std::back_inserter(files));
    return files;
}

} // namespace

std::vector<fs::path> filesBelow(const fs::path &top, const OwnFolders &own)
{
    constexpr std::size_t maxEntries = 5000;
    std::vector<fs::path> files;
    std::error_code ignored;
    for (std::deque waiting{top}; !waiting.empty() && files.size() + waiting.size() < maxEntries; waiting.pop_front())
        for (const fs::directory_entry &entry : visibleEntriesOf(waiting.front())) {
            if (entry.is_directory(ignored) && !entry.is_symlink(ignored))
                waiting.push_back(entry.path());
            else if (entry.is_regular_file(ignored) && (!entry.is_symlink(ignored) || own.holdsData(entry.path())))
                files.push_back(entry.path());
        }
    return files;
}

std::vector<std::string> likelyDataFiles(const OwnFolders &own, const std::vector<std::string> &texts,
                                         std::string_view input)
{
    constexpr std::size_t maxLists = 16;
    constexpr std::uint64_t maxGuessedBytes = std::uint64_t{1} << 30;
    // There a program can read only what it names.
    if (own.ancestors.empty())
        return namedDataFiles(own, texts);

    std::vector<std::string> listed = pathsIn(input);
    std::vector<std::string> files = namedDataFiles(own, texts);
    for (const fs::path list : std::span(files).first(std::min(files.size(), maxLists)))
        for (const std::string &word : pathsIn(readFile(list, maxListBytes).value_or("")))
            listed.insert(listed.end(), {word, list.parent_path() / word});
    std::ranges::move(namedDataFiles(own, listed), std::back_inserter(files));

    std::uint64_t bytes = 0;
    std::error_code error;
    for (const fs::path &file : spelledFiles(own, texts))
        if (const std::uint64_t size = fs::file_size(file, error); !error && bytes + size <= maxGuessedBytes) {
            files.push_back(file);
            bytes += size;
        }
    return files;
}

} // namespace kernelpad::program
