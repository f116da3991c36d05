#include "engine/compiler/Compiler.h"
#include "engine/cpu/CpuDevice.h"
#include "engine/cpu/Observer.h"
#include "engine/ptx/Parser.h"
#include "tests/support/Support.h"

#include <bit>
#include <fmt/ranges.h>

using namespace kernelpad;
using namespace kernelpad::test;
using namespace std::chrono_literals;

namespace {

// Runs `__global__ void k(int *out)` on an array that starts as zeros.
struct Rig {
    std::unique_ptr<CpuDevice> device = openCpuDevice();
    LaunchShape shape{{1}, {32}};
    std::size_t elements = 64;
    std::chrono::milliseconds timeLimit = 60s;
    Job job;
    std::vector<int> out;

    Result<LaunchOutcome> run(const ModuleImage &image)
    {
        out.assign(elements, 0);
        const auto memory = KP_TRY(device->allocate(4 * elements, {"out", scalarType(Scalar::I32), {elements}}));
        KP_TRY(device->upload(memory->address(), std::as_bytes(std::span(out))));
        const auto module = KP_TRY(device->load(image));
        const auto address = std::bit_cast<std::array<std::byte, 8>>(memory->address());
        const Launch launch{
            "_Z1kPi", shape, {{address.begin(), address.end()}}, std::chrono::steady_clock::now() + timeLimit};
        auto outcome = device->launch(*module, launch, job);
        KP_TRY(device->download(std::as_writable_bytes(std::span(out)), memory->address()));
        return outcome;
    }
};

// The optimised build and the debug build. The body starts on line 2, after `declarations` on line 1.
std::array<ModuleImage, 2> builds(const std::string &body, const std::string &declarations = {})
{
    static const Compiler compiler = must(Compiler::load());
    const std::string source =
        declarations + " __global__ void k(int *out) { const int t = threadIdx.x;\n" + body + "\n}";
    const auto program =
        must(compiler.compile({.source = {source, "k.cu"}, .assemble = false, .precompileHeaders = false}));
    if (!program->compiled)
        throw std::runtime_error(program->log);
    return {program->optimised, program->debug};
}

// The body starts on line 5, with the array's address in %out and the thread's index in %t.
ModuleImage ptxKernel(const std::string &body, const std::string &declarations = {})
{
    return {.ptx = ".version 8.0 .target sm_90 .address_size 64\n" + declarations
                + "\n.visible .entry _Z1kPi(.param .u64 array) { .reg .b64 %out, %d<4>; .reg .b32 %t, %r<4>; .reg "
                  ".pred %p;\n"
                  "ld.param.u64 %out, [array]; mov.u32 %t, %tid.x;\n"
                + body + "\n}",
            .userFiles = {"k.ptx"}};
}

std::string messagesOf(const LaunchOutcome &outcome)
{
    std::string all;
    for (const Finding &finding : outcome.findings)
        all += fmt::format("{}@{}: {}\n", nameOf(finding.kind), finding.location.line, finding.message);
    return all;
}

struct Recorder : cpu::Observer {
    cpu::Interests wanted;
    std::vector<std::string> events;

    cpu::Interests interests() const override { return wanted; }
    void blockBegan(cpu::BlockView block) override { events.push_back(fmt::format("block {}", block.index())); }

    void accessed(cpu::WarpView warp, const cpu::MemoryEvent &event) override
    {
        const unsigned first = cpu::firstLane(event.lanes);
        events.push_back(fmt::format("line {} {} {}+{} {:#x}", warp.userSite(event.site).line,
                                     event.kind == cpu::AccessKind::Load ? "reads" : "writes",
                                     event.targets.regionOf(first)->label.name, event.targets.offsets[first],
                                     event.lanes));
    }

    void barrierReleased(cpu::BlockView, const cpu::Site &site, unsigned, std::uint32_t warps) override
    {
        events.push_back(fmt::format("line {} releases {:#b}", site.line, warps));
    }

    void executing(cpu::WarpView warp, const cpu::InstructionEvent &event) override
    {
        if (event.diverges())
            events.push_back(
                fmt::format("{:#x} branch with %r1 = {}", event.enabled, *warp.frame().registerValue("%r1", 3)));
    }
};

} // namespace

