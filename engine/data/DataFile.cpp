#include "engine/data/DataFile.h"

#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/data/Cells.h"
#include "engine/data/archives/Archive.h"
#include "engine/data/files/Formats.h"

#include <algorithm>
#include <deque>
#include <fmt/format.h>
#include <mutex>

namespace kernelpad {
namespace fs = std::filesystem;
namespace {

constexpr std::uint64_t rememberedFromBytes = 64 << 10;
constexpr std::size_t rememberedFiles = 32;

Result<LoadedArray> readCells(const InputFile &file, const std::optional<Type> &type, const std::optional<Shape> &shape,
                              const Job &job)
{
    const std::vector<std::byte> text = KP_TRY(file.read(0, file.size(), job));
    return parseCells(asText(text), type, shape, job);
}

// Their bytes are certainly not the numbers that the user is thinking of.
Result<> refuseKnownContainers(const fs::path &path)
{
    const std::string extension = lowercase(path.extension().string());
    if (std::ranges::contains(std::array{".xlsx", ".xls", ".ods"}, extension))
        return fail("a spreadsheet cannot be read as it is. Save it as CSV, or copy its cells and paste them.");
    if (std::ranges::contains(std::array{".pt", ".pth", ".pkl"}, extension))
        return fail("{} files hold pickled Python objects, which are never loaded. Save the tensors with "
                    "safetensors.torch.save_file() or numpy.savez().",
                    extension);
    if (std::ranges::contains(std::array{".h5", ".mat"}, extension))
        return fail("{} files cannot be read. Save the arrays with numpy.savez().", extension);
    if (std::ranges::contains(std::array{".bmp", ".gif", ".tif", ".tiff", ".webp", ".heic"}, extension))
        return fail("{} images cannot be read. Save it as PNG or JPEG.", extension);
    return {};
}

// Raw numbers of a wide type are all printable only by a chance that a few bytes make negligible.
bool isTableText(std::string_view text, bool hasType)
{
    if (text.starts_with("\xFF\xFE")) // as PowerShell's > writes
        return text.contains(std::string_view("\r\0\n\0", 4));
    text = withoutByteOrderMark(text);
    const auto isText = [](unsigned char byte) { return byte >= ' ' || std::isspace(byte); };
    const auto isAscii = [](unsigned char byte) { return byte < 0x7F; };
    const auto isOfNumber = [](char byte) { return std::string_view("0123456789+-.eE,; \t\r\n").contains(byte); };
    if (text.find_first_of("0123456789") == std::string_view::npos
        || text.find_first_of(",; \t\n") == std::string_view::npos || !std::ranges::all_of(text, isText))
        return false;
    const bool isMostlyNumbers = 2 * std::ranges::count_if(text, isOfNumber) > std::ssize(text);
    return std::ranges::all_of(text, isOfNumber)
        || (hasType && text.contains('\n')
            && ((text.size() >= 12 && std::ranges::all_of(text, isAscii)) || (text.size() >= 16 && isMostlyNumbers)));
}

// Programs write text and NumPy's format under names like .dat and .out. A buffer of bytes takes any file as it is.
DataFormat formatToRead(const InputFile &file, const fs::path &path, const std::optional<Type> &type)
{
    const DataFormat format = formatOf(path);
    if (format != DataFormat::Raw || (type && type->size == 1))
        return format;
    const std::vector<std::byte> start = file.read(0, 1 << 16).value_or(std::vector<std::byte>());
    if (asText(start).starts_with("\x93NUMPY"))
        return DataFormat::Npy;
    return lowercase(path.extension().string()) != ".bin" && isTableText(asText(start), type.has_value())
        ? DataFormat::Tsv
        : format;
}

Result<ArrayDescription> describeAs(DataFormat format, const InputFile &file, const fs::path &path,
                                    const std::optional<Type> &type, const std::string &key)
{
    if (isArchive(format))
        return describeArchived(*KP_TRY(openArchive(file, format)), key, type);
    if (format == DataFormat::Npy)
        return describeNpy(file, type);
    if (isImage(format))
        return describeImage(file, type);
    if (format != DataFormat::Raw) {
        const HostArray array = KP_TRY(readCells(file, type, std::nullopt, {})).array;
        if (array.count() == 0)
            return fail("it has no numbers. For an empty buffer, give a type and a shape of [0].");
        return ArrayDescription{array.type, array.shape};
    }
    KP_TRY(refuseKnownContainers(path));
    const Type element = type.value_or(scalarType(Scalar::U8));
    if (file.size() % element.size != 0)
        return fail("it is {}, which is not a whole number of {}, at {} each.", counted(file.size(), "byte"),
                    element.name, element.size);
    return ArrayDescription{element, {file.size() / element.size}};
}

Result<LoadedArray> readAs(DataFormat format, const InputFile &file, const fs::path &path,
                           const ArrayDescription &wanted, const Job &job, const std::string &key)
{
    if (isArchive(format))
        return readArchived(*KP_TRY(openArchive(file, format)), key, wanted, job);
    if (format == DataFormat::Npy)
        return readNpy(file, wanted, job);
    if (isImage(format))
        return readImage(file, wanted);
    if (format != DataFormat::Raw)
        return readCells(file, wanted.type, wanted.shape, job);
    KP_TRY(refuseKnownContainers(path));
    const std::uint64_t needed = saturatingProduct(elementCount(wanted.shape), wanted.type.size);
    if (file.size() != needed)
        return fail("it is {} of raw data, and {} of {} is {}.", counted(file.size(), "byte"),
                    formatShape(wanted.shape), wanted.type.name, grouped(needed));
    return LoadedArray{{wanted.type, wanted.shape, SharedBytes::from(KP_TRY(file.read(0, needed, job)))}};
}

Result<ArrayDescription> describeContents(const InputFile &file, const fs::path &path, const std::optional<Type> &type,
                                          const std::string &key)
{
    const DataFormat format = formatToRead(file, path, type);
    Result<ArrayDescription> described = describeAs(format, file, path, type, key);
    if (!described && format != formatOf(path))
        if (Result<ArrayDescription> raw = describeAs(DataFormat::Raw, file, path, type, key))
            return raw;
    return described;
}

// Kernels take text as words too, to hash or search it. Where the bytes fit the buffer, the reading chosen is named.
Result<LoadedArray> readContents(const InputFile &file, const fs::path &path, const ArrayDescription &wanted,
                                 const Job &job, const std::string &key)
{
    const DataFormat format = formatToRead(file, path, wanted.type);
    Result<LoadedArray> loaded = readAs(format, file, path, wanted, job, key);
    if (format == formatOf(path) || file.size() != saturatingProduct(elementCount(wanted.shape), wanted.type.size))
        return loaded;
    if (loaded) {
        loaded->warnings.emplace_back("it was read as a table, though its bytes would fill the buffer too. Name it "
                                      ".txt for the table, or .bin for the bytes.");
        return loaded;
    }
    if (loaded.error().kind == ErrorKind::Cancelled)
        return loaded;
    LoadedArray raw = KP_TRY(readAs(DataFormat::Raw, file, path, wanted, job, key));
    raw.warnings.push_back(
        fmt::format("it was read as raw bytes, since its numbers could not be read: {}", loaded.error().message));
    return raw;
}

template <class T>
Result<T> namingFile(const fs::path &path, Result<T> result)
{
    return result || result.error().kind == ErrorKind::Cancelled ? std::move(result)
                                                                 : within(path.filename().string(), std::move(result));
}

} // namespace

DataFormat formatOf(const fs::path &path)
{
    constexpr auto formats = std::to_array<std::pair<std::string_view, DataFormat>>({
        {".npy", DataFormat::Npy},
        {".npz", DataFormat::Npz},
        {".safetensors", DataFormat::Safetensors},
        {".csv", DataFormat::Csv},
        {".tsv", DataFormat::Tsv},
        {".tab", DataFormat::Tsv},
        {".txt", DataFormat::Tsv},
        {".png", DataFormat::Png},
        {".jpg", DataFormat::Jpeg},
        {".jpeg", DataFormat::Jpeg},
        {".pgm", DataFormat::Pnm},
        {".ppm", DataFormat::Pnm},
        {".pnm", DataFormat::Pnm},
    });
    const std::string extension = lowercase(path.extension().string());
    for (const auto &[known, format] : formats)
        if (known == extension)
            return format;
    return DataFormat::Raw;
}

bool isImage(DataFormat format)
{
    return format == DataFormat::Png || format == DataFormat::Jpeg || format == DataFormat::Pnm;
}

bool isArchive(DataFormat format)
{
    return format == DataFormat::Npz || format == DataFormat::Safetensors;
}

Result<ArrayDescription> describeDataFile(const fs::path &path, const std::optional<Type> &type, const std::string &key)
{
    const InputFile file = KP_TRY(InputFile::open(path));
    const auto describe = [&] { return namingFile(path, describeContents(file, path, type, key)); };
    if (file.size() < rememberedFromBytes)
        return describe();

    // Forms ask again at every keystroke, and a table must be read to its end to know its shape.
    using CacheKey = std::tuple<fs::path, std::uint64_t, fs::file_time_type, std::optional<Type>, std::string>;
    static std::mutex mutex;
    static std::deque<std::pair<CacheKey, Result<ArrayDescription>>> answers;
    std::error_code ignored;
    const CacheKey question{path, file.size(), fs::last_write_time(path, ignored), type, key};
    const std::scoped_lock lock(mutex);
    for (const auto &[asked, answer] : answers)
        if (asked == question)
            return answer;
    if (answers.size() == rememberedFiles)
        answers.pop_front();
    return answers.emplace_back(question, describe()).second;
}

Result<LoadedArray> readDataFile(const fs::path &path, const ArrayDescription &wanted, const Job &job,
                                 const std::string &key)
{
    LoadedArray loaded = KP_TRY(namingFile(path, readContents(KP_TRY(InputFile::open(path)), path, wanted, job, key)));
    for (std::string &warning : loaded.warnings)
        warning = fmt::format("{}: {}", path.filename().string(), warning);
    return loaded;
}

Result<std::vector<std::string>> listArchive(const fs::path &path)
{
    return KP_TRY(namingFile(path, openArchive(KP_TRY(InputFile::open(path)), formatOf(path))))->names();
}

Result<> checkWritableFormat(const fs::path &path)
{
    constexpr std::array others{".zip",   ".gz",    ".json", ".xml",    ".toml", ".kpad", ".parquet", ".feather",
                                ".arrow", ".hdf5",  ".nc",   ".pickle", ".xlsm", ".pdf",  ".svg",     ".exr",
                                ".avif",  ".cu",    ".cuh",  ".h",      ".hpp",  ".c",    ".cpp",     ".ptx",
                                ".py",    ".ipynb", ".md",   ".html",   ".docx", ".mtx"};
    if (refuseKnownContainers(path) && !std::ranges::contains(others, lowercase(path.extension().string())))
        return {};
    return fail("Cannot write {}: Kernelpad writes .npy, .npz, .safetensors, .csv, .tsv, .png, .jpg, .pgm and .ppm, or "
                "raw bytes as .bin.",
                path.string());
}

Result<> writeDataFile(const fs::path &path, const HostArray &array, const Job &job, const std::string &key)
{
    KP_TRY(checkWritableFormat(path));
    KP_TRY(array.data.fetchAll(job));
    const DataFormat format = formatOf(path);
    if (isArchive(format))
        return writeArchive(path, std::array{NamedArray{key, array}}, job);
    if (format == DataFormat::Npy) {
        const NpyBytes npy = KP_TRY(formatNpy(array, job));
        return writeFileAtomically(path, std::array<std::string_view, 2>{npy.header, asText(npy.data.bytes)});
    }
    if (isImage(format))
        return writeImage(path, array);
    if (format == DataFormat::Raw)
        return writeFileAtomically(path, asText(array.data.bytes));
    return writeFileAtomically(path, KP_TRY(formatCells(array, format == DataFormat::Csv ? ',' : '\t', job)));
}

Result<> writeArchive(const fs::path &path, std::span<const NamedArray> arrays, const Job &job)
{
    for (const NamedArray &named : arrays)
        KP_TRY(named.array.data.fetchAll(job));
    return formatOf(path) == DataFormat::Npz ? writeNpz(path, arrays, job) : writeSafetensors(path, arrays);
}

} // namespace kernelpad
