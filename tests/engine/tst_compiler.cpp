#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/compiler/Compiler.h"
#include "engine/compiler/EarlyCompile.h"
#include "engine/data/Layout.h"
#include "engine/debug/DebugInfo.h"
#include "engine/debug/DeclaredTypes.h"
#include "engine/ptx/Parser.h"
#include "tests/support/Support.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <thread>

using namespace kernelpad;
using namespace kernelpad::test;

namespace {

std::string signatureOf(const KernelInfo &kernel)
{
    std::vector<std::string> parameters;
    for (const Parameter &parameter : kernel.parameters)
        parameters.push_back(fmt::format("{} {}", parameter.type.name, parameter.name));
    return fmt::format("{}({})", kernel.name, fmt::join(parameters, ", "));
}

std::string layoutOf(const Type &type)
{
    std::string text = fmt::format("{} {}/{}:", type.name, type.size, type.alignment);
    for (const Field &field : type.fields)
        text += fmt::format(" {}@{}", field.name, field.offset);
    return text;
}

constexpr const char *scale = "__global__ void scale(float *data, float by) { data[threadIdx.x] *= by; }\n";

} // namespace

class CompilerTest : public QObject {
    Q_OBJECT

    Compiler m_compiler = must(Compiler::load());

    Program compiled(const CompileRequest &request)
    {
        Program program = *must(m_compiler.compile(request));
        if (!program.compiled)
            throw std::runtime_error(program.log);
        return program;
    }

private slots:
    void describesParametersAndResources()
    {
        const Program program = compiled({{R"(#include <cuda_fp16.h>
            __constant__ float mask[3][4];
            namespace ns {
            enum class Mode : char { Off, Back = -2 };
            static __device__ int calls = 3;
            __global__ void __launch_bounds__(128) k(const half *__restrict__ in, float4 v, Mode mode, size_t n, float (*rows)[4], void *)
            {
                extern __shared__ float dynamic[];
                __shared__ int tile[64];
                tile[n] = atomicAdd(&calls, 1);
                __syncthreads();
                rows[0][0] = dynamic[tile[threadIdx.x]] + mask[1][n];
            }
            }
            namespace { __global__ void hidden(bool flag) {} }
            extern "C" __global__ void plain() {})"}});
        QCOMPARE(program.kernels.size(), 3);
        const KernelInfo &kernel = *must(program.findKernel("k"));
        QCOMPARE(kernel.name, "ns::k");
        QCOMPARE(kernel.location, (SourceLocation{"kernel.cu", 6}));
        QVERIFY(kernel.parameters[0].type.pointsToConst);
        QCOMPARE(kernel.parameters[0].type.inner[0].scalar, Scalar::F16);
        QCOMPARE(kernel.parameters[1].type, builtinType("float4"));
        QCOMPARE(kernel.parameters[2].type.enumerators, (std::vector<Enumerator>{{"Off", 0}, {"Back", -2}}));
        QCOMPARE(kernel.parameters[3].type.scalar, Scalar::U64);
        QCOMPARE(kernel.parameters[4].type.inner[0].count, 4);
        QCOMPARE(kernel.parameters[5].type.inner[0].kind, TypeKind::Void);
        QVERIFY(kernel.usesDynamicShared);
        QCOMPARE(kernel.maxThreads, 128);
        QCOMPARE(kernel.resources.sharedBytes, 256);
        QCOMPARE(kernel.resources.constantBytes, 48);
        QVERIFY(kernel.resources.registers > 0);
        QCOMPARE(signatureOf(*must(program.findKernel("hidden"))), "hidden(bool flag)");
        QVERIFY(!must(program.findKernel("plain"))->usesDynamicShared);

        QCOMPARE(program.variables.size(), 2);
        QCOMPARE(program.variables[0].type.name, "float[3][4]");
        QVERIFY(program.variables[0].isConstant && !program.variables[0].hasInitialiser);
        QCOMPARE(program.variables[1].name, "ns::calls");
        QCOMPARE(program.variables[1].type.name, "int");
        QVERIFY(program.variables[1].hasInitialiser);
        QVERIFY(program.debug.ptx.contains(program.variables[1].symbol));
        QVERIFY(program.optimised.ptx.contains("\"kernel.cu\""));
    }

    void describesStructsWithTheirTrueAlignment()
    {
        const Program program = compiled({.source = {R"(
            struct __align__(16) Node { float x; short id[3]; Node *next; };
            struct Base { double d; };
            namespace ns { struct Derived : Base { char c; union { float f; int i; }; }; }
            typedef struct __attribute__((packed)) { char c; int i; } Packed;
            template <class T> struct Pair { T a, b; };
            __global__ void k(Node *nodes) {})"},
                                          .types = {"Pair<short>", "Absent", "uint64_t"}});
        QCOMPARE(layoutOf(program.types.at("Node")), "Node 32/16: x@0 id@4 next@16");
        QCOMPARE(layoutOf(program.types.at("ns::Derived")), "ns::Derived 16/8: d@0 c@8 f@12 i@12");
        QCOMPARE(layoutOf(program.types.at("Packed")), "Packed 5/1: c@0 i@1");
        QCOMPARE(layoutOf(program.types.at("Pair<short>")), "Pair<short> 4/2: a@0 b@2");
        QCOMPARE(program.types.at("uint64_t").size, 8);
        QVERIFY(!program.types.contains("Absent"));
        QCOMPARE(program.kernels[0].parameters[0].type.inner[0], program.types.at("Node"));
        QCOMPARE(layoutOf(program.types.at("Node").fields[2].type.inner[0]), "Node 32/16:");
    }

    void declaresTableStructsUnlessTheSourceDoes()
    {
        const std::vector<FieldToPlace> fields{{"x", scalarType(Scalar::F16)}, {"y", scalarType(Scalar::F64)}};
        const std::vector<Type> structs{must(layOutStruct("tuple", fields)), must(layOutStruct("Own", fields))};
        const Program program =
            compiled({.source = {"struct Own { int z; };\n__global__ void k(tuple *t, Own o) { t->y = o.z; }"},
                      .declaredStructs = structs});
        QCOMPARE(layoutOf(program.types.at("tuple")), "tuple 16/8: x@0 y@8");
        QCOMPARE(layoutOf(program.types.at("Own")), "Own 4/4: z@0");
        QCOMPARE(program.kernels[0].location, (SourceLocation{"kernel.cu", 2}));
    }

    void findsTemplatesAndOverloads()
    {
        const Program program = compiled({.source = {R"(
            namespace ns { template <class T, int Size = 8> __global__ void fill(T *out) { *out = Size; } }
            template <int N> __global__ void unused() {}
            __global__ void twice(int *p) {}
            __global__ void twice(float *p) {})"},
                                          .kernels = {"ns::fill<uint32_t,2*2>", "unused<float>", "twise"}});
        QCOMPARE(signatureOf(*must(program.findKernel("ns::fill<uint32_t,2*2>"))),
                 "ns::fill<unsigned int, 4>(unsigned int * out)");
        QCOMPARE(program.templates[0].name, "ns::fill");
        QCOMPARE(program.templates[0].parameters[1].defaultValue, "8");
        QVERIFY(program.templates[0].parameters[0].isType);
        KP_VERIFY_CONTAINS(messageOf(program.findKernel("unused")), "Give its arguments: unused<N>");
        KP_VERIFY_CONTAINS(messageOf(program.findKernel("unused<float>")), "do not fit");
        KP_VERIFY_CONTAINS(messageOf(program.findKernel("twice")), "twice(int*); twice(float*)");
        QVERIFY(program.findKernel("twice(float *)"));
        KP_VERIFY_CONTAINS(messageOf(program.findKernel("twise")), "twice");
    }

    void readsPtxAndCubin()
    {
        const Program original = compiled(
            {{"struct P { double a[3]; }; __constant__ int table[5];\n"
              "__global__ void k(P p, char c, int *out) { __shared__ int s[8]; s[c] = 1; *out = s[table[c]]; }"}});
        for (const Source &source : {Source{original.optimised.ptx, "k.ptx", SourceKind::Ptx},
                                     Source{original.optimised.cubin, "k.cubin", SourceKind::Cubin}}) {
            const Program program = compiled({source});
            QCOMPARE(signatureOf(program.kernels.at(0)), "k(24 bytes , 1 byte , 8 bytes )");
            QCOMPARE(program.architecture, "sm_90");
            QCOMPARE(program.variables.at(0).type.size, 20);
            if (source.kind == SourceKind::Cubin) {
                QCOMPARE(program.kernels[0].resources.registers, original.kernels[0].resources.registers);
                QCOMPARE(program.kernels[0].resources.sharedBytes, 32);
            }
            QVERIFY(!must(m_compiler.compile({{source.text.substr(0, 100), source.path, source.kind}}))->compiled);
        }
    }

    void describesPtxThatOnlyADriverCanRead()
    {
        const Program program = compiled({{R"(.version 99.0
.target sm_200a
.address_size 64
.newdirective 3
.global .texref picture;
.global .surfref canvas = { width = 4 };
.global .e9m9 unknown[4];
.const .align 4 .b8 table[12] = {1};
.extern .shared .align 16 .b8 rest[];
.func helper() { .reg .b64 %a; mov.u64 %a, rest; }
.visible .entry first(.param .u64 .ptr .global .align 16 p, .param .align 8 .b8 s[24])
.maxntid 32, 4 .explicitcluster .reqnctapercluster 2, 1, 1
{
    { .reg .e9m9 %n; future.op {{%n}, [a, b]}, <x>; }
    tex.2d.v4.f32.f32 {%f1, %f2, %f3, %f4}, [picture, {%f5, %f6}];
    wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f1, %f2, %f3, %f4}, %rd1, %rd2, 1, 1, 1, 0, 0;
    call helper;
}
.entry second(.param .f32 x) .future(1) { ret; })",
                                           "k.ptx", SourceKind::Ptx}});
        QCOMPARE(program.architecture, "sm_200a");
        QCOMPARE(signatureOf(program.kernels.at(0)), "first(8 bytes p, 24 bytes s)");
        QCOMPARE(program.kernels[0].maxThreads, 128);
        QVERIFY(program.kernels[0].usesDynamicShared);
        QCOMPARE(signatureOf(program.kernels.at(1)), "second(4 bytes x)");
        QVERIFY(!program.kernels[1].usesDynamicShared);
        QCOMPARE(program.variables.back().name, "table");
        QCOMPARE(program.variables.back().type.size, 12);
    }

