#include "engine/data/archives/Archive.h"

#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/data/archives/Zip.h"

#include <algorithm>
#include <deque>
#include <ranges>

namespace kernelpad {
namespace {

constexpr std::string_view npySuffix = ".npy";

class Npz final : public Archive {
public:
    explicit Npz(ZipReader zip)
        : m_zip(std::move(zip))
    {
        for (std::size_t index = 0; const std::string &name : m_zip.names()) {
            if (name.ends_with(npySuffix))
                m_arrays.emplace_back(name.substr(0, name.size() - npySuffix.size()), index);
            ++index;
        }
    }

    std::vector<std::string> names() const override
    {
        return std::ranges::to<std::vector>(m_arrays | std::views::keys);
    }

    Result<ArrayDescription> describe(std::size_t index) const override
    {
        const InputFile npy = KP_TRY(member(index));
        const NpyHeader header = KP_TRY(readNpyHeader(npy));
        const auto &[type, shape] = header.array;
        if (const std::uint64_t promised = elementCount(shape) * type.size; promised != npy.size() - header.dataOffset)
            return fail("its header promises {} of {}, which is {}, but it holds {}.", formatShape(shape), type.name,
                        counted(promised, "byte"), grouped(npy.size() - header.dataOffset));
        return header.array;
    }

    Result<LoadedArray> read(std::size_t index, const ArrayDescription &wanted, const Job &job) const override
    {
        return readNpy(KP_TRY(member(index)), wanted, job);
    }

private:
    Result<InputFile> member(std::size_t index) const { return m_zip.member(m_arrays[index].second); }

    ZipReader m_zip;
    std::vector<std::pair<std::string, std::size_t>> m_arrays; // with their places among the members
};

std::unexpected<Error> refuseAsNpz(const InputFile &file, const Error &cause)
{
    const std::vector<std::byte> start = file.read(0, 6).value_or(std::vector<std::byte>());
    if (asText(start) == "\x93NUMPY")
        return fail("it is a single .npy array, and its name must end so.");
    if (asText(start).starts_with('\x80'))
        return fail("it holds pickled Python objects, which are never loaded. Save arrays with numpy.savez().");
    if (!asText(start).starts_with("PK"))
        return fail("it is not a .npz archive: {}.", start.empty() ? "it is empty" : "byte 0 does not begin PK");
    return fail("it is cut short or damaged: the list of its arrays, which should end at byte {}, cannot be read ({}).",
                grouped(file.size()), cause.message);
}

} // namespace

Result<std::unique_ptr<Archive>> openNpz(const InputFile &file)
{
    Result<ZipReader> zip = ZipReader::open(file);
    if (!zip)
        return refuseAsNpz(file, zip.error());
    if (std::ranges::any_of(zip->names(), [](const std::string &name) { return name.ends_with("data.pkl"); }))
        return fail("torch.save() wrote it, as pickled Python objects, which are never loaded. Save the "
                    "tensors with safetensors.torch.save_file() or numpy.savez().");
    return std::make_unique<Npz>(*std::move(zip));
}

Result<> writeNpz(const std::filesystem::path &path, std::span<const NamedArray> arrays, const Job &job)
{
    std::deque<NpyBytes> members;
    std::vector<ZipEntry> entries;
    for (const auto &[name, array] : arrays) {
        const NpyBytes &npy = members.emplace_back(KP_TRY(formatNpy(array, job)));
        entries.push_back({name + std::string(npySuffix), {npy.header, asText(npy.data.bytes)}, false});
    }
    return writeZip(path, entries);
}

} // namespace kernelpad
