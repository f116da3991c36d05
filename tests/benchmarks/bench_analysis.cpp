// What counting and the search for bugs cost beside a plain run of the optimised build, and how the search gains from
// cores. The goals for the search are 4 times the time by the geometric mean, 1.7 times the speed on two cores, and
// twice the bytes that the kernel touches.

#include "engine/analysis/Analyses.h"
#include "engine/base/Files.h"
#include "engine/device/LaunchObjects.h"
#include "tests/benchmarks/Meters.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <malloc.h>

using namespace kernelpad;

namespace {

constexpr std::string_view prelude = R"(
#define KERNEL(name) extern "C" __global__ void name(float *a, float *b, float *c, int side)
#define I (blockIdx.x * 256 + threadIdx.x)
)";

struct Case {
    std::string kernel;
    std::array<double, 3> bytesPerElement; // of a, b and c, each of which has at least 256 kB
    bool isFaulty = false;
    std::optional<double> touchedPerElement; // where that is less
};

template <class T>
T orThrow(Result<T> result)
{
    if (!result)
        throw std::runtime_error(result.error().message);
    return *std::move(result);
}

double statusBytes(std::string_view field)
{
    std::ifstream status("/proc/self/status");
    double kibibytes = 0;
    for (std::string word; status >> word && (word != field || !(status >> kibibytes));) {}
    return 1024 * kibibytes;
}

// The least of several runs.
struct Cost {
    double processor = 1e99; // milliseconds
    double wall = 1e99;
    double bytes = 1e99; // that the process grew by

    void measure(const std::function<void()> &work)
    {
        malloc_trim(0);
        std::ofstream("/proc/self/clear_refs") << 5; // which resets the peak
        const double resident = statusBytes("VmRSS:");
        const double processorStart = test::millisecondsOn(CLOCK_PROCESS_CPUTIME_ID);
        const double wallStart = test::millisecondsOn(CLOCK_MONOTONIC);
        work();
        wall = std::min(wall, test::millisecondsOn(CLOCK_MONOTONIC) - wallStart);
        processor = std::min(processor, test::millisecondsOn(CLOCK_PROCESS_CPUTIME_ID) - processorStart);
        bytes = std::min(bytes, statusBytes("VmHWM:") - resident);
    }
};

class GeometricMean {
public:
    double add(double value)
    {
        m_logarithms += std::log(value);
        ++m_count;
        return value;
    }

    double mean() const { return std::exp(m_logarithms / m_count); }

private:
    double m_logarithms = 0;
    int m_count = 0;
};

class Bench {
public:
    Bench(const std::string &code, std::uint32_t side, bool isQuick)
        : m_source(std::make_shared<const CompileRequest>(Source{code}))
        , m_program(orThrow(m_compiler.compile(*m_source)))
        , m_optimised(orThrow(m_device->load(m_program->optimised)))
        , m_debug(orThrow(m_device->load(m_program->debug)))
        , m_counting(*m_device, *m_optimised, Build::Optimised, m_compiler)
        , m_searching(*m_device, *m_debug, Build::Debug, m_compiler)
        , m_side(side)
        , m_elements(std::uint64_t{side} * side)
        , m_isQuick(isQuick)
    {
        fmt::print("{} elements; milliseconds of processor time on one core, and their ratio to a plain run\n",
                   m_elements);
        fmt::print("{:<16}{:>8}{:>9}{:>9}{:>8}{:>9}{:>8}{:>8}  speed-up on", "kernel", "plain", "counted", "exact",
                   "memory", "search", "", "memory");
        for (unsigned cores = 2; cores <= m_device->info().multiprocessors; cores *= 2)
            fmt::print(" {}", m_speedUps.try_emplace(cores).first->first);
        fmt::println(" cores");
    }

