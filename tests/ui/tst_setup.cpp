// Fetching what an archive lacks, with a stand-in for micromamba that links to the toolkit of the build.
#include "engine/base/Files.h"
#include "engine/base/Installation.h"
#include "engine/base/ToolkitParts.h"
#include "engine/compiler/Compiler.h"
#include "engine/program/build/Toolkit.h"
#include "tests/support/CommandLine.h"
#include "tests/support/Window.h"

using namespace kernelpad;
using test::cli;
namespace fs = std::filesystem;

namespace {

constexpr auto standIn = R"(#!/bin/sh
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin" "$CONDA_PKGS_DIRS"
head -c 4000000 /dev/zero >"$CONDA_PKGS_DIRS/first.conda"
ln -s "$WHOLE_TOOLKIT/targets" "$2/"
while [ -e "$XDG_DATA_HOME/slow" ]; do sleep 0.05; done
[ ! -e "$XDG_DATA_HOME/offline" ] || { echo "Could not resolve the host" >&2; exit 1; }
ln -s "$WHOLE_TOOLKIT/bin/nvdisasm" "$2/bin/"
case "$*" in *cuda-nvcc-tools*) ln -s "$WHOLE_TOOLKIT/bin/nvcc" "$2/bin/" ;; esac
)";

constexpr auto kernelWithGroups = R"(#include <cooperative_groups.h>
__global__ void k(int *out) { out[threadIdx.x] = cooperative_groups::this_thread_block().thread_rank(); }
)";

} // namespace

class SetupTest : public QObject {
    Q_OBJECT

    test::Scratch m_archive;
    std::optional<test::Scratch> m_home;

private slots:
    void initTestCase()
    {
        const CompilerInfo nvrtc = test::must(Compiler::load()).info();
        const fs::path library = fs::canonical(nvrtc.library);
        const std::string builtins = fmt::format("libnvrtc-builtins.so.{}.{}", nvrtc.major, nvrtc.minor);
        m_archive.write("cuda/include/cuda_fp16.h", "");
        fs::create_directories(m_archive.path("cuda/lib"));
        fs::copy(library, m_archive.path("cuda/lib") / fs::path(nvrtc.library).filename());
        for (const std::string &name : {builtins, std::string("libcurand.so.10")})
            fs::create_symlink(library.parent_path() / name, m_archive.path("cuda/lib") / name);
        fs::permissions(m_archive.write("bin/micromamba", standIn), fs::perms::owner_all);
        qputenv("WHOLE_TOOLKIT", test::must(program::findToolkit()).prefix().c_str());
        qputenv("KERNELPAD_CUDA_PATH", m_archive.path("cuda").c_str());
        qputenv("PATH", m_archive.path("bin:").c_str() + qgetenv("PATH"));
        qputenv("CUDA_VISIBLE_DEVICES", "");
    }

    void init() { qputenv("XDG_DATA_HOME", m_home.emplace().path().c_str()); }

    void setupNamesSizeAndLicenceAndThenFetchesOnce()
    {
        const QString kernel = m_home->write("k.cu", kernelWithGroups).c_str();
        KP_VERIFY_CONTAINS(cli({"run", kernel}).text(), "cooperative_groups.h is a header of NVIDIA's");
        KP_VERIFY_CONTAINS(cli({"run", m_home->write("p.cu", "int main() { }").c_str()}).text(), "kernelpad-cli setup");
        QCOMPARE(
            cli({"run", m_home->write("own.cu", "#include \"cuda_utils.h\"\n__global__ void k() { f(); }").c_str()})
                .status,
            3);

        const test::Ran unasked = cli({"setup"});
        QCOMPARE(unasked.status, 2);
        KP_VERIFY_CONTAINS(unasked.text(), " MiB, under NVIDIA's CUDA End User License Agreement");
        QVERIFY(!fs::exists(fetchedToolkit()));

        QCOMPARE(cli({"setup", "--yes"}).status, 0);
        QCOMPARE(cli({"run", kernel}).status, 0);
        QCOMPARE(cli({"compile", kernel, "--emit", "sass"}).status, 0);
        QCOMPARE(cli({"setup", "--yes"}).text(), "Nothing is missing.\n");
    }

    void aFailedFetchLeavesNoToolkit()
    {
        const fs::path offline = m_home->write("offline", "");
        const test::Ran failed = cli({"setup", "--yes"});
        QCOMPARE(failed.status, 2);
        KP_VERIFY_CONTAINS(failed.text(), "Could not resolve the host");
        QVERIFY(!fs::exists(fetchedToolkit()));
        fs::remove(offline);
        const std::string worker = fmt::format("'{}' worker", (installationRoot() / "bin/kernelpad-cli").string());
        QCOMPARE(cli({"setup", "--yes", "--remote", worker.c_str()}).status, 0);
        QCOMPARE(std::ranges::distance(fs::directory_iterator(fetchedToolkit().parent_path())), 1);
    }

    void aFolderForALabReplacesNoOtherFiles()
    {
        const fs::path notes = m_home->write("mine/notes.txt", "kept");
        QCOMPARE(cli({"setup", "--yes", "--to", notes.parent_path().c_str()}).status, 2);
        QCOMPARE(test::must(readFile(notes)), "kept");
        QCOMPARE(cli({"setup", "--yes", "--to", m_home->path("lab/").c_str()}).status, 0);
        QVERIFY(fs::exists(m_home->path("lab/bin/nvcc")) && !fs::exists(fetchedToolkit()));
    }

    void theWindowOffersFetchesAndCarriesOn()
    {
        test::Window w;
        const fs::path slow = m_home->write("slow", "");
        w.open(m_home->write("k.cu", kernelWithGroups));
        QVERIFY(!w.run());
        KP_VERIFY_CONTAINS(w.noticeText(), "MiB, under NVIDIA's");
        w.click("Accept and fetch");
        w.waitUntil([&] { return w.noticeText().contains("%)"); });
        w.click("Cancel");
        QVERIFY(!w.run() && !fs::exists(fetchedToolkit()));

        fs::remove(slow);
        w.click("Accept and fetch");
        w.waitUntil([&] { return w.latestRun.result() != nullptr; });
        QVERIFY(!w.latestRun.result()->error);
        QCOMPARE(w.latestRun.result()->launches.size(), 1);

        w.open(m_home->write("p.cu", "#include <cstdio>\nint main() { puts(\"ran\"); }\n"));
        w.run();
        KP_VERIFY_CONTAINS(w.noticeText(), "nvcc, g++");
        w.click("Accept and fetch");
        w.waitUntil([&] { return w.child<QPlainTextEdit>("output")->toPlainText() == "ran\n"; });
    }
};

QTEST_MAIN(SetupTest)
#include "tst_setup.moc"
