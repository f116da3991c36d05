#include "engine/data/archives/Zip.h"

#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/data/files/Formats.h"

#include <algorithm>
#include <array>
#include <zip.h>

namespace kernelpad {

struct DiscardZip {
    void operator()(zip_t *zip) const { zip_discard(zip); }
};

using Zip = std::unique_ptr<zip_t, DiscardZip>;

struct ZipError : zip_error_t {
    explicit ZipError(int code = ZIP_ER_OK) { zip_error_init_with_code(this, code); }
    ZipError(const ZipError &) = delete;
    ~ZipError() { zip_error_fini(this); }
};

namespace {

constexpr std::uint64_t bestDeflateRatio = 1032;

using ZipMember = std::unique_ptr<zip_file_t, decltype([](zip_file_t *member) { zip_fclose(member); })>;

std::unexpected<Error> damagedMember(zip_error_t *error)
{
    return zip_error_code_zip(error) == ZIP_ER_CRC ? fail("it is damaged: its checksum does not match.")
                                                   : fail("it cannot be unpacked: {}.", zip_error_strerror(error));
}

// Unpacks one member from front to back, and starts again for an earlier offset.
class MemberReader {
public:
    MemberReader(zip_t *zip, std::size_t index, std::uint64_t size)
        : m_zip(zip)
        , m_index(index)
        , m_size(size)
    {
    }

    Result<std::size_t> read(std::span<std::byte> to, std::uint64_t offset)
    {
        if (!m_member || offset < m_position) {
            m_member.reset(zip_fopen_index(m_zip, m_index, 0));
            m_position = 0;
            if (!m_member)
                return damagedMember(zip_get_error(m_zip));
        }
        while (m_position < offset)
            KP_TRY(next(to.first(std::min<std::uint64_t>(to.size(), offset - m_position))));
        const std::size_t count = KP_TRY(next(to));
        // The checksum is compared by the read that finds the end.
        if (std::byte beyond{}; m_position == m_size && zip_fread(m_member.get(), &beyond, 1) != 0)
            return zip_error_code_zip(zip_file_get_error(m_member.get())) == ZIP_ER_OK
                ? fail("it holds more than the {} that the archive claims.", counted(m_size, "byte"))
                : damagedMember(zip_file_get_error(m_member.get()));
        return count;
    }

private:
    Result<std::size_t> next(std::span<std::byte> to)
    {
        const zip_int64_t count = zip_fread(m_member.get(), to.data(), to.size());
        if (count < 0)
            return damagedMember(zip_file_get_error(m_member.get()));
        if (count == 0)
            return fail("it ends after {}, and the archive claims {}.", counted(m_position, "byte"), grouped(m_size));
        m_position += count;
        return count;
    }

    zip_t *m_zip;
    std::size_t m_index;
    std::uint64_t m_size;
    ZipMember m_member;
    std::uint64_t m_position = 0;
};

} // namespace

struct ZipReader::Opened {
    InputFile file;
    std::uint64_t offset = 0;
    ZipError sourceError{ZIP_ER_OK};
    Zip zip;

    static zip_int64_t serveSource(void *self, void *data, zip_uint64_t size, zip_source_cmd_t command)
    {
        return static_cast<Opened *>(self)->serve(data, size, command);
    }