    void print(const Case &measured)
    {
        const double touched = setUp(measured);
        Cost plain;
        Cost counted;
        Cost exact;
        std::map<unsigned, Cost> searched;
        for (int round = 0; round < (m_isQuick ? 2 : 3); ++round) {
            m_device->options().cores = 1;
            clear();
            plain.measure([&] { orThrow(m_device->launch(*m_optimised, m_launch)); });
            // In the second round, since the first search may compile the source to learn its types.
            if (LaunchCounters counters; round == 1 && !m_isQuick) {
                counted.measure([&] { orThrow(countLaunch(capture(*m_optimised), m_counting, counters, {})); });
                search(exact, measured, {.screens = false});
            }
            for (unsigned cores = 1; cores <= m_device->info().multiprocessors; cores *= 2)
                search(searched[m_device->options().cores = cores], measured, {});
        }
        const auto ratio = [&](const Cost &cost) {
            return m_isQuick ? "" : fmt::format("{:.1f}×", cost.processor / plain.processor);
        };
        const auto memory = [&](const Cost &cost) {
            return touched < 1e6 ? "" : fmt::format("{:.2f}×", cost.bytes / touched);
        };
        fmt::print("{:<16}{:>8.1f}{:>9}{:>9}{:>8}{:>9.1f}{:>7.1f}×{:>8}  ", measured.kernel, plain.processor,
                   ratio(counted), ratio(exact), m_isQuick ? "" : memory(exact), searched[1].processor,
                   m_ratio.add(searched[1].processor / plain.processor), memory(searched.rbegin()->second));
        for (auto &[cores, speedUp] : m_speedUps)
            fmt::print("{:>6.2f}", speedUp.add(searched[1].wall / searched[cores].wall));
        fmt::println("");
        std::fflush(stdout);
    }

    void printMeans() const
    {
        fmt::print("{:<59}{:>7.1f}×{:>10}", "geometric mean", m_ratio.mean(), "");
        for (const auto &[cores, speedUp] : m_speedUps)
            fmt::print("{:>6.2f}", speedUp.mean());
        fmt::println("");
    }

private:
    // Gives the bytes that the kernel touches.
    double setUp(const Case &measured)
    {
        m_launch = {measured.kernel, covering(m_elements)};
        m_buffers.clear();
        double total = 0;
        for (std::size_t index = 0; const char *name : {"a", "b", "c"}) {
            const double bytes = std::max(measured.bytesPerElement[index++] * static_cast<double>(m_elements), 0x1p18);
            m_buffers.push_back(
                orThrow(m_device->allocate(static_cast<std::uint64_t>(bytes), {name, scalarType(Scalar::F32)})));
            m_launch.arguments.push_back(bytesOf(m_buffers.back()->address()));
            total += bytes;
        }
        m_launch.arguments.push_back(bytesOf(m_side));
        auto objects = std::make_shared<LaunchObjects>();
        objects->textures[firstTextureHandle] = {
            .name = "a", .extent = {m_side, m_side / 8}, .levels = {m_buffers[0]->address()}};
        m_launch.objects = std::move(objects);
        return measured.touchedPerElement ? *measured.touchedPerElement * static_cast<double>(m_elements) : total;
    }

    void clear()
    {
        for (const auto &buffer : m_buffers)
            orThrow(m_device->fillBytes(buffer->address(), std::byte{0}, buffer->size()));
    }

    LaunchCapture capture(Module &module) { return {m_source, m_program, m_launch, m_device->captureMemory(module)}; }

    // It includes the copy of what the kernel writes, since the capture keeps the bytes.
    void search(Cost &cost, const Case &measured, SearchOptions options)
    {
        clear();
        LaunchCapture captured = capture(*m_debug);
        std::ranges::find(captured.memory, m_buffers[2]->address(), &CapturedArray::address)->written =
            std::make_shared<const WrittenBits>();
        std::vector<Finding> findings;
        cost.measure(
            [&] { findings = orThrow(searchForBugs(captured, m_searching, {}, {}, options)).launch.findings; });
        if (findings.empty() == measured.isFaulty)
            throw std::runtime_error(findings.empty() ? "There is no finding." : findings.front().message);
    }

