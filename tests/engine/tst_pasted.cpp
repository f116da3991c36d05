// Sources as people bring them: host code, missing headers and names, mistakes, and the launch that is proposed.
#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/compiler/messages/KnownMessages.h"
#include "engine/compiler/messages/Log.h"
#include "engine/compiler/preparation/Preparation.h"
#include "engine/project/Plan.h"
#include "engine/project/ProjectFile.h"
#include "engine/proposal/Proposal.h"
#include "tests/support/Support.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <random>
#include <ranges>

using namespace kernelpad;
using namespace kernelpad::test;

namespace {

std::string withFix(const std::string &text, const Fix &fix)
{
    const source::SourceFile file{{}, text};
    std::string fixed = text;
    for (const TextEdit &edit : fix.edits | std::views::reverse)
        fixed.replace(file.offsetOf(edit.at.line, edit.at.column).value(), edit.length, edit.replacement);
    return fixed;
}

// "n=1000 | in float[n] | k<<<cdiv(n, 256); 256; 0>>>(in, n)"; a buffer that starts unwritten has a ? and zeros a 0.
std::string summaryOf(const Project &project)
{
    std::string text;
    for (const Constant &constant : project.constants)
        text += fmt::format("{}={} ", constant.name, std::get<std::int64_t>(constant.value));
    text += "|";
    for (const BufferSpec &buffer : project.buffers) {
        const char *start = buffer.contents == Contents()             ? "?"
            : buffer.contents == Contents(Formula{{std::int64_t{0}}}) ? "0"
                                                                      : "";
        text += fmt::format(" {} {}[{}]{}", buffer.name, buffer.type, fmt::join(buffer.shape, ", "), start);
    }
    for (const LaunchSpec &launch : project.launches)
        text += fmt::format(
            " | {}<<<{}; {}; {}>>>({})", launch.kernel, fmt::join(launch.grid, ", "), fmt::join(launch.block, ", "),
            launch.sharedBytes,
            replaced(fmt::format("{}", fmt::join(launch.arguments | std::views::transform(formatValue), ", ")), "\"",
                     ""));
    return text;
}

std::string fillOf(const BufferSpec &buffer)
{
    return replaced(formatValue(std::get<Formula>(buffer.contents).value), "\"", "");
}

const std::string flat = "int i = blockIdx.x * blockDim.x + threadIdx.x;";
const std::string plane = "int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;";
const std::string addKernel =
    "__global__ void add(const float *a, float *out, int n) {" + flat + "if (i < n) out[i] = a[i]; }\n";

} // namespace

class PastedTest : public QObject {
    Q_OBJECT

    Compiler m_compiler = must(Compiler::load());

    Program check(const std::string &text, bool strict = false)
    {
        return *must(m_compiler.compile({.source = {text}, .options = {.strict = strict}, .reflect = false}));
    }

    Project proposed(Project project)
    {
        const auto compile = [&] { return must(m_compiler.compile(must(compileRequestFor(project, "sm_90")))); };
        auto program = compile();
        if (!program->compiled)
            throw std::runtime_error(program->log);
        project = withProposals(project, *program);
        if (needsInstantiation(project, *program))
            project = withProposals(project, *(program = compile()));
        const Scope scope = must(scopeOf(project, *program));
        must(planLaunch(project.launches.at(0), scope, *program, std::vector<DeviceAddress>(scope.buffers.size()), 0));
        if (withProposals(project, *program) != project)
            throw std::runtime_error("Proposing again gave " + formatProject(withProposals(project, *program)));
        return project;
    }

private slots:
    void compilesUnchanged_data()
    {
        QTest::addColumn<QString>("text");
        for (const auto &file : std::filesystem::directory_iterator(testFile("engine/pasted")))
            QTest::newRow(file.path().stem().c_str()) << QString::fromStdString(must(readFile(file.path())));
    }

    void compilesUnchanged()
    {
        QFETCH(QString, text);
        const Program program = check(text.toStdString());
        QVERIFY2(program.compiled, program.log.c_str());
        QCOMPARE(program.kernels.size(), 1);
        QVERIFY(!check(text.toStdString(), true).compiled);
    }

    void reportsWhatWasSetAside()
    {
        const std::string text =
            "#include <stdio.h>\nvoid a() {}\n__global__ void k() {} int main() { k<<<1, 1>>>(); }\n";
        std::vector<std::string> hidden;
        for (const TextRange &range : check(text).setAside)
            hidden.push_back(text.substr(range.begin, range.end - range.begin));
        QCOMPARE(hidden,
                 (std::vector<std::string>{"#include <stdio.h>", "void a() {}", "int main() { k<<<1, 1>>>(); }"}));
    }

