#include "engine/base/Files.h"
#include "engine/cpu/CpuDevice.h"
#include "engine/tasks/Run.h"
#include "engine/tasks/TaskContext.h"
#include "tests/engine/native/RandomKernel.h"
#include "tests/support/Projects.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <bit>
#include <cstring>
#include <sched.h>

using namespace kernelpad;
using namespace kernelpad::test;

namespace {

// Values of KERNELPAD_INTERPRET: the reference, the optimised interpreter, and each level of generated code.
constexpr std::array allWays{"plain", "1", "avx2", ""};
const std::span ways = std::span(allWays).first(__builtin_cpu_supports("avx512f") ? 4 : 3);

void choose(const char *way)
{
    qputenv("KERNELPAD_INTERPRET", way);
}

struct Outcome {
    std::string text;
    std::vector<std::byte> memory;

    void add(const std::vector<Finding> &findings)
    {
        for (const Finding &finding : findings) {
            text += fmt::format("{} at {} and {}, PTX {}, {} times: {}\n", nameOf(finding.kind), finding.location.line,
                                finding.otherLocation.line, finding.ptxLine, finding.count, finding.message);
            for (const StackFrame &frame : finding.stack)
                text += fmt::format("  in {} at {}\n", frame.function, frame.location.line);
        }
    }

    // Empty if there is none.
    std::string differenceFrom(const Outcome &reference) const
    {
        if (text != reference.text)
            return text + "is not\n" + reference.text;
        if (memory == reference.memory)
            return {};
        const auto [ours, theirs] = std::ranges::mismatch(memory, reference.memory);
        if (ours == memory.end() || theirs == reference.memory.end())
            return "the sizes differ";
        return fmt::format("byte {} is {:#x}, not {:#x}", ours - memory.begin(), std::to_integer<int>(*ours),
                           std::to_integer<int>(*theirs));
    }
};

// Ordinary floats, ordinary doubles, and any bits.
std::vector<std::uint64_t> randomInput(unsigned seed)
{
    std::mt19937_64 random(seed);
    std::uniform_real_distribution<float> number(-100, 100);
    std::vector<std::uint64_t> words(RandomKernel::inputBytes / 8);
    for (std::uint64_t &word : words)
        word = random() % 4 == 0 ? random() >> random() % 2 * 40 : std::bit_cast<std::uint64_t>(double{number(random)});
    return words;
}

Outcome runPtx(const std::string &ptx, const LaunchShape &shape, unsigned seed, const char *way, unsigned cores = 1)
{
    choose(way);
    const auto device = openCpuDevice();
    device->options().cores = cores;
    const std::uint64_t threads = shape.grid.volume() * shape.block.volume();
    Outcome outcome{.memory =
                        std::vector<std::byte>(RandomKernel::inputBytes + RandomKernel::keptResults * 8 * threads)};
    const auto in = must(device->allocate(RandomKernel::inputBytes, {"in"}));
    const auto out = must(device->allocate(outcome.memory.size(), {"out"}));
    const std::vector<std::uint64_t> input = randomInput(seed);
    must(device->upload(in->address(), std::as_bytes(std::span(input))));
    const auto module = must(device->load({.ptx = ptx, .userFiles = {"k.ptx"}}));
    // While a capture holds the arrays, the first store moves them.
    const auto capture = seed % 5 == 0 ? device->captureMemory(*module) : std::vector<CapturedArray>();
    const auto n = static_cast<std::uint32_t>(threads * 3 / 4);
    outcome.add(
        must(device->launch(*module, {"k", shape, {bytesOf(in->address()), bytesOf(out->address()), bytesOf(n)}}, {}))
            .findings);
    must(device->download(outcome.memory, out->address()));
    return outcome;
}

// For runPtx(). `own` points to the thread's word of `o`.
std::string kernelWith(const std::string &body)
{
    return ".version 8.0\n.target sm_90\n.address_size 64\n"
           ".visible .entry k(.param .u64 in, .param .u64 out, .param .u32 n) {\n"
           ".reg .b32 t, c, h, v; .reg .b64 o, own, from; .reg .pred p, q, r;\n"
           "ld.param.u64 o, [out]; mov.u32 t, %tid.x; mad.wide.u32 own, t, 4, o;"
        + body + "\nret;\n}\n";
}

// Drops the lines that a failure does not need, but no label, and no register's first write while others read it.
std::string shrunk(const std::string &ptx, const std::function<bool(const std::string &)> &fails)
{
    static const QRegularExpression name(R"(%[a-z]+\d*\b)");
    QStringList lines = QString::fromStdString(ptx).split('\n');
    const qsizetype first = lines.indexOf(QRegularExpression("^ld.param.*")) + 1;
    for (qsizetype index = lines.size() - 4; index >= first; --index) {
        const QString line = lines.takeAt(index);
        const QString before = lines.mid(first - 1, index - first + 1).join(' ');
        const QString after = lines.mid(index).join(' ');
        bool isNeeded = line.contains(':');
        for (const QRegularExpressionMatch &match : name.globalMatch(line))
            if (const QRegularExpression same(match.captured() + "\\b"); !before.contains(same) && after.contains(same))
                isNeeded = true;
        if (isNeeded || !fails(lines.join('\n').toStdString()))
            lines.insert(index, line);
    }
    return lines.join('\n').toStdString();
}

Outcome outcomeOf(const RunResult &result)
{
    Outcome outcome{result.error.value_or(Error()).message + result.output};
    outcome.add(result.findings);
    for (const BufferResult &buffer : result.buffers) {
        const auto bytes = buffer.contents.data.bytes;
        outcome.memory.insert(outcome.memory.end(), bytes.begin(), bytes.end());
    }
    return outcome;
}

} // namespace

