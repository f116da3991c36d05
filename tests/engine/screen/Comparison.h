#pragma once

#include "engine/analysis/Analyses.h"
#include "engine/analysis/screen/Screen.h"
#include "engine/base/Text.h"
#include "engine/device/LaunchObjects.h"
#include "tests/support/Support.h"

#include <algorithm>
#include <fmt/format.h>

namespace kernelpad::test {

struct Searched {
    std::string findings;
    std::map<DeviceAddress, std::optional<std::vector<std::uint64_t>>> written; // the words of the bits
    std::vector<std::string> memory;
    std::string output;
    bool finished = false;
    bool wasScreened = false;
    bool wasDivided = false;
};

inline std::vector<std::string> memoryOf(Replayer &replayer)
{
    std::vector<std::string> memory;
    for (const CapturedArray &array : replayer.device().captureMemory(replayer.module()))
        memory.emplace_back(asText(array.contents.bytes));
    return memory;
}

inline Searched searched(const LaunchCapture &capture, Replayer &replayer, unsigned cores, SearchOptions options)
{
    replayer.device().options().cores = cores;
    replayer.screenCache() = nullptr;
    const SearchOutcome outcome = must(searchForBugs(capture, replayer, {}, {}, options));
    Searched result{.memory = memoryOf(replayer),
                    .output = outcome.launch.output,
                    .finished = outcome.launch.finished,
                    .wasScreened = outcome.wasScreened,
                    .wasDivided = outcome.wasDivided};
    for (const Finding &finding : outcome.launch.findings)
        result.findings += fmt::format("{}: {} ({})\n", finding.location.line, finding.message, finding.count);
    for (const auto &[address, bits] : outcome.written) {
        auto &words = result.written[address];
        if (!bits)
            continue;
        words.emplace();
        for (std::uint64_t index = 0; index < bits->parts.size() * WrittenBits::partWords; ++index)
            words->push_back(bits->word(index));
        while (!words->empty() && words->back() == 0)
            words->pop_back();
    }
    return result;
}

// What differs ends the test.
inline Searched agreed(const LaunchCapture &capture, Replayer &replayer, std::string_view about)
{
    const Searched exact = searched(capture, replayer, 1, {.needsExactMemory = true, .screens = false});
    Searched screened;
    for (const auto &[cores, needsMemory] : {std::pair(1U, false), std::pair(3U, true)}) {
        screened =
            searched(capture, replayer, cores, {.needsExactMemory = needsMemory, .blocksInRange = cores == 1 ? 5 : 2});
        const std::string_view differs = screened.findings != exact.findings ? "findings"
            : screened.finished != exact.finished                            ? "end"
            : !exact.finished                                                ? ""
            : screened.written != exact.written                              ? "written bytes"
            : screened.output != exact.output                                ? "output"
            : needsMemory && screened.memory != exact.memory                 ? "memory"
                                                                             : "";
        if (!differs.empty())
            throw std::runtime_error(fmt::format("On {} cores, the search differs in its {} with {}\n{}and not\n{}",
                                                 cores, differs, about, screened.findings, exact.findings));
    }
    return screened;
}

// Whether the screen passes a launch on several cores.
inline bool isScreenSharedOut(const LaunchCapture &capture, Replayer &replayer, bool needsMemory)
{
    replayer.device().options().cores = 3;
    replayer.screenCache() = nullptr;
    analysis::SearchMemory memory(replayer.device(), capture.memory);
    const analysis::ArrayNames names([&] { return *must(replayer.variableTypes(capture, {})); });
    analysis::SourceTokens tokens(capture);
    const analysis::ScreenSetting setting{capture, replayer, memory,      *must(replayer.debugInfo(capture)),
                                          names,   tokens,   needsMemory, needsMemory};
    const auto screened = must(analysis::Screen(setting).run({}));
    return screened && screened->isSharedOut;
}

// Kernels of (const int *in, int *out, int *data), of which `out` starts out unwritten. The first
// texture is over `data`.
class Bench {
public:
    Bench(const std::string &code, std::size_t elements)
        : m_source(std::make_shared<const CompileRequest>(Source{code}))
        , m_program(must(m_compiler.compile(*m_source)))
    {
        if (!m_program->compiled)
            throw std::runtime_error(m_program->log);
        m_module = must(m_device->load(m_program->debug));
        m_replayer.emplace(*m_device, *m_module, Build::Debug, m_compiler);
        for (const char *name : {"in", "out", "data"})
            m_buffers.push_back(must(m_device->allocate(4 * elements, {name, scalarType(Scalar::I32)})));
    }

    Replayer &replayer() { return *m_replayer; }

    Searched agree(const std::string &kernel, LaunchShape shape, const std::vector<int> &in, std::string_view about)
    {
        return agreed(capture(kernel, shape, in), *m_replayer, about);
    }

    LaunchCapture capture(const std::string &kernel, LaunchShape shape, const std::vector<int> &in)
    {
        LaunchCapture capture{m_source, m_program, {kernel, shape}};
        for (const auto &buffer : m_buffers) {
            must(m_device->fillBytes(buffer->address(), std::byte{0}, buffer->size()));
            capture.launch.arguments.push_back(bytesOf(buffer->address()));
        }
        must(m_device->upload(m_buffers[0]->address(), std::as_bytes(std::span(in))));
        capture.memory = m_device->captureMemory(*m_module);
        std::ranges::find(capture.memory, m_buffers[1]->address(), &CapturedArray::address)->written =
            std::make_shared<const WrittenBits>();
        auto objects = std::make_shared<LaunchObjects>();
        objects->textures[firstTextureHandle] = {.name = "data",
                                                 .memory = TextureMemory::Linear,
                                                 .format = {ChannelKind::Signed},
                                                 .extent = {m_buffers[2]->size() / 4},
                                                 .levels = {m_buffers[2]->address()}};
        capture.launch.objects = std::move(objects);
        return capture;
    }

private:
    Compiler m_compiler = must(Compiler::load());
    std::shared_ptr<const CompileRequest> m_source;
    std::shared_ptr<const Program> m_program;
    std::unique_ptr<CpuDevice> m_device = openCpuDevice();
    std::unique_ptr<Module> m_module;
    std::optional<Replayer> m_replayer;
    std::vector<std::unique_ptr<Allocation>> m_buffers;
};

} // namespace kernelpad::test