class TestCpu : public QObject {
    Q_OBJECT

private slots:
    void correctKernelsGiveTheirAnswers_data()
    {
        QTest::addColumn<std::string>("body");
        QTest::addColumn<std::string>("declarations");
        QTest::addColumn<unsigned>("blocks");
        QTest::addColumn<std::vector<int>>("start");
        const auto row = [](const char *name, const std::string &body, const std::vector<int> &start,
                            const std::string &declarations = {},
                            unsigned blocks = 1) { QTest::newRow(name) << body << declarations << blocks << start; };
        row("lanes meet again after a loop with several ways round",
            "for (int i = 0; i < t + out[63]; i++) { if (i & 1) continue; if (i == 20) break; out[t] += i; }"
            "out[t] = __activemask();",
            {-1, -1, -1});
        row("a lock among the lanes of a warp",
            "while (atomicCAS(&out[1], 0, 1)) { } __threadfence(); *(volatile int *)out += 1; __threadfence(); "
            "atomicExch(&out[1], 0);",
            {4 * 64, 0}, {}, 4);
        row("each block waits for the one before",
            "if (t == 0) { while (atomicAdd(out, 0) != blockIdx.x) { } atomicAdd(out, 1); }", {300}, {}, 300);
        row("a barrier of the whole grid, made by hand",
            "if (t == 0) { atomicAdd(out, 1); while (*(volatile int *)out < gridDim.x) { } } __syncthreads(); "
            "atomicAdd(out + 1, 1);",
            {100, 6400}, {}, 100);
        row("the two sides of a branch shuffle together",
            "if (t & 1) out[t] = __shfl_xor_sync(~0u, t, 1); else out[t] = -__shfl_xor_sync(~0u, 10 * t, 1);",
            {-1, 0, -3, 20});
        row("named barriers pass a value from one warp to the other",
            R"(__shared__ int box; if (t >= 32) { box = 7; asm volatile("bar.arrive 3, 64;" ::: "memory"); }
               else { asm volatile("bar.sync 3, 64;" ::: "memory"); out[t] = box; })",
            {7, 7});
        row("barriers count and combine votes",
            "int n = __syncthreads_count(t % 3 == 0), all = __syncthreads_and(t < 63), any = __syncthreads_or(t == 63);"
            "out[0] = n; out[1] = all; out[2] = any;",
            {22, 0, 1});
        row("threads may store and return before a barrier",
            "if (t >= 2) { out[t] = 5; return; } __syncthreads(); out[t] = 1;", {1, 1, 5});
        row("threads may leave a loop of barriers to return",
            "for (int i = t; i < 100; i += 64) { out[t] += 1; __syncthreads(); }", {2, 2});
        row("a struct passed by value is indexed in the callee", "Table table{{4, 5, 6}}; out[t] = pick(table, t % 3);",
            {4, 5, 6, 4},
            "struct Table { short v[3]; }; __device__ __noinline__ int pick(Table a, int i) { return a.v[i]; }");
        row("a callee writes its caller's local array", "int a[2]; count(a, t % 5); out[t] = a[0];", {0, 1, 2, 3, 4, 0},
            "__device__ __noinline__ void count(int *to, int n) { int inner[1] = {-1}; if (n) count(inner, n - 1); *to "
            "= *inner + 1; }");
        row("freed memory serves again, and the heap has an end",
            "for (int i = 0; i < 20; i++) { int *p = (int *)malloc(50000); p[12499] = t; out[t] += p[12499]; free(p); }"
            "if (t == 0) out[0] = malloc(9 << 20) == nullptr;",
            {1, 20, 40});
        row("a variable starts with another's address", "out[t] = second[t & 1];", {8, 9},
            "__device__ int values[] = {7, 8, 9}; __device__ int *second = values + 1;");
        row("an address with two uniform terms",
            "if (t < 8) (out + (size_t)gridDim.x)[t + (size_t)blockIdx.x] = t + 1;", {0, 1, 2});
        row("a NaN that is stored has the GPU's bits",
            "float x = __int_as_float(out[t]); out[t] = __float_as_int(x / x * 2 + 1);", {0x7fffffff});
        row("a pipeline of copies, and a barrier in memory",
            "__shared__ alignas(16) int tile[32]; __shared__ cuda::barrier<cuda::thread_scope_block> gate;"
            "if (t == 0) init(&gate, 64); out[t] = 3 * t; __syncthreads();"
            "if (t == 40) cuda::memcpy_async(tile, out + 32, cuda::aligned_size_t<16>(128), gate);"
            "gate.arrive_and_wait(); if (t < 32) out[t] = tile[t]; gate.arrive_and_wait();",
            {96, 99, 102}, "#include <cuda/barrier>\n");
        row("arithmetic in a branch leaves the other lanes alone",
            R"(float a = t, b = t; asm("{ .reg .pred p; setp.eq.s32 p, %2, 1; @p add.f32 %0, %0, %0; @p add.rz.ftz.f32 %1, %1, %1; }"
                                       : "+f"(a), "+f"(b) : "r"(t));
               out[t] = 10 * a + b;)",
            {0, 22, 22, 33});
        row("an index kept from the previous pass",
            "int *p = out + 60; for (int i = 0; i < 3 + out[63]; i++) { if (t == 0) *p = i; p = out + i; }", {1, 2, 0});
        const std::string wait = "volatile int *flag = out + 63; int turns = 0;\n";
        row("a wait gives up by a count that an inner loop keeps",
            wait
                + "do {\n#pragma unroll 1\nfor (int k = 0; k < 8 && !*flag; ++k) ++turns; } while (turns < 8000);"
                  "out[0] = turns;",
            {8000});
        row("a wait looks at the clock now and then",
            wait
                + "const long long end = clock64() + 20000000;"
                  "while (!*flag) if (++turns % 16 == 0 && clock64() > end) break; out[0] = 1;",
            {1});
        row("a wait sets its own flag in the end", wait + "while (!*flag) if (++turns == 8000) *flag = 1; out[0] = 1;",
            {1});
        row("a wait for a later block backs off by computing",
            wait
                + "float x = t; if (blockIdx.x == 1) *flag = 1;"
                  "while (!*flag) for (int k = 0; k < 5000; ++k) x = x * x + 1; out[0] = x != -1;",
            {1}, {}, 2);
    }

    void correctKernelsGiveTheirAnswers()
    {
        QFETCH(const std::string, body);
        QFETCH(const std::string, declarations);
        QFETCH(const unsigned, blocks);
        QFETCH(const std::vector<int>, start);
        for (const ModuleImage &image : builds(body, declarations)) {
            for (const unsigned cores : {1, 3}) {
                Rig rig{.shape = {{blocks}, {64}}};
                rig.device->options() = {.cores = cores, .optimise = cores > 1};
                const LaunchOutcome outcome = must(rig.run(image));
                QCOMPARE(messagesOf(outcome), "");
                QVERIFY(outcome.finished);
                rig.out.resize(start.size());
                QCOMPARE(fmt::to_string(rig.out), fmt::to_string(start));
            }
        }
    }

    void mistakesAreFindings_data()
    {
        QTest::addColumn<std::string>("body");
        QTest::addColumn<std::string>("declarations");
        QTest::addColumn<std::string>("start");
        const auto row = [](const char *name, const std::string &body, const std::string &start,
                            const std::string &declarations = {}) {
            QTest::newRow(name) << body << declarations << start;
        };
        row("past the end", "out[t + 3] = 1;",
            "out_of_bounds@2: thread (61,0,0) of block (0,0,0) wrote out[64], but out has 64 elements; 300 threads do "
            "this on line 2");
        row("before the start", "out[t] = out[t - 1];",
            "out_of_bounds@2: thread (0,0,0) of block (0,0,0) read out[-1]");
        row("an unsigned index that wraps", "int *half = out + 32; if (t < 32) out[t] = half[threadIdx.x - 1];",
            "out_of_bounds@2: thread (0,0,0) of block (0,0,0) read out[4294967327]");
        row("in a library's function", "\natomicAdd(out + 64, 1);",
            "out_of_bounds@3: thread (0,0,0) of block (0,0,0) updated out[64]");
        row("in shared memory",
            "__shared__ int a[64], b[64]; a[t] = b[t] = t; __syncthreads(); out[t] = a[t + 1] + b[63 - t];",
            "out_of_bounds@2: thread (63,0,0) of block (0,0,0) read a[64], but a has 64 elements");
        row("after free()", "int *p = (int *)malloc(8); free(p); out[t] = *(volatile int *)p;", "out_of_bounds@2:");
        row("a null pointer", "out[t] = *nothing;",
            "out_of_bounds@2: thread (0,0,0) of block (0,0,0) read through a null pointer", "__device__ int *nothing;");
        row("misaligned", "*(long long *)(out + 1) = t;",
            "misaligned@2: thread (0,0,0) of block (0,0,0) wrote 8 bytes at out[1]");
        row("a skipped barrier", "if (t < 40) { out[t] = 1;\n__syncthreads(); }\nout[t] += 2;",
            "barrier_divergence@3: thread (0,0,0) of block (0,0,0) waited at a barrier, but thread (40,0,0) skipped "
            "it");
        row("a skipped barrier, before another",
            "if (t < 32) { out[t] = 1;\n__syncthreads(); out[t] += 1; }\n__syncthreads();", "barrier_divergence@3:");
        row("a lane outside its mask", "out[t] = __shfl_sync(0xffff, t, 0);",
            "invalid_warp_mask@2: thread (16,0,0) of block (0,0,0) called __shfl_sync() with the mask 0x0000ffff");
        row("a lane that never comes", "if (t < 8) out[t] = __ballot_sync(~0u, t);\n__syncthreads();",
            "invalid_warp_mask@2: thread (0,0,0) of block (0,0,0) waited in __ballot_sync() with the mask 0xffffffff "
            "for lanes 8-31");
        row("an assertion", "assert(t != 5);",
            "assert@2: thread (5,0,0) of block (0,0,0) failed assert(t != 5); 100 threads");
        row("endless recursion", "out[t] = down(t);",
            "stack_overflow@1: thread (0,0,0) of block (0,0,0) ran out of stack when it called down(int)",
            "__device__ int down(int n) { return n < 0 ? 0 : down(n + 1) * down(n + 2) + 1; }");
        row("a flag that nobody sets", "if (t == 3) while (!atomicAdd(out, 0)) { }\n__syncthreads();",
            "deadlock@2: No thread can go on: in block (0,0,0), thread 3 waits for memory to change on line 2; threads "
            "0-2 and "
            "4-63 wait at the barrier on line 3");
        row("a wait whose count steers another loop",
            "int turns = 0; while (!atomicAdd(out, 0)) ++turns;\nfor (int k = 0; k < turns; ++k) out[k % 64] += k;",
            "deadlock@2:");
        row("a wait whose count steers the loop around it",
            "for (int k = 0, turns = 0; turns < 9; ++k) { while (atomicAdd(out, 0) < k) ++turns; out[1] = turns; }",
            "deadlock@2:");
        row("a wait that sleeps now and then",
            "for (int turns = 0; !atomicAdd(out, 0);) if (++turns > 20 && turns % 4 == 0) __nanosleep(100);",
            "deadlock@2:");
        row("a wait whose back-off has a cap",
            "float x = t; for (int turns = 0; !atomicAdd(out, 0); ++turns)"
            "for (int k = 0; k < turns && k < 20; ++k) x = x * x + 1; out[1] = x;",
            "deadlock@2:");
        row("a barrier for too many", R"(asm volatile("bar.sync 1, 96;");)", "deadlock@2:");
    }

    void mistakesAreFindings()
    {
        QFETCH(const std::string, body);
        QFETCH(const std::string, declarations);
        QFETCH(const std::string, start);
        for (const ModuleImage &image : builds(body, declarations)) {
            Rig rig{.shape = {{100}, {64}}};
            const LaunchOutcome outcome = must(rig.run(image));
            QCOMPARE(messagesOf(outcome).substr(0, start.size()), start);
            QCOMPARE(outcome.findings.size(), 1);
        }
    }

    void anEndlessKernelCanBeEnded()
    {
        const ModuleImage image = builds("if (blockIdx.x > 0)\nfor (;;) atomicAdd(out, 1);")[0];
        Rig rig{.shape = {{4}, {32}}, .timeLimit = 300ms};
        const LaunchOutcome outcome = must(rig.run(image));
        QVERIFY(!outcome.finished);
        QCOMPARE(messagesOf(outcome),
                 "timeout@3: The time limit ended the kernel: in block (1,0,0), threads 0-31 are still running line 3; "
                 "1 of 4 "
                 "blocks had finished\n");

        std::stop_source stop;
        Progress progress;
        rig.timeLimit = 60s;
        rig.job = {stop.get_token(), [&](const Progress &now) {
                       progress = now;
                       if (now.fraction > 0)
                           stop.request_stop();
                   }};
        QCOMPARE(rig.run(image).error().kind, ErrorKind::Cancelled);
        QCOMPARE(progress.activity, "Running k");
        QCOMPARE(progress.fraction, 0.25);
        QVERIFY(progress.secondsLeft > 0);
    }

    void blocksAfterTheOneThatEndsALaunchLeaveNoFindings()
    {
        // Block 2 waits until later blocks have run, as they may by chance on other cores.
        const std::string start = R"(out[100] = 1; printf("%d", blockIdx.x);
            if (blockIdx.x != 2) { atomicAdd(out, 1); return; }
            while (atomicAdd(out, 0) < 7) { })";
        for (const char *end : {"for (int i = 0; out[i] != -1; ++i) { }", "__trap();"}) {
            Rig rig{.shape = {{8}, {1}}};
            const LaunchOutcome outcome = must(rig.run(builds(start + end)[1]));
            QVERIFY(!outcome.finished);
            QCOMPARE(outcome.findings.size(), 2);
            QCOMPARE(outcome.findings[0].count, 3);
            QCOMPARE(outcome.output, "012");
        }
    }

    void aSpinThatHoldsUpNobodyRunsToTheTimeLimit()
    {
        Rig rig{.shape = {{3}, {64}}, .timeLimit = 100ms};
        KP_VERIFY_CONTAINS(
            messagesOf(must(rig.run(builds("while (!*(volatile int *)out) { }")[0]))),
            "timeout@2: The time limit ended the kernel: in block (0,0,0), threads 0-63 wait for memory");

        rig.timeLimit = 60s;
        const LaunchOutcome outcome = must(rig.run(builds("while (atomicCAS(out, 0, 1)) { } assert(out[1] == 1);")[0]));
        QCOMPARE(outcome.findings.size(), 1);
        QCOMPARE(outcome.findings[0].kind, FindingKind::Assert);
    }

    void outputIsFormattedOrderedAndCapped()
    {
        Rig rig{.shape = {{1}, {1}}};
        const std::string print =
            R"(printf("%5d|%-4s|%c|%.2f|%lld|%#x|%*d|%%|%n|%hhd\n", -3, "ab", 'z', 1.5f, 1LL << 40, 255, 3, 7, 257);)";
        QCOMPARE(must(rig.run(builds(print)[0])).output, "   -3|ab  |z|1.50|1099511627776|0xff|  7|%|%n|1\n");

        rig.shape = {{4096}, {256}};
        const LaunchOutcome outcome = must(rig.run(builds(R"(printf("%07d\n", blockIdx.x * 256 + t);)")[0]));
        QVERIFY(outcome.outputCut);
        QCOMPARE(outcome.output.size(), maxOutputBytes);
        QVERIFY(outcome.output.ends_with("0131070\n0131071\n"));
    }

    void whatCannotRunIsNamed_data()
    {
        QTest::addColumn<std::string>("body");
        QTest::addColumn<std::string>("message");
        const auto row = [](const std::string &body, const std::string &message) {
            QTest::newRow(body.c_str()) << body << message;
        };
        row("istypep.texref %r0, %d0;",
            "cannot run istypep.texref on line 5 of k.ptx: it does not support texture and surface references, which "
            "CUDA 12 removed. Run this kernel on a GPU.");
        row("tcgen05.fence::before_thread_sync;", "GPUs after sm_90");
        row("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%d0, {%t}], [%r0];", "a coordinate for each");
        row("frobnicate.s32 %r0;", "does not know this instruction");
        row("add.sideways.s32 %r0, %r1, %r2;", "does not know this form");
        row("add.s32 %r0, %r1, %r9;", "%r9 is not declared");
        row("add.s64 %r0, %r1, %r2;", "size");
        row("add.s32 %r0, %r1, %r2, %r3;", "operand 4");
        row("bra nowhere;", "label");
        row("ld.param.u64 %d0, [array+8];", "outside the parameter");
        row("add.s32 %r0 %r1;", "Line 5 of the PTX is not valid: expected \";\"");
    }

    void whatCannotRunIsNamed()
    {
        QFETCH(const std::string, body);
        QFETCH(const std::string, message);
        KP_VERIFY_CONTAINS(messageOf(Rig().run(ptxKernel(body))), message);
    }

    void onlySynchronisingTheGridNeedsACooperativeLaunch()
    {
        const std::string header = "#include <cooperative_groups.h>\n";
        for (const ModuleImage &image : builds("out[cooperative_groups::this_grid().thread_rank()] = 1;", header))
            QVERIFY(must(Rig().run(image)).finished);
        for (const ModuleImage &image : builds("cooperative_groups::this_grid().sync();", header))
            KP_VERIFY_CONTAINS(must(Rig().run(image)).findings.at(0).message,
                               "on line 3, but the launch is not cooperative");
    }

    void onlyReachableCodeIsRefused()
    {
        const std::string function = ".func unused() { tcgen05.fence::before_thread_sync; ret; }";
        QVERIFY(must(Rig().run(ptxKernel("", function))).finished);
        KP_VERIFY_CONTAINS(messageOf(Rig().run(ptxKernel("call unused;", function))), "on line 2 of k.ptx");
    }

    void handWrittenPtxRuns()
    {
        Rig rig;
        const LaunchOutcome outcome = must(rig.run(ptxKernel(
            R"(.reg .v2 .u32 pair; mov.v2.u32 pair, {%t, (1 << 4) + 010};
               setp.lt.u32 %p, %t, 2; @!%p exit;
               call (%r0), twice, (pair.y); ld.const.u32 %r1, [table+4*3];
               { .reg .b32 %r0; mov.b32 %r0, 0; }
               mad.wide.u32 %d0, %t, 8, %out; st.v2.u32 [%d0], {%r0, %r1};)",
            ".const .u32 table[2][2] = {{1}, {3, -4}}; .func (.reg .u32 y) twice(.reg .u32 x) { add.u32 y, x, x; }")));
        QCOMPARE(messagesOf(outcome), "");
        QCOMPARE(fmt::to_string(std::span(rig.out).first(5)), "[48, -4, 48, -4, 0]");
    }

    // Runs of neighbouring or equal addresses are checked only at their ends, so each lane in turn breaks one.
    void oneStrayLaneIsCaught()
    {
        for (const int stride : {0, 4}) {
            for (int lane = 0; lane < 32; ++lane) {
                const ModuleImage image =
                    ptxKernel(fmt::format("setp.eq.u32 %p, %t, {}; selp.u32 %r0, 64, %t, %p; selp.u32 %r1, 4, {}, %p; "
                                          "mul.lo.u32 %r0, %r0, %r1;"
                                          "cvt.u64.u32 %d0, %r0; add.s64 %d1, %out, %d0; st.global.u32 [%d1], 1;",
                                          lane, stride));
                KP_VERIFY_CONTAINS(messagesOf(must(Rig().run(image))),
                                   fmt::format("({},0,0) of block (0,0,0) wrote out[64]", lane));
            }
        }
    }

    void observersSeeChosenBlocks()
    {
        for (const ModuleImage &image : builds("__shared__ int tile[64]; tile[t] = t;\n__syncthreads();\nif (t == 33) "
                                               "out[blockIdx.x] = tile[out[9]];")) {
            Recorder recorder;
            Rig rig{.shape = {{8}, {64}}};
            rig.device->options() = {.observers = {&recorder}, .blocks = {5, 1}};
            must(rig.run(image));
            QCOMPARE(
                fmt::to_string(fmt::join(recorder.events, "; ")),
                "block 5; line 2 writes tile+0 0xffffffff; line 2 writes tile+128 0xffffffff; line 3 releases 0b11; "
                "line 4 reads out+36 0x2; line 4 reads tile+0 0x2; line 4 writes out+20 0x2");
        }
    }

    void observersReadRegistersAndSections()
    {
        Recorder recorder;
        recorder.wanted = {.instructions = true, .registers = true};
        Rig rig;
        rig.device->options().observers = {&recorder};
        must(rig.run(ptxKernel("mul.lo.u32 %r1, %t, 7; setp.lt.u32 %p, %t, 4; @%p bra end; end: ret;")));
        QCOMPARE(recorder.events.back(), "0xf branch with %r1 = 21");

        const auto module = must(ptx::parse(".version 8.0 .section .debug_loc { .b8 1, 2\n.b64 $L0+4\n.b16 258 }"));
        const auto section = must(ptx::parseSection(module, ".debug_loc"));
        QCOMPARE(section.bytes.size(), 12);
        QCOMPARE(section.references.at(0).symbol, "$L0");
        QCOMPARE(section.references.at(0).addend, 4);
    }

    void theHostIsKeptInBoundsToo()
    {
        const auto device = openCpuDevice();
        KP_VERIFY_CONTAINS(messageOf(device->allocate(std::uint64_t{1} << 50)), "this machine has");
        const auto memory = must(device->allocate(16));
        KP_VERIFY_CONTAINS(messageOf(device->fillBytes(memory->address() + 8, {}, 9)), "not all inside");
    }
};

QTEST_GUILESS_MAIN(TestCpu)
#include "tst_cpu.moc"
