#include "engine/runtime/driver/Images.h"

#include "engine/base/Text.h"
#include "engine/program/unit/Unit.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace kernelpad::runtime {
namespace {

struct FatBinaryHeader {
    static constexpr std::string_view magic = "\x50\xed\x55\xba";

    std::uint32_t start = 0;
    std::uint16_t version = 0;
    std::uint16_t headerBytes = 0;
    std::uint64_t bytes = 0;
};

bool startsWithBytes(const void *image, std::string_view magic)
{
    return std::strncmp(static_cast<const char *>(image), magic.data(), magic.size()) == 0;
}

// By the PTX's contentKey(). It outlives the destructors of the program's static objects.
std::map<std::string, NvrtcInput> &sourcesOfPtx()
{
    static auto &sources = *new std::map<std::string, NvrtcInput>;
    return sources;
}

} // namespace

Status<std::string> ptxOfImage(const void *image)
{
    if (!image)
        return invalid("the image is null");
    if (startsWithBytes(image, "\177ELF"))
        return unsupported("a cubin, which holds a GPU's machine code: load PTX");
    if (!startsWithBytes(image, FatBinaryHeader::magic))
        return static_cast<const char *>(image);

    FatBinaryHeader header;
    std::memcpy(&header, image, sizeof header);
    const std::string_view entries(static_cast<const char *>(image) + header.headerBytes, header.bytes);
    const std::size_t start = entries.find("\n.version ");
    const std::string_view ptx = start == entries.npos ? "" : entries.substr(start, entries.find('\0', start) - start);
    if (!ptx.contains(".address_size 64\n") || !ptx.contains(".entry "))
        return unsupported("a fat binary with no readable PTX: build it with --no-compress");
    return std::string(ptx);
}

std::vector<std::string> withLineInfo(std::vector<std::string> flags)
{
    if (std::ranges::none_of(flags, [](const std::string &flag) {
            return flag == "-G" || flag == "--device-debug" || flag == "-lineinfo" || flag == "--generate-line-info";
        }))
        flags.emplace_back("-lineinfo");
    return flags;
}

void noteSourceOfPtx(const std::string &ptx, NvrtcInput source)
{
    sourcesOfPtx()[contentKey(ptx)] = std::move(source);
}

Status<const Nvrtc *> programsNvrtc()
{
    static const auto &nvrtc = *new Result<Nvrtc>(Nvrtc::load());
    if (!nvrtc)
        return unsupported("NVRTC, whose library could not be loaded");
    return &*nvrtc;
}

program::DeviceCode deviceCodeOfPtx(std::string ptx)
{
    program::Unit unit{.path = "module.ptx"};
    if (const auto known = sourcesOfPtx().find(contentKey(ptx)); known != sourcesOfPtx().end() && programsNvrtc()) {
        const NvrtcInput *source = &known->second;
        unit.path = std::filesystem::absolute(source->name);
        unit.files[unit.path] = source->text;
        for (const auto &[name, text] : source->headers)
            unit.files[std::filesystem::absolute(name)] = text;
        NvrtcInput debug = *source;
        std::erase_if(debug.flags,
                      [](const std::string &flag) { return flag.contains("dopt") || flag == "-lineinfo"; });
        debug.flags.emplace_back("-G");
        unit.debugPtx = (*programsNvrtc())->compile(debug, {}).value_or(NvrtcOutput()).ptx;
    } else {
        unit.files[unit.path] = ptx;
    }
    unit.ptx = std::move(ptx);
    auto request = std::make_shared<const CompileRequest>(program::requestOf(unit));
    return {std::move(request), std::make_shared<const Program>(program::programOf(std::move(unit)))};
}

} // namespace kernelpad::runtime