    void readsTypesAndInlinedCallsFromPtxAlone()
    {
        const Program program = compiled({{R"(struct P { double a[3]; };
__constant__ int table[2][5];
__device__ __forceinline__ int twice(int v) { return v * table[1][v]; }
extern "C" __global__ void k(const P *p, int *out) {
    __shared__ short tile[4][8];
    tile[*out][1] = twice(p->a[0]);
    *out = tile[1][*out];
})"}});
        const debug::DeclaredTypes types = must(debug::readDeclaredTypes(program.debug.ptx));
        const Field &parameter = types.parameters.at("k").at(0);
        QCOMPARE(parameter.name, "p");
        QCOMPARE(parameter.type.inner.at(0).fields.at(0).type.name, "double[3]");
        QCOMPARE(types.variables.at("table").name, "int[2][5]");

        const debug::DebugInfo info = must(debug::readDebugInfo(program.debug.ptx));
        const debug::InlinedCall &inlined = info.findFunction("k")->inlinedCalls.at(0);
        QCOMPARE(inlined.function, "twice");
        QCOMPARE(inlined.call.line, 6);

        const ptx::Module module = must(ptx::parse(program.optimised.ptx));
        const auto place = std::ranges::find(module.places, "_Z5twicei", &ptx::Place::inlinedFunction);
        QVERIFY(place != module.places.end());
        QCOMPARE(module.places.at(place->inlinedAt).line, 6);
    }

    void passesOptions()
    {
        const Source source{"__global__ void k(float *p) { p[0] = p[1] * p[2] + p[3] / p[4] + EXTRA; }"};
        CompileOptions options{
            .defines = {"EXTRA=0.5f"}, .architecture = "8.6", .flushToZero = true, .fusedMultiplyAdd = false};
        const Program program = compiled({.source = source, .options = options, .reflect = false, .assemble = false});
        KP_VERIFY_CONTAINS(program.optimised.ptx, ".target sm_86");
        KP_VERIFY_CONTAINS(program.optimised.ptx, "mul.rn.ftz.f32");
        QVERIFY(program.optimised.cubin.empty() && program.debug.ptx.empty());

        options.extra = {"-G"};
        KP_VERIFY_CONTAINS(compiled({source, options}).optimised.ptx, ".target sm_86, debug");
        options.architecture = "sm_11";
        KP_VERIFY_CONTAINS(must(m_compiler.compile({source, options}))->diagnostics.at(0).message, "sm_90");
    }

    void translatesNvccFlags()
    {
        const CompileOptions options{.extra = {"-O3 -std c++20 -DA=\"1 + 2\"", "-gencode", "arch=compute_80,code=sm_80",
                                               "-Xcompiler", "-fPIC", "-use_fast_math", "-Xptxas=-O1,-v", "-lm"}};
        QCOMPARE(flagsFor(options),
                 (std::vector<std::string>{"--std=c++20", "-DA=1 + 2", "--use_fast_math", "--ptxas-options=-O1"}));
        const Program program = compiled({.source = {scale}, .options = options, .reflect = false});
        QCOMPARE(std::ranges::count(program.diagnostics, Severity::Note, &Diagnostic::severity), 5);
        KP_VERIFY_CONTAINS(program.diagnostics[1].message, "-gencode arch=compute_80,code=sm_80 was dropped");
    }

    void extraFlagsCannotWriteFiles()
    {
        const Scratch scratch;
        CompileOptions options;
        for (const char *flag : {"--time=@", "-time @", "--fdevice-time-trace=@", "--create-pch=@", "--pch --pch-dir=@",
                                 "-Xptxas -o -Xptxas @", "--ptxas-options=-O1,--output-file=@", "-Xptxas '-O1 -o @'",
                                 "-Xptxas=--options-file=@", "-optf @", "--maxrregcount='32 -o @'", "-o @"})
            options.extra.push_back(replaced(flag, "@", scratch.path("written").string()));
        QCOMPARE(flagsFor(options), (std::vector<std::string>(2, "--ptxas-options=-O1")));
        compiled({.source = {scale}, .options = options, .reflect = false});
        QVERIFY(std::filesystem::is_empty(scratch.path()));
    }

    void noticesChangedHeaders()
    {
        const Scratch scratch;
        const auto header = scratch.write("lib/real.h", "#pragma once\ntypedef float Real;\n");
        scratch.write("lib/all.h", "#include \"real.h\"\n#include \"real.h\"\n");
        CompileRequest request{
            must(Source::fromFile(scratch.write("k.cu", "#include <all.h>\n__global__ void k(Real x) {}"))),
            {.includePaths = {scratch.path("lib")}}};
        const auto first = must(m_compiler.compile(request));
        QCOMPARE(must(m_compiler.compile(request)), first);
        QCOMPARE(first->optimised.userFiles.size(), 3);
        QCOMPARE(includedFiles(request.source, request.options).at(header), must(readFile(header)));

        scratch.write("lib/real.h", "#pragma once\ntypedef double Real;\n");
        QCOMPARE(signatureOf(compiled(request).kernels[0]), "k(double x)");
        request.source.openFiles[header] = "#pragma once\n  typedef unsaved Real;\n";
        QCOMPARE(must(m_compiler.compile(request))->diagnostics.at(0).location, (SourceLocation{header, 2, 11}));
    }

    void anEditInsideAFunctionNeedsNoDebugBuild()
    {
        const auto edited = [&](std::string_view size, std::string_view field, std::string_view body) {
            return compiled({.source = {fmt::format("constexpr int size() {{ return {}; }}\n"
                                                    "struct Box {{ {} items[size()]; }};\n"
                                                    "template <class T> __device__ T spare;\n"
                                                    "__global__ void edited(Box *box) {{ {} }}",
                                                    size, field, body)},
                             .keepDebugBuild = false});
        };
        const auto boxOf = [](const Program &program) {
            return layoutOf(program.kernels[0].parameters[0].type.inner[0]);
        };
        QVERIFY(!edited("2", "int", "box->items[0] = 1;").debug.ptx.empty());
        const Program quick = edited("2", "int", "box->items[1] = 2;");
        QVERIFY(quick.debug.ptx.empty());
        QCOMPARE(boxOf(quick), "Box 8/4: items@0");
        QCOMPARE(boxOf(edited("3", "int", "box->items[1] = 2;")), "Box 12/4: items@0");
        QCOMPARE(boxOf(edited("2", "double", "box->items[1] = 2;")), "Box 16/8: items@0");
        QCOMPARE(edited("2", "int", "spare<float> = 1;").variables.at(0).type.name, "float");
    }

    void theDebugBuildIsMadeWhenItIsAskedFor()
    {
        CompileRequest request{.source = {"__global__ void later(int *p) { *p = 1; }"}, .keepDebugBuild = false};
        compiled(request);
        request.source.text = "__global__ void later(int *p) { *p = 2; }";
        QVERIFY(compiled(request).debug.ptx.empty());
        request.keepDebugBuild = true;
        KP_VERIFY_CONTAINS(compiled(request).debug.ptx, ".debug_info");
    }

    void onlyAKernelThatReachesAGridBarrierIsCooperative()
    {
        const Program program = compiled({{R"(
            __device__ __noinline__ int barrier() { int at; asm volatile("mov.u32 %0, %%envreg1;" : "=r"(at)); return at; }
            __global__ void together(int *p) { *p = barrier(); }
            __global__ void apart(int *p) { *p = 1; })"}});
        QVERIFY(must(program.findKernel("together"))->synchronisesGrid);
        QVERIFY(!must(program.findKernel("apart"))->synchronisesGrid);
    }

    void precompilesSlowHeadersWithoutChangingMeaning()
    {
        const auto withSize = [](std::string_view size) {
            return fmt::format("#define SIZE {}\n#include <cuda/std/array>\n__global__ void k(cuda::std::array<int, "
                               "SIZE> a) {{ int unused; }}",
                               size);
        };
        for (const int size : {2, 3}) {
            const Program program = compiled({{withSize(std::to_string(size))}});
            QVERIFY(std::ranges::contains(program.flags, "--pch"));
            QCOMPARE(program.kernels[0].parameters[0].type.size, 4 * size);
            QCOMPARE(program.diagnostics.size(), 1);
            QCOMPARE(program.diagnostics[0].location, (SourceLocation{"kernel.cu", 3, 56}));
        }
    }

    void precompilesTheBuiltInsOfASourceThatIsEdited()
    {
        const auto edit = [&](int size, std::string_view body) {
            return *must(m_compiler.compile({{fmt::format("\xEF\xBB\xBF#define SIZE {}\nstruct S {{ int a[SIZE]; }};\n"
                                                          "__global__ void k(S s) {{ int unused; {} }}",
                                                          size, body),
                                              "edited.cu"}}));
        };
        for (const int size : {1, 2, 3, 4}) {
            const Program program = edit(size, "printf(\"%u\", dim3(2).x);");
            QCOMPARE(std::ranges::contains(program.flags, "--pch"), size > 2);
            QCOMPARE(std::ranges::contains(program.flags, "--minimal"), size > 2);
            QCOMPARE(program.kernels[0].parameters[0].type.size, 4 * size);
            QCOMPARE(program.diagnostics.size(), 1);
            QCOMPARE(program.diagnostics[0].location, (SourceLocation{"edited.cu", 3, 30}));
        }
        QVERIFY(edit(5, "CUuuid id{}; s.a[0] = id.bytes[0];").compiled);
        QVERIFY(edit(5, "s.a[0] = tex1Dfetch<int>(cudaTextureObject_t(1), 0);").compiled);
    }

    void anEarlyCompileGivesWhatAnyOtherDoes()
    {
        const Nvrtc nvrtc = must(Nvrtc::load());
        const NvrtcInput input{
            .name = "a \"b\"/edited.cu",
            .text = "#include \"given.h\"\nnamespace { __global__ void hidden(int *p) { int unused; *p = GIVEN; } }\n"
                    "template <int N> __global__ void k() { printf(\"%s %d\", __FILE__, __LINE__); } // \\",
            .headers = {{"given.h", "#define GIVEN 3"}},
            .flags = {"-lineinfo"},
            .nameExpressions = {"k<2>", "hidden"}};
        const NvrtcOutput usual = must(nvrtc.compile(input, {}));
        const std::optional<NvrtcOutput> early = EarlyCompile(nvrtc, input).finish(input, input.text, {});
        QVERIFY(usual.compiled && early);
        QCOMPARE(early->log, usual.log);
        QCOMPARE(early->ptx, usual.ptx);
        QCOMPARE(early->symbols, usual.symbols);

        NvrtcInput other = input;
        other.flags.emplace_back("-G");
        QVERIFY(!EarlyCompile(nvrtc, input).finish(other, other.text, {}));
        QVERIFY(!EarlyCompile(nvrtc, input).finish(input, "#if 0", {}));
    }

    void anticipatedEditsKeepTheirDiagnostics()
    {
        m_compiler.anticipateEdits(true);
        const auto restore = qScopeGuard([&] { m_compiler.anticipateEdits(false); });
        const auto edit = [&](std::string_view body) {
            return *must(m_compiler.compile(
                {.source = {fmt::format("const int size = 4;\n__global__ void k(int *p) {{ {} }}", body), "early.cu"},
                 .keepDebugBuild = false}));
        };
        for (int value = 1001; value < 1006; ++value) {
            const Program program = edit(fmt::format("p[size] = {};", value));
            QVERIFY(program.optimised.ptx.contains(std::to_string(value)));
            QVERIFY2(program.diagnostics.empty(), program.log.c_str());
        }
        QCOMPARE(edit("p[size] = nothing;").diagnostics.at(0).location, (SourceLocation{"early.cu", 2, 39}));
        QCOMPARE(edit("*p = 0;").diagnostics.at(0).location, (SourceLocation{"early.cu", 1, 11}));
        QVERIFY(edit("*p = size;").compiled);
        QVERIFY(compiled({{std::string(scale) + "// while the front end waits"}}).compiled);
    }

    void stops()
    {
        std::stop_source stop;
        const Job job{stop.get_token(), [&](const Progress &) { stop.request_stop(); }};
        const CompileRequest request{{std::string(scale) + "// stopped"}};
        QCOMPARE(m_compiler.compile(request, job).error().kind, ErrorKind::Cancelled);
        QVERIFY(compiled(request).compiled);
    }

    void compilesFromSeveralThreads()
    {
        std::array<std::string, 3> names;
        {
            std::vector<std::jthread> threads;
            for (std::size_t index = 0; index < names.size(); ++index)
                threads.emplace_back([&, index] {
                    names[index] =
                        signatureOf(compiled({{fmt::format("__global__ void k(int p{}) {{}}", index)}}).kernels[0]);
                });
        }
        QCOMPARE(names, (std::array<std::string, 3>{"k(int p0)", "k(int p1)", "k(int p2)"}));
    }
};

QTEST_GUILESS_MAIN(CompilerTest)
#include "tst_compiler.moc"