    // libzip reads the file through us, so that it is the one that was opened and found to be a regular file.
    zip_int64_t serve(void *data, zip_uint64_t size, zip_source_cmd_t command)
    {
        switch (command) {
        case ZIP_SOURCE_READ: {
            const auto bytes = file.read(offset, size);
            if (!bytes) {
                zip_error_set(&sourceError, ZIP_ER_READ, errno);
                return -1;
            }
            std::ranges::copy(*bytes, static_cast<std::byte *>(data));
            offset += bytes->size();
            return std::ssize(*bytes);
        }
        case ZIP_SOURCE_SEEK: {
            const zip_int64_t to = zip_source_seek_compute_offset(offset, file.size(), data, size, &sourceError);
            offset = to < 0 ? offset : to;
            return std::min<zip_int64_t>(to, 0);
        }
        case ZIP_SOURCE_TELL: return static_cast<zip_int64_t>(offset);
        case ZIP_SOURCE_STAT: {
            auto *stat = static_cast<zip_stat_t *>(data);
            stat->size = file.size();
            stat->valid |= ZIP_STAT_SIZE;
            return sizeof *stat;
        }
        case ZIP_SOURCE_ERROR: return zip_error_to_data(&sourceError, data, size);
        case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
        default: return 0;
        }
    }
};

Result<ZipReader> ZipReader::open(const InputFile &file)
{
    ZipReader reader;
    reader.m_opened = std::make_shared<Opened>(file);
    ZipError error;
    zip_source_t *source = zip_source_function_create(Opened::serveSource, reader.m_opened.get(), &error);
    reader.m_opened->zip.reset(source ? zip_open_from_source(source, ZIP_RDONLY, &error) : nullptr);
    if (reader.m_opened->zip)
        return reader;
    zip_source_free(source);
    return fail("{}", zip_error_strerror(&error));
}

Result<ZipReader> ZipReader::open(const std::filesystem::path &file)
{
    Result<ZipReader> reader = open(KP_TRY(InputFile::open(file)));
    if (!reader)
        return fail("{} cannot be read as a zip, and may be cut short: {}.", file.filename().string(),
                    reader.error().message);
    return reader;
}

std::vector<std::string> ZipReader::names() const
{
    std::vector<std::string> names;
    for (zip_int64_t index = 0; index < zip_get_num_entries(m_opened->zip.get(), 0); ++index) {
        const char *name = zip_get_name(m_opened->zip.get(), index, ZIP_FL_ENC_GUESS);
        names.emplace_back(name ? name : "");
    }
    return names;
}

Result<std::string> ZipReader::read(std::size_t index, std::uint64_t maxBytes) const
{
    const ZipMember member(zip_fopen_index(m_opened->zip.get(), index, 0));
    if (!member)
        return fail("{}.", zip_strerror(m_opened->zip.get()));
    std::string bytes;
    std::array<char, 1 << 16> part{};
    while (const zip_int64_t count = zip_fread(member.get(), part.data(), part.size())) {
        if (count < 0)
            return fail("{}.", zip_file_strerror(member.get()));
        if (bytes.append(part.data(), count).size() > maxBytes)
            return fail("It is larger than {}.", byteCount(maxBytes));
    }
    return bytes;
}

Result<InputFile> ZipReader::member(std::size_t index) const
{
    zip_stat_t stat;
    if (zip_stat_index(m_opened->zip.get(), index, 0, &stat) != 0)
        return damagedMember(zip_get_error(m_opened->zip.get()));
    if (stat.comp_method != ZIP_CM_STORE && stat.comp_method != ZIP_CM_DEFLATE)
        return fail("it is compressed by another method than deflate.");
    const std::uint64_t packed = std::min<std::uint64_t>(stat.comp_size, m_opened->file.size());
    if (stat.size > saturatingProduct(packed, stat.comp_method == ZIP_CM_STORE ? 1 : bestDeflateRatio))
        return fail("the archive claims {} for it, which its {} in the file cannot hold.", counted(stat.size, "byte"),
                    counted(packed, "byte"));
    const auto reader = std::make_shared<MemberReader>(m_opened->zip.get(), index, stat.size);
    return InputFile(stat.size, std::bind_front(&MemberReader::read, reader));
}

// libzip writes a temporary file and renames it.
Result<> writeZip(const std::filesystem::path &file, std::span<const ZipEntry> entries)
{
    const auto cannotWrite = [&](zip_error_t *error) {
        return fail(ErrorKind::Io, "Cannot write {}: {}.", file.string(), zip_error_strerror(error));
    };
    int code = ZIP_ER_OK;
    std::error_code ignored;
    Zip zip(zip_open(std::filesystem::weakly_canonical(file, ignored).c_str(), ZIP_CREATE | ZIP_TRUNCATE, &code));
    if (ZipError error(code); !zip)
        return cannotWrite(&error);
    for (const ZipEntry &entry : entries) {
        std::vector<zip_buffer_fragment_t> parts;
        for (const std::string_view bytes : entry.parts)
            parts.push_back({reinterpret_cast<zip_uint8_t *>(const_cast<char *>(bytes.data())), bytes.size()});
        zip_source_t *source = zip_source_buffer_fragment(zip.get(), parts.data(), parts.size(), 0);
        const zip_int64_t index = zip_file_add(zip.get(), entry.name.c_str(), source, ZIP_FL_OVERWRITE);
        if (index < 0)
            zip_source_free(source);
        if (index < 0 || (!entry.isCompressed && zip_set_file_compression(zip.get(), index, ZIP_CM_STORE, 0) != 0))
            return cannotWrite(zip_get_error(zip.get()));
    }
    if (zip_close(zip.get()) != 0)
        return cannotWrite(zip_get_error(zip.get()));
    std::ignore = zip.release();
    return {};
}

Result<> writeZip(const std::filesystem::path &file, const std::map<std::string, std::string> &files)
{
    std::vector<ZipEntry> entries;
    for (const auto &[name, bytes] : files)
        entries.push_back({name, {bytes}});
    return writeZip(file, entries);
}

} // namespace kernelpad