    void keepsColumnsInBytes()
    {
        const Program program = check("\xEF\xBB\xBFvoid a() {\r\n}\tconstexpr int f() { return 1; } /* größe */ "
                                      "__global__ void k(uint *p) { *p = f() + oops; }");
        QCOMPARE(program.diagnostics.at(0).location, (SourceLocation{"kernel.cu", 2, 89}));
    }

    void reportsHostConstructorsAndOperators()
    {
        const std::string type = "struct V { float x; V() : x(1) {} };\nV operator+(V a, V b) { return a; }\n";
        KP_VERIFY_CONTAINS(check(type + "__global__ void k(V *p) { V v; *p = v; }").diagnostics.at(0).message,
                           "host function \"V\"");
        KP_VERIFY_CONTAINS(check(type + "__global__ void k(V *p) { *p = *p + *p; }").diagnostics.at(0).message,
                           "host function \"operator+\"");
        QVERIFY(check(type + "__global__ void k(V *p) { p[0] = p[1]; }").compiled);
    }

    void reportsMissingHeaders()
    {
        const std::string program = "#include \"book.h\"\nint main() {}\n__global__ void k(int *p) { *p = ";
        const Program unneeded = check(program + "1; }");
        QVERIFY(unneeded.compiled);
        QCOMPARE(unneeded.diagnostics.at(0).severity, Severity::Warning);
        const Diagnostic needed = check(program + "FROM_BOOK; }").diagnostics.at(0);
        QCOMPARE(needed.severity, Severity::Error);
        QCOMPARE(needed.location, (SourceLocation{"kernel.cu", 1, 10}));
        KP_VERIFY_CONTAINS(needed.message, "book.h");
    }

    void explainsKnownMessages_data()
    {
        QTest::addColumn<int>("index");
        QVERIFY(knownMessages().size() >= 25);
        for (const auto &[index, known] : std::views::enumerate(knownMessages()))
            QTest::addRow("%d %s", int(index), known.patterns[0].c_str()) << int(index);
    }

    void explainsKnownMessages()
    {
        QFETCH(int, index);
        const KnownMessage &known = knownMessages()[index];
        const Program program = check(known.example, known.exampleIsStrict);
        // A suggested spelling may come first.
        const std::string pattern = "*" + replaced(replaced(known.explanation, "{1}", "*"), "{2}", "*");
        const auto found = std::ranges::find_if(program.diagnostics, [&](const Diagnostic &diagnostic) {
            return source::matchesPattern(pattern, diagnostic.explanation);
        });
        QVERIFY2(found != program.diagnostics.end(), program.log.c_str());
        QCOMPARE(found->fixes.size(), !known.fixProcedure.empty());
        for (const Fix &fix : found->fixes) {
            const Program fixed = check(withFix(known.example, fix));
            QVERIFY2(fixed.compiled && fixed.diagnostics.empty(), fixed.log.c_str());
        }
    }

    void saysOnlyWhatIsWrongWithALine()
    {
        const Program unknownType = check("__global__ void k(Particle *p, int n, float dt) {\n}");
        QCOMPARE(unknownType.diagnostics.size(), 1u);
        QCOMPARE(unknownType.diagnostics[0].message, "identifier \"Particle\" is undefined");
        QCOMPARE(check("#include <cstdio>\n\n#include <cooperative_groups/absent.h>").diagnostics.at(0).location.line,
                 3);
        KP_VERIFY_CONTAINS(check("\xFF\xFE_").diagnostics.at(0).message, "UTF-16");
    }

    void foldsNotesUnderTheirError()
    {
        const Program program = check("template <class T> __device__ void inner(T t) { t.x = 1; }\ntemplate <class T> "
                                      "__device__ void outer(T t) { inner(t); }\n__global__ void k() { outer(1);\n");
        QCOMPARE(program.diagnostics.size(), 2);
        QCOMPARE(program.diagnostics[0].location.line, 3);
        QCOMPARE(program.diagnostics[0].notes.at(0).location, (SourceLocation{"kernel.cu", 3, 21}));
        QCOMPARE(program.diagnostics[1].notes.size(), 2);
        QCOMPARE(program.diagnostics[1].notes[0].location.line, 2);
        QCOMPARE(program.diagnostics[1].notes[1].location.line, 3);
    }