    Compiler m_compiler = orThrow(Compiler::load());
    std::unique_ptr<CpuDevice> m_device = openCpuDevice();
    std::shared_ptr<const CompileRequest> m_source;
    std::shared_ptr<const Program> m_program;
    std::unique_ptr<Module> m_optimised;
    std::unique_ptr<Module> m_debug;
    Replayer m_counting;
    Replayer m_searching;
    std::uint32_t m_side;
    std::uint64_t m_elements;
    bool m_isQuick;
    std::vector<std::unique_ptr<Allocation>> m_buffers;
    Launch m_launch;
    GeometricMean m_ratio;
    std::map<unsigned, GeometricMean> m_speedUps; // by cores
};

} // namespace

// Arguments pick kernels. `--quick` leaves out counting, the exact checks alone, the kernels that need libraries and
// the one that is faulty in every block. `--large` takes 4 times the elements.
int main(int count, char **words)
try {
    std::vector<std::string_view> arguments(words + 1, words + count);
    const bool isLarge = std::erase(arguments, "--large") != 0;
    const bool isQuick = std::erase(arguments, "--quick") != 0;
    const char *tests = std::getenv("KERNELPAD_TESTS");
    const std::filesystem::path folder = std::filesystem::path(tests ? tests : "tests") / "benchmarks/analysis";
    std::vector<Case> cases{{"add", {4, 4, 4}},
                            {"inPlace", {4, 4, 0}},
                            {"bytes", {1, 0, 0}},
                            {"histogram", {4, 0, 0}},
                            {"gather", {4, 0, 4}},
                            {"strided", {4, 0, 4}},
                            {"quads", {4, 0, 4}},
                            {"shuffle", {4, 0, 0.125}},
                            {"stencil", {4, 0, 4}},
                            {"transpose", {4, 0, 4}},
                            {"reduce", {4, 0, 0}},
                            {"naive", {0.0625, 0.0625, 4}},
                            {"product", {0.0625, 0.0625, 4}},
                            {"guardedProduct", {0.125, 0.125, 4}},
                            {"registerTiles", {0.125, 0.125, 4}},
                            {"scan", {4, 0, 4}},
                            {"sharedHistogram", {4, 0, 0}},
                            {"softmax", {4, 0, 4}},
                            {"bodies", {0, 0, 0}},
                            {"mandelbrot", {0, 0, 4}},
                            {"gridStride", {4, 0, 4}},
                            {"grey", {3, 0, 1}},
                            {"fewWrites", {4, 32, 0}, false, 4},
                            {"flag", {4, 0, 0}},
                            {"sharedFlag", {4, 0, 4}},
                            {"frontier", {4, 0, 4}},
                            {"compact", {4, 0, 1.1}},
                            {"maximumByCas", {4, 0, 0}},
                            {"lastBlock", {4, 0, 0.02}},
                            {"halfWarps", {4, 0, 0.25}},
                            {"inGlobalMemory", {4, 0, 0.02}},
                            {"recursion", {0, 0, 1}},
                            {"printing", {4, 0, 4}},
                            {"texture", {0.5, 0, 0.5}},
                            {"overrun", {4, 0, 4}, true},
                            {"unsetValue", {4, 0, 4}, true},
                            {"unwrittenHalo", {4, 0, 4}, true},
                            {"missingBarrier", {4, 0, 4}, true}};
    const std::vector<Case> withLibraries{{"tileReduce", {4, 0, 0.125}},
                                          {"cubScan", {4, 0, 4}},
                                          {"asyncCopy", {4, 0, 4}},
                                          {"wmmaProduct", {0.02, 0.02, 1}}};
    std::string code =
        fmt::format("{}#define TEXTURE {}\n{}", prelude, firstTextureHandle, orThrow(readFile(folder / "everyday.cu")));
    if (std::ranges::any_of(withLibraries, [&](const Case &each) {
            return arguments.empty() ? !isQuick : std::ranges::contains(arguments, each.kernel);
        })) {
        code += orThrow(readFile(folder / "library.cu"));
        cases.insert(cases.end(), withLibraries.begin(), withLibraries.end());
    }
    Bench bench(code, isLarge ? 4096 : 2048, isQuick);
    for (const Case &measured : cases)
        if (arguments.empty() ? !isQuick || measured.kernel != "missingBarrier"
                              : std::ranges::contains(arguments, measured.kernel))
            bench.print(measured);
    bench.printMeans();
} catch (const std::exception &error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