// The faster ways to run a kernel give the plain interpreter's bytes and findings.
class TestNative : public QObject {
    Q_OBJECT

    std::array<TaskContext, allWays.size()> m_contexts;

private slots:
    // On several cores, atomics come in any order.
    void initTestCase()
    {
        cpu_set_t one{};
        CPU_SET(sched_getcpu(), &one);
        QCOMPARE(sched_setaffinity(0, sizeof one, &one), 0);
    }

    void randomKernels_data()
    {
        QTest::addColumn<bool>("hasOneThread");
        QTest::newRow("any block") << false;
        QTest::newRow("one thread") << true; // all of whose code is scalar
    }

    void randomKernels()
    {
        QFETCH(const bool, hasOneThread);
        const std::vector<Dim3> blocks{{64},   {16, 4}, {8, 8},  {100}, {32, 3}, {1},    {8},  {16}, {24},
                                       {5, 7}, {128},   {16, 3}, {4},   {2},     {4, 8}, {13}, {32}};
        const auto first = static_cast<unsigned>(qEnvironmentVariableIntValue("FIRST_SEED"));
        for (unsigned seed = first; seed < first + 400; ++seed) {
            const Dim3 block = hasOneThread ? Dim3{1} : blocks[seed % blocks.size()];
            const LaunchShape shape{{hasOneThread ? 4U : block.volume() <= 16 ? 20U : seed % 2 == 0 ? 3U : 10U}, block};
            const std::string ptx =
                RandomKernel(seed, static_cast<unsigned>(shape.grid.x * block.volume()), block.volume() <= 32).ptx();
            const Outcome reference = runPtx(ptx, shape, seed, ways[0]);
            for (const char *way : ways.subspan(1)) {
                if (runPtx(ptx, shape, seed, way).differenceFrom(reference).empty())
                    continue;
                const auto differenceIn = [&](const std::string &text) {
                    return runPtx(text, shape, seed, way).differenceFrom(runPtx(text, shape, seed, ways[0]));
                };
                const std::string small =
                    shrunk(ptx, [&](const std::string &text) { return !differenceIn(text).empty(); });
                fmt::print("{}", small);
                QFAIL(fmt::format("seed {}, way '{}': {}", seed, way, differenceIn(small)).c_str());
            }
        }
    }