    void readsOtherLogShapes()
    {
        const auto found =
            parseLog("/a (1)/k.cu(4): warning #177-D: unused\nNote #3326-D: a candidate\nnvrtc: error: bad option\n"
                     "ptxas application ptx input, line 31; error   : bad instruction\nptxas error   : Entry function "
                     "'_ZN2ns1kEPf' uses too much\n")
                .diagnostics;
        QCOMPARE(found.size(), 4);
        QCOMPARE(found[0].location, (SourceLocation{"/a (1)/k.cu", 4}));
        QCOMPARE(found[0].number, 177);
        QCOMPARE(found[0].notes.at(0).message, "a candidate");
        QCOMPARE(found[1].message, "bad option");
        QCOMPARE(found[2].message, "bad instruction");
        QCOMPARE(found[3].message, "Entry function 'ns::k' uses too much");
    }

    void proposes_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char *name, const std::string &text, const char *expected) {
            QTest::newRow(name) << QString::fromStdString(text) << expected;
        };
        row("vector", addKernel, "n=1000 | a float[n] out float[n]? | add<<<cdiv(n, 256); 256; 0>>>(a, out, n)");
        row("no size", "__global__ void k(int *data, int by) { data[threadIdx.x] *= by; }",
            "| data int[256] | k<<<1; 256; 0>>>(data, 3)");
        row("matrices",
            "__global__ void k(const float *A, const float *B, float *C, int M, int N, int K) {" + plane
                + "if (y >= M || x >= N) return; float s = 0; for (int k = 0; k < K; ++k) s += A[y * K + k] * B[k * N "
                  "+ x]; C[y * N + x] = s; }",
            "M=60 N=60 K=60 | A float[M, K] B float[K, N] C float[M, N]? | k<<<cdiv(N, 16), cdiv(M, 16); 16, 16; "
            "0>>>(A, B, C, M, N, K)");
        row("image",
            "__global__ void k(const unsigned char *rgb, unsigned char *grey, int width, int height) {" + plane
                + "int at = y * width + x; if (x < width && y < height) grey[at] = rgb[3 * at] + rgb[3 * at + 2]; }",
            "width=60 height=60 | rgb unsigned char[height, width, 3] grey unsigned char[height, width]? | "
            "k<<<cdiv(width, 16), cdiv(height, 16); 16, 16; 0>>>(rgb, grey, width, height)");
        row("a block for each row",
            "__global__ void k(float *x, int cols) { for (int c = threadIdx.x; c < cols; c += 256) x[blockIdx.x * cols "
            "+ c] = 1; }"
            "int main() { float *x; cudaMalloc(&x, 32 * 768 * 4); k<<<32, 256>>>(x, 768); }",
            "cols=768 | x float[32, cols]? | k<<<32; 256; 0>>>(x, cols)");
        row("volume",
            "__global__ void k(float *u, int nx, int ny, int nz) {" + plane
                + "int z = blockIdx.z * blockDim.z + threadIdx.z; if (x < nx && y < ny && z < nz) u[(z * ny + y) * nx "
                  "+ x] = 1; }",
            "nx=12 ny=12 nz=12 | u float[nz, ny, nx]? | k<<<cdiv(nx, 8), cdiv(ny, 8), cdiv(nz, 8); 8, 8, 8; 0>>>(u, "
            "nx, ny, nz)");
        row("tile",
            "__global__ void k(const float *in, float *out, int n) { __shared__ float t[8][9]; int x = blockIdx.x * 8 "
            "+ threadIdx.x, y = blockIdx.y * 8 + threadIdx.y; t[threadIdx.y][threadIdx.x] = in[y * n + x]; "
            "__syncthreads(); out[y * n + x] = t[threadIdx.x][threadIdx.y]; }",
            "n=60 | in float[n, n] out float[n, n]? | k<<<cdiv(n, 8), cdiv(n, 8); 8, 8; 0>>>(in, out, n)");
        row("dynamic shared",
            "__global__ void __launch_bounds__(128) k(const double *in, double *sums, int n) { extern __shared__ "
            "double s[];"
                + flat
                + "s[threadIdx.x] = i < n ? in[i] : 0; for (int h = blockDim.x / 2; h > 0; h >>= 1) { __syncthreads(); "
                  "if (threadIdx.x < h) s[threadIdx.x] += s[threadIdx.x + h]; } if (threadIdx.x == 0) sums[blockIdx.x] "
                  "= s[0]; }",
            "n=1000 | in double[n] sums double[cdiv(n, 128)]? | k<<<cdiv(n, 128); 128; 1024>>>(in, sums, n)");
        row("histogram",
            "__global__ void k(const unsigned char *text, int *bins, int n) { for (" + flat
                + "i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[text[i]], 1); }",
            "n=1000 | text unsigned char[n] bins int[256]0 | k<<<cdiv(n, 256); 256; 0>>>(text, bins, n)");
        row("pointer in struct",
            "struct Span { float *data; int count; }; __constant__ float mask[3]; __global__ void k(Span s) {" + flat
                + "if (i < s.count) s.data[i] *= mask[i % 3]; }",
            "count=1000 | s_data float[count] mask float[3] | k<<<cdiv(count, 256); 256; 0>>>({ data = s_data, count = "
            "count })");
        row("template",
            "template <class T, int Threads> __global__ void k(T *out) { out[blockIdx.x * Threads + threadIdx.x] = 1; "
            "}",
            "N=1024 | out float[N]? | k<float, 256><<<cdiv(N, 256); 256; 0>>>(out)");
        row("stated sizes",
            addKernel
                + "#define COUNT (10 * 100)\nint main(int argc, char **argv) { int n = COUNT; if (argc > 1) n = "
                  "atoi(argv[1]); "
                  "float *a, *b; size_t bytes = n * sizeof(float); CHECK(cudaMalloc((void **)&a, bytes)); "
                  "cudaMalloc(&b, 2 * bytes); dim3 block(128); add<<<ceil(n / 128.0), block>>>(a, b, n); }",
            "n=1000 | a float[n] out float[2000]? | add<<<cdiv(n, 128); 128; 0>>>(a, out, n)");
        const std::string copy = "#define N 1000\n__global__ void k(const float *a, float *b) {" + flat;
        row("one past a macro", copy + "if (i <= N) b[i] = a[i]; }",
            "| a float[1000] b float[1000]? | k<<<4; 256; 0>>>(a, b)");
        row("a neighbour within a macro", copy + "if (i < N - 1) b[i] = a[i + 1]; }",
            "| a float[1000] b float[999]? | k<<<4; 256; 0>>>(a, b)");
        row("a neighbour and no size", copy + "b[i] = a[i + 1]; }",
            "N2=1024 | a float[N2] b float[N2]? | k<<<cdiv(N2, 256); 256; 0>>>(a, b)");
        row("indexed by data and unchecked",
            "__global__ void k(const int *at, float *a, int n) {" + flat + "a[i] += a[at[i % n]]; }",
            "n=1000 | at int[n] a float[n] | k<<<cdiv(n, 256); 256; 0>>>(at, a, n)");
        row("a stated launch that is too small",
            addKernel + "void start(float *a, float *b, int count) { add<<<count / 128, 128>>>(a, b, count); }",
            "n=1000 | a float[n] out float[n]? | add<<<7; 128; 0>>>(a, out, n)");
        row("a stated block that is too large", addKernel + "void start(float *a) { add<<<1, 2000>>>(a, a, 2000); }",
            "n=2000 | a float[n] out float[n]? | add<<<1; 2000; 0>>>(a, out, n)");
        row("no bounds check", "__global__ void k(float *out, int n) {" + flat + "out[i] = n; }",
            "n=1000 | out float[n]? | k<<<cdiv(n, 256); 256; 0>>>(out, n)");
    }

    void proposes()
    {
        QFETCH(QString, text);
        QFETCH(QString, expected);
        QCOMPARE(summaryOf(proposed({.code = text.toStdString()})), expected.toStdString());
    }

    void longChainsOfValuesStillGetALaunch()
    {
        std::string constants = "constexpr int a0 = 1;\n";
        for (int link = 1; link <= 8000; ++link)
            constants += fmt::format("constexpr int a{} = a{} + 1;\n", link, link - 1);
        std::string quotients;
        for (int link = 0; link < 40; ++link)
            quotients += "i = i / 2 + i / 3;";
        const std::string kernel =
            "__global__ void k(int *o, int n) {" + flat + quotients + "if (i < n) o[i] = a8000; }";
        QCOMPARE(proposed({.code = constants + kernel}).buffers.at(0).name, "o");
    }

    void proposesValidIndices()
    {
        const std::string head = "__global__ void k(const int *index, float *out, int n) {" + flat;
        QCOMPARE(fillOf(proposed({.code = head + "if (i < n) out[index[i]] = i; }"}).buffers[0]), "(i * 7 + 1) % n");
        QCOMPARE(
            fillOf(
                proposed({.code = head + "float table[14] = {}; if (i < n) out[i] = table[index[i]]; }"}).buffers[0]),
            "(i * 9 + 1) % 14");
        const Project letters = proposed(
            {.code =
                 "__global__ void k(char *text, int *bins) { atomicAdd(&bins[(text[threadIdx.x] - 'a') / 4], 1); }"});
        QCOMPARE(fillOf(letters.buffers[0]), "'a' + (i * 7 + 1) % 26");
        QCOMPARE(letters.buffers[1].shape, std::vector<SizeText>{"7"});
    }

    void followsTheSignatureAndKeepsEdits()
    {
        Project project = proposed({.code = addKernel});
        project.constants[0].value = std::int64_t{100};
        project.buffers[0].guessed = false;
        project.launches[0].block = {"32"};
        std::erase(project.launches[0].guessed, "block");
        project.code = "__global__ void renamed(const float *a, double *wide, int n, float by) {" + flat
            + "if (i < n) wide[i] = a[i] * by; }";
        project = proposed(project);
        QCOMPARE(summaryOf(project),
                 "n=100 | a float[n] wide double[n]? | renamed<<<cdiv(n, 32); 32; 0>>>(a, wide, n, 2.0)");
        QVERIFY(!project.buffers[0].guessed && project.buffers[1].guessed);
        QCOMPARE(withProposals(project, Program()), project);
    }

    void anotherKernelInheritsNoPasses()
    {
        Project project = proposed({.code = addKernel});
        project.launches[0].repeat = "5";
        project.launches[0].swap = {"a", "out"};
        project.code = "__global__ void other(int *p) { *p = 1; }";
        project = proposed(project);
        QCOMPARE(project.launches[0].repeat, "1");
        QCOMPARE(project.buffers.size(), 1u);
    }

    void makesDefinesAdjustable()
    {
        Project project{
            .code = "#define TILE 64 // threads\n#define SCALE 0.5f\n#define NAME k\n__global__ void NAME(float *p, "
                    "int n) { int i = blockIdx.x * TILE + threadIdx.x; if (i < n) p[i] = SCALE; }"};
        QCOMPARE(adjustableDefines(project).size(), 2);
        QCOMPARE(withDefineAsConstant(project, "SCALE").compile.defines, std::vector<std::string>{"SCALE={SCALE}f"});
        project = proposed(withDefineAsConstant(project, "TILE"));
        QVERIFY(project.code.starts_with("#ifndef TILE\n#define TILE 64 // threads\n#endif\n"));
        QCOMPARE(summaryOf(project), "TILE=64 n=1000 | p float[n]? | k<<<cdiv(n, TILE); TILE; 0>>>(p, n)");
        QCOMPARE(adjustableDefines(project).size(), 1);
    }

    // Half-typed text is what the editor sends most of the time.
    void survivesMangledSources()
    {
        const std::string text = "#define AT(a, ...) a##__VA_ARGS__[i]\ntemplate <class T = int> struct S : B<T> { S() "
                                 ": x{1} {} int operator()(int); } s;\n"
            + addKernel
            + "int main() { for (int j = 0; j < 2; ++j) do { add<int><<<dim3(j, 2), 8>>>(AT(p), (float *)&q->r, "
              "sizeof(S)); } while (0); }";
        const Program program = *must(m_compiler.compile({{addKernel}}));
        const std::vector<source::Token> tokens = source::tokenize(text);
        std::mt19937 random(1);
        for (int round = 0; round < 300; ++round) {
            std::string mangled = text;
            for (int cut = 0; cut < 3; ++cut) {
                const source::Token &token = tokens[random() % tokens.size()];
                mangled.replace(std::min<std::size_t>(token.begin, mangled.size()), random() % 12,
                                tokens[random() % tokens.size()].text);
            }
            const source::PreparedSource prepared = source::prepareSource({{mangled}}, {});
            const std::size_t start = prepared.text.find("#line 1\n");
            QCOMPARE(std::ranges::count(prepared.text.substr(start == std::string::npos ? 0 : start + 8), '\n'),
                     std::ranges::count(mangled, '\n'));
            QCOMPARE(withProposals({.code = mangled}, program).launches.at(0).arguments.size(), 3);
        }
    }
};

QTEST_GUILESS_MAIN(PastedTest)
#include "tst_pasted.moc"
