#pragma once

#include "engine/base/Error.h"

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <vector>

namespace kernelpad {

class InputFile;

// Nothing in an archive is trusted: a name may be any text, and a size may be false.
class ZipReader {
public:
    static Result<ZipReader> open(const std::filesystem::path &file);
    static Result<ZipReader> open(const InputFile &file); // its error is only the cause

    std::vector<std::string> names() const; // in UTF-8; a folder's ends in a slash
    Result<std::string> read(std::size_t index, std::uint64_t maxBytes) const;
    // Unpacked as it is read, for as long as this reader lives.
    Result<InputFile> member(std::size_t index) const;

private:
    struct Opened;
    std::shared_ptr<Opened> m_opened;
};

struct ZipEntry {
    std::string name;
    std::vector<std::string_view> parts; // of its contents
    bool isCompressed = true;
};

// Both write atomically. `files` has the contents by name.
Result<> writeZip(const std::filesystem::path &file, std::span<const ZipEntry> entries);
Result<> writeZip(const std::filesystem::path &file, const std::map<std::string, std::string> &files);

} // namespace kernelpad