    // Another warp sets a flag while two lanes take turns in a loop, so they may leave it by different uniform
    // branches.
    void noLaneIsLostAtAnotherExit()
    {
        for (unsigned passes = 2000; passes <= 8000; passes += 1000) {
            const std::string ptx = kernelWith(fmt::format(R"(
                setp.ge.u32 p, t, 32; @p bra SET; setp.ge.u32 p, t, 2; @p bra DONE;
                mov.u32 c, 0; add.u32 h, t, 9;
                LOOP: ld.global.u32 v, [o+1024]; setp.eq.u32 q, v, 1; @q bra SEEN;
                div.u32 h, 99999, h; add.u32 c, c, 1; setp.lt.u32 r, c, {}; @r bra LOOP;
                st.global.u32 [own+256], h; st.global.u32 [own], 0x01010101; bra DONE;
                SEEN: st.global.u32 [own+512], h; st.global.u32 [own], 0x01010101; bra DONE;
                SET: st.global.u32 [o+1024], 1;
                DONE:)",
                                                           passes));
            for (const char *way : ways) {
                const Outcome outcome = runPtx(ptx, {{1}, {64}}, 1, way);
                QCOMPARE(outcome.text, "");
                QCOMPARE(std::ranges::count(std::span(outcome.memory).first(8), std::byte{1}), 8);
            }
        }
    }

    // The inner loop takes the registers in which the branch around both would have left its values.
    void anOuterLoopEndsWhereABranchSkipsIt()
    {
        const std::string ptx = kernelWith(R"(
            ld.global.u32 v, [o]; add.u32 h, v, 40; mov.u32 c, v; setp.ne.u32 p, v, 0; @p bra DONE;
            OUTER: mov.u32 t, c; INNER: add.u32 t, t, 1; st.global.u32 [o+4], t; setp.lt.u32 q, t, 9; @q bra INNER;
            add.u32 c, c, 1; setp.lt.u32 r, c, 2; @r bra OUTER;
            DONE: add.u32 h, h, c; st.global.u32 [o], h;)");
        for (const char *way : ways)
            QCOMPARE(runPtx(ptx, {{1}, {1}}, 1, way).memory[0], std::byte{42});
    }

    void lanesLoadFromTwoArrays()
    {
        const std::string ptx = kernelWith(R"(
            st.global.u32 [own+1024], t; rem.u32 c, t, 3; setp.eq.u32 p, c, 0;
            ld.param.u64 from, [in]; add.u64 o, o, 1024; selp.b64 from, o, from, p; mad.wide.u32 from, t, 4, from;
            setp.eq.u32 p, t, 7; @p add.u64 from, from, 16384;
            ld.global.u32 v, [from]; st.global.u32 [own], v;)");
        std::array<std::uint32_t, 64> expected{};
        std::memcpy(expected.data(), randomInput(1).data(), sizeof expected);
        for (std::uint32_t thread = 0; thread < expected.size(); thread += 3)
            expected[thread] = thread;
        expected[7] = 0;
        for (const char *way : ways) {
            const Outcome outcome = runPtx(ptx, {{1}, {64}}, 1, way);
            QVERIFY(outcome.text.starts_with("out_of_bounds") && outcome.text.contains(" 1 times"));
            QVERIFY(std::memcmp(outcome.memory.data(), expected.data(), sizeof expected) == 0);
        }
    }

    void lanesReadSections_data()
    {
        QTest::addColumn<QString>("start");
        const auto row = [](const char *name, const char *array, const char *lane, int offset) {
            QTest::newRow(name) << QString("ld.param.u64 from, [%1]; %2; mad.wide.u32 from, c, 1024, from; "
                                           "add.u64 from, from, %3;")
                                       .arg(array, lane, QString::number(offset));
        };
        row("up to the array's end", "in", "rem.u32 c, t, 16", 0);
        row("past its end", "in", "rem.u32 c, t, 16", 300);
        row("downward from lane to lane", "in", "not.b32 c, t; and.b32 c, c, 15", -8);
        row("at a constant stride", "in", "mov.b32 c, t; setp.gt.u32 p, t, 14; @p ret", 4);
        row("of the array that they change", "out", "rem.u32 c, t, 16", 0);
    }

    void lanesReadSections()
    {
        QFETCH(const QString, start);
        for (const auto &[load, advance] :
             {std::pair("ld.global.u8 v, [from];", 1),
              {"ld.global.s16 v, [from+2]; ld.global.u16 n2, [from]; add.u32 v, v, n2;", 4},
              {"ld.global.u32 v, [from];", 4}}) {
            const std::string ptx = kernelWith(fmt::format(
                R"(.reg .b32 n2; {0} mov.u32 c, 0; mov.u32 h, t;
                LOOP: {1} mad.lo.u32 h, h, 3, v; and.b32 v, h, 1020; setp.lt.u32 q, v, 500; @q bra NEXT;
                {{ .reg .b64 bin; mad.wide.u32 bin, v, 4, o; red.global.add.u32 [bin], 0x01010101; }}
                NEXT: add.u64 from, from, {2}; add.u32 c, c, {2}; setp.lt.u32 r, c, 1024; @r bra LOOP;
                st.global.u32 [own], h;)",
                start.toStdString(), load, advance));
            const Outcome reference = runPtx(ptx, {{2}, {32}}, 5, ways[0]);
            for (const char *way : ways.subspan(1))
                QCOMPARE(runPtx(ptx, {{2}, {32}}, 5, way).differenceFrom(reference), "");
        }
    }

    // These give the same in any order.
    void atomicsOfSeveralCoresAllArrive()
    {
        for (const char *last : {"red.global.add.u32 [own+64], t;", "red.global.add.u64 [own+64], 0xfffffff3;"}) {
            const std::string ptx = kernelWith(fmt::format(R"(
                mov.u32 c, %ctaid.x; mad.lo.u32 h, c, 977, t; mad.wide.u32 own, t, 4, o;
                red.global.max.u32 [own], h; not.b32 v, h; red.global.min.s32 [o+32], v; red.global.or.b32 [o+36], h;
                shr.u32 c, c, 9; mad.wide.u32 own, c, 8, o; setp.eq.u32 p, t, 1; @p ret; {})",
                                                           last));
            for (const LaunchShape &shape : {LaunchShape{{20000}, {1}}, LaunchShape{{8000}, {3}}}) {
                const Outcome reference = runPtx(ptx, shape, 1, ways[0]);
                for (const char *way : ways.subspan(1))
                    QCOMPARE(runPtx(ptx, shape, 1, way, 4).differenceFrom(reference), "");
            }
        }
    }

    void cases_data()
    {
        QTest::addColumn<Project>("project");
        for (const char *name : {"conformance", "bugs", "counters", "verdicts", "launches", "launch-bugs"}) {
            const std::filesystem::path folder = testFile("cases") / name;
            const std::string text = readFile(folder / "expected.json").value_or("");
            const QJsonObject expected = QJsonDocument::fromJson(text.c_str()).object();
            for (const auto &entry : std::filesystem::directory_iterator(folder)) {
                const std::filesystem::path &file = entry.path();
                if (file.extension() != ".kpad" || expected[file.stem().c_str()].toObject().contains("timeout"))
                    continue;
                if (const Project project = must(loadProject(file)).project; !project.program)
                    QTest::addRow("%s/%s", name, file.stem().c_str()) << project;
            }
        }

        const auto row = [](const char *name, const std::string &body) {
            QTest::newRow(name) << projectOf(
                "#include <cstdio>\n" // twice() needs the interpreter, from within its recursion
                "__device__ int twice(int x) { return x < 9 ? x + printf(\"\") : twice(x % 9) * twice(x % 7) + 1; }\n"
                "__device__ int fib(int k) { return k < 2 ? k : fib(k - 1) + 3 * fib(k - 2); }\n"
                "__device__ int deep(int k) { return k == 0 ? 1 : deep(k - 1) * k ^ 5; }\n"
                "__device__ int nest(int *up, int k, int last) { int own[6]; for (int j = 0; j < 6; j++) own[j] = "
                "up[j] * 3 + k;\n"
                "int below = k > 0 ? nest(own, k - 1, last) : 0; up[k % 6]++;\n return below + own[k ? k % 6 : last]; "
                "}\n"
                "__device__ __noinline__ int at(int *p, int i) { return i % 3 ? p[i] : i; }\n"
                "__device__ __noinline__ int both(int *p, int i) { return at(p, i) +\n at(p, 2 * i); }\n"
                "__global__ void k(int *out, int n) { __shared__ int s[96]; unsigned t = threadIdx.x, i = blockIdx.x * "
                "96 + t;\n"
                    + body + "\n}\n",
                "[[buffer]]\nname = 'out'\ntype = 'int'\nshape = [3840]\nfill = 'i'\n"
                "[[launch]]\nkernel = 'k'\ngrid = [40]\nblock = [96]\nargs = ['out', 3000]\n");
        };
        const std::string longLoop =
            "unsigned h = t; for (int j = 0; j < (i < 96 ? n * (t / 8) : 1); j++) h = h * h + j;";
        row("warps pause while others wait at a barrier", longLoop + "s[t] = h; __syncthreads(); out[i] = s[95 - t];");
        row("a call while other warps have paused",
            longLoop + "s[t] = t == 40 ? twice(h) : h; __syncthreads(); out[i] = s[95 - t];");
        row("every block reaches a call", "s[t] = out[i]; __syncthreads(); if (t > 50) out[i] = twice(s[t - 50]);");
        row("a warp waits for a later one on a plain load",
            "if (t == 0) s[0] = 0; __syncthreads(); if (t == 95) s[0] = n; while (s[0] == 0) __threadfence_block(); "
            "out[i] = s[0];");
        row("an index wraps within a warp", "size_t wide = i - 5; out[i] = wide >> 16; if (wide < n) out[i] += wide;");
        row("inactive lanes lie outside the array",
            "s[t] = out[i]; __syncthreads(); if (t >= 3) out[i] = s[t - 3]; if (t < 90) out[i] += s[t + 6]; if (i < "
            "3830) out[i] += s[t + 1];");
        row("a fault in a function that is inlined twice", "out[i] = both(out, t + 3800) +\n both(out + 3800, t);");
        row("a later block of a row needs the interpreter",
            "if (i % 700 == 699) out[i] = twice(n + i); else out[i]++;");
        row("a later block of a row faults", "if (t != 5) out[i + (i % 1100 == 1099 ? 9999 : 0)] = t;");
        const std::string fewLanes = "unsigned h = t; for (int j = 0; j < (i == 3 || i == 9 ? 10 * n : 2); j++) ";
        row("a call while lanes take turns in a loop",
            fewLanes + "h = h * h + out[h % 64 + 3000]; if (i < 3000) out[i] = t == 70 ? twice(h) : h;");
        row("a lane spins in a loop of its own",
            "if (t == 0) s[0] = 0; __syncthreads(); int h = t; if (t == 95) atomicExch(s, 1); "
            "if (t == 3) while (atomicOr(s, 0) == 0) h = out[h % 64 + 3000] % 2; out[i] = t + (h < 0);");
        row("powers of two near the ends of the range",
            "float x = (i % 2 ? -126 : 128) + (int(i) - 1920) * (t % 4 < 2 ? 0x1p-17f : 0.02f), y; "
            "asm(\"ex2.approx.ftz.f32 %0, %1;\" : \"=f\"(y) : \"f\"(x)); "
            "out[i] = __float_as_int(y) + 3 * __float_as_int(exp2f(x)) + 5 * __float_as_int(expf(x * 0.7f));");
        row("atomics that change nothing, and a rare instruction on the block's index",
            "for (int j = 0; j < 4; j++) atomicMax(s + j, 0); out[i] = __sad(blockIdx.x, n, 1);");
        const auto retries = [](const std::string &address, const std::string &more = "") {
            return "int *p = " + address + ", o = *p, e, c = 0; do { e = o; o = atomicCAS(p, e, e * 3 + t); " + more
                + " } while (o != e); __syncthreads(); if (i >= 8) out[i] = o + c;";
        };
        row("lanes retry a swap on one address", retries("out"));
        row("lanes retry swaps on several addresses", retries("out + t % 3"));
        row("lanes retry a swap in shared memory", retries("s + t / 40"));
        row("lanes count their retries", retries("out", "c++;"));
        row("lanes retry a wide swap from different guesses",
            "unsigned long long o = t % 5, e; do { e = o; o = atomicCAS((unsigned long long *)s, e, e * 3 + t); } "
            "while (o != e); out[i] = o ^ o >> 32;");
        row("a block finds no trace of the last in shared memory",
            "volatile int *v = s; out[i] = v[95 - t]; __syncthreads(); if (t < blockIdx.x * 7 % 97) v[t] = i; "
            "if (i % 500 == 499) atomicAdd(s + 95, 1); if (i == 1000) v[90] = twice(n);");
        row("lanes need a loop's counter after it",
            "int j = i + 1, c = 0; for (; j < 96 * blockIdx.x + 150; j++) c += out[j] & 3; "
            "for (j -= t; j < n && j < i + 99; j++) c += out[j]; __syncthreads(); out[i] = c + j;");
        row("such a counter wraps within a warp",
            "unsigned j = t - 110; size_t c = t; for (; c % 37 != 0; j += 3) c = c * 3 / 2 + j; "
            "out[i] = j + (c >> 20);");
        row("a cluster of one block has the block's index",
            "unsigned x, w; asm(\"mov.u32 %0, %%clusterid.x; mov.u32 %1, %%ctaid.w;\" : \"=r\"(x), \"=r\"(w)); "
            "out[i] = x + 100 * w;");
        row("a lane waits for another of its warp on a volatile load",
            "volatile int *v = s; if (t % 32 == 0) while (v[t + 1] == 0) {} else v[t] = n; out[i] = v[t];");
        row("every thread waits for an atomic that never changes", "while (atomicMax(s, 0) == 0) {} out[i] = 1;");
        row("sums of floats near the subnormals",
            "for (int j = 0; j < 3; j++) { float x = __int_as_float((t * 0x23456 + j << blockIdx.x % 4 * 3) ^ t << "
            "31); "
            "out[i] ^= __float_as_int(atomicAdd((float *)out + 3000 + i % 50, x) + atomicAdd((float *)s + t % 5, x)); "
            "}");
        row("lanes recurse to different depths", "out[i] = fib(t % 11) + deep(t % 7);");
        row("warps pause in a recursion", "out[i] = fib(i < 96 ? 12 + t % 5 : 1) + (t == 95 ? twice(n) : 0);");
        row("a recursion overflows the stack in one thread", "out[i] = deep(i == 1234 ? n : t % 9);");
        row("recursions end ever nearer to the stack's end", "out[i] = deep(t % 3 + blockIdx.x * 4 + t / 32);");
        row("a recursion has local arrays", "s[t] = t; __syncthreads(); out[i] = nest(s + t % 90, t % 5, 2);");
        row("a recursion leaves its local array", "int own[6] = {1, 2, 3, 4, 5, n}; out[i] = nest(own, t % 4, i % 9);");
        row("lanes call through different pointers",
            "int (*all[])(int) = {fib, deep, [](int x) { return x + 7; }}; out[i] = all[out[i] % 3](t % 8);");
        row("one lane's pointer is null",
            "int (*all[])(int) = {fib, deep, 0}; out[i] = all[i == 777 ? n / 1500 : t % 2](3);");
        const std::string ownRows =
            "int m = n / 10, *row = out + t % 32 * 120; if (i < 12) for (int r = 0; r < m; r++) ";
        row("the interpreter takes over while lanes take turns in their rows",
            ownRows
                + "for (int j = 0; j < m / 3 + 17; j++) row[j] = m % 2 + row[j] * 3 + j; if (i == 95) "
                  "printf(\"last\");");
        row("lanes' rows overlap", ownRows + "for (int j = 0; j < m / 3 + 25; j++) row[j] = row[j] * 3 + t;");
        row("one thread's loop reads what it has stored",
            "if (i == 0) for (int d = -20; d < 20; d++) for (int j = 20; j < n; j++) out[j] = out[j + d] * 3 + 1;");
        row("one thread's loop runs past the array", "if (i == 0) for (int j = 0; j < n; j++) out[j + 900] += n;");
        row("one thread's loop has bytes and doubles",
            "auto *from = (signed char *)out + t; auto *to = (double *)out + 500 + t; "
            "if (i == 0) for (int j = 0; j < n / 3; j++) to[j] = (from[j] + n) * 0.5;");
        row("one thread reduces an array in several ways",
            "if (i != 0) return; long long sum = -5, least = 9; int most = -n, odd = 0; for (int j = 3; j < n; j++) { "
            "int v = out[j] * 0x9e3779b1; sum += v; least = min(least, v * 7LL); most = max(most, v); odd += v & 1; } "
            "out[0] = sum >> 8; out[1] = least >> 4; out[2] = most; out[3] = odd;");
        row("one thread counts bytes, past the array's end",
            "if (i != 0) return; int c = 0; for (int j = 1; j < 6 * n; j++) c += ((char *)out)[j] == 5; out[0] = c;");
        row("one thread sums into an element that it may read",
            "if (i == 0) for (int k = 0; k < n; k += 700) for (int j = 9; j < n; j++) out[k] += out[j];");
        row("one thread sums into an element past the array",
            "if (i == 0) for (int j = 0; j < n; j++) out[2 * n] += out[j];");
        row("bits are rotated",
            "out[i] = __funnelshift_l(out[i], t, 7) ^ __funnelshift_r(out[i], ~t, 45) ^ __funnelshift_rc(t, i, 40);");
    }

    void cases()
    {
        QFETCH(const Project, project);
        RunRequest request{project, {.device = {DeviceKind::Cpu}, .timeLimitSeconds = 120}};
        std::optional<Outcome> reference;
        for (std::size_t way = 0; way < ways.size(); ++way) {
            choose(ways[way]);
            const RunResult result = must(serve(request, m_contexts[way], {}, [](const RunRequest::Event &) {}));
            request.program = result.program;
            QVERIFY(result.program && result.program->compiled);
            if (result.program->optimised.ptx.contains("%clock"))
                QSKIP("It reads the clock");
            const Outcome outcome = outcomeOf(result);
            QCOMPARE(outcome.differenceFrom(reference ? *reference : reference.emplace(outcome)), "");
        }
    }
};

QTEST_GUILESS_MAIN(TestNative)
#include "tst_native.moc"
