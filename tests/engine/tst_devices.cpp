#include "engine/Kernelpad.h"
#include "engine/gpu/DeviceOutput.h"
#include "tests/support/Support.h"

#include <algorithm>

using namespace kernelpad;
using namespace kernelpad::test;

// The public library, on each kind of device.
class TestDevices : public QObject {
    Q_OBJECT

    Kernels compile(const std::string &code, std::vector<std::string> instances = {})
    {
        return must(Kernels::compile(*m_device, {.source = {code}, .kernels = std::move(instances)}));
    }

    std::unique_ptr<Device> m_device;

private slots:
    void initTestCase_data()
    {
        QTest::addColumn<QString>("device");
        QTest::newRow("cpu") << "cpu";
        QTest::newRow("gpu") << "gpu";
    }

    void init()
    {
        QFETCH_GLOBAL(QString, device);
        if (device == "gpu" && listDevices().size() == 1)
            QSKIP("There is no GPU");
        m_device = must(openDevice(must(parseDeviceChoice(device.toStdString()))));
    }

    void buffersAreZeroedClonedAndOwned()
    {
        auto original = must(Buffer<int>::from(*m_device, {1, 2, 3}));
        const auto clone = must(original.clone());
        must(original.zero());
        QCOMPARE(must(original.download()), (std::vector{0, 0, 0}));
        QCOMPARE(must(clone.download()), (std::vector{1, 2, 3}));
        KP_VERIFY_CONTAINS(messageOf(original.upload(std::vector{1})), "which has 3");
        QVERIFY(must(must(Buffer<int>::from(*m_device, {})).download()).empty());
        QCOMPARE(Buffer<double>::allocate(*m_device, 1ULL << 62).error().kind, ErrorKind::OutOfMemory);
    }

    void aSeedGivesTheSameValuesOnEveryDevice()
    {
        const auto cpu = must(openDevice({DeviceKind::Cpu}));
        auto here = must(Buffer<float>::allocate(*m_device, 10001));
        auto there = must(Buffer<float>::allocate(*cpu, 10001));
        must(here.fillUniform(7));
        must(there.fillUniform(7));
        QCOMPARE(must(here.download()), must(there.download()));
        must(here.fillNormal(7, 100, 1)); // an odd count, which cuRAND itself refuses
        QVERIFY(std::ranges::all_of(must(here.download()), [](float value) { return value > 94 && value < 106; }));
    }

    void structsAndTemplatesNeedNoExternC()
    {
        struct Pair {
            float x, y;
        };
        auto kernels = compile(
            "struct Pair { float x, y; }; namespace ns { template <class T> __global__ void "
            "gap(const Pair *in, T *out, Pair bias) { int i = threadIdx.x; out[i] = in[i].y - in[i].x + bias.y; } }",
            {"ns::gap<double>"});
        const auto in = must(Buffer<Pair>::from(*m_device, {{1, 4}, {2, 7}}));
        const auto out = must(Buffer<double>::allocate(*m_device, 2));
        must(kernels.launch("ns::gap<double>", {{1}, {2}}, {in, out, Pair{0, 0.5F}}));
        QCOMPARE(must(out.download()), (std::vector{3.5, 5.5}));
    }

    void argumentsAreCheckedAgainstTheSignature()
    {
        auto kernels = compile("__global__ void k(float *data, short n) { }");
        const auto floats = must(Buffer<float>::allocate(*m_device, 1));
        const auto doubles = must(Buffer<double>::allocate(*m_device, 1));
        KP_VERIFY_CONTAINS(messageOf(kernels.launch("k", {}, {floats})), "takes 2 arguments");
        KP_VERIFY_CONTAINS(messageOf(kernels.launch("k", {}, {doubles, 1})), "double *");
        KP_VERIFY_CONTAINS(messageOf(kernels.launch("k", {}, {floats, 70000})), "70000");
        KP_VERIFY_CONTAINS(messageOf(kernels.launch("k", {}, {1, 1})), "Parameter data");
        KP_VERIFY_CONTAINS(messageOf(kernels.launch("k", {{1}, {2048}}, {floats, 1})), "1024");
        QVERIFY(must(kernels.launch("k", {}, {nullptr, 1})).finished);
    }

    void sharedMemoryAbove48KiBIsOptedIn()
    {
        auto kernels = compile(
            "__global__ void k(int *out, int last) { __shared__ int fixed[8192]; extern __shared__ int more[];"
            "fixed[last % 8192] = 1; more[last] = 2; __syncthreads(); *out = fixed[last & 8191] + more[last]; }");
        const auto out = must(Buffer<int>::allocate(*m_device, 1));
        must(kernels.launch("k", {{1}, {1}, 24000}, {out, 5999}));
        QCOMPARE(must(out.download()).front(), 3);
    }

    void printfIsCapturedAndCapped_data()
    {
        QTest::addColumn<QString>("call");
        QTest::newRow("long lines") << R"(printf("thread %d of block %d\n", threadIdx.x, blockIdx.x))";
        QTest::newRow("one character") << R"(printf("x\n"))";
    }

    void printfIsCapturedAndCapped()
    {
        QFETCH(QString, call);
        auto kernels = compile("__global__ void k() { " + call.toStdString() + "; }");
        const LaunchOutcome one = must(kernels.launch("k", {}, {}));
        QCOMPARE(one.output, call.contains("thread") ? "thread 0 of block 0\n" : "x\n");
        QVERIFY(!one.outputCut);
        const LaunchOutcome some = must(kernels.launch("k", covering(20480), {}));
        QCOMPARE(std::ranges::count(some.output, '\n'), 20480);
        QVERIFY(!some.outputCut);
        const LaunchOutcome many = must(kernels.launch("k", covering(1 << 20), {}));
        QVERIFY(many.outputCut);
        QVERIFY(many.output.size() <= maxOutputBytes);
    }

    void theDriversAssertMessagesBecomeFindings()
    {
        const auto findings = gpu::parseFailedAsserts(
            "/a:b/k.cu:6: void ns::k(int *): block: [1,0,0], thread: [47,2,0] Assertion `j < n` failed.\n"
            "/a:b/k.cu:6: void ns::k(int *): block: [1,0,0], thread: [48,2,0] Assertion `j < n` failed.\nnoise\n");
        QCOMPARE(findings.size(), 1U);
        QCOMPARE(findings[0].location, (SourceLocation{"/a:b/k.cu", 6}));
        QCOMPARE(findings[0].count, 2U);
        QCOMPARE(findings[0].message, "thread (47,2,0) of block (1,0,0) failed assert(j < n)");
    }
};

QTEST_GUILESS_MAIN(TestDevices)
#include "tst_devices.moc"
