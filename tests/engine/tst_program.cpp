// The parts of a whole program's support that need no build.
#include "engine/program/SecondRun.h"
#include "engine/program/TimelineBuilder.h"
#include "engine/program/build/BuildMessages.h"
#include "engine/program/inside/UnreadResult.h"
#include "engine/project/ProjectFile.h"
#include "engine/source/Preprocessor.h"
#include "engine/source/Tokens.h"
#include "tests/support/Support.h"

using namespace kernelpad;
using namespace kernelpad::test;

namespace {

// "3*(a b)"
std::string outlineOf(const std::vector<program::TimelineRow> &rows)
{
    std::string text;
    for (const program::TimelineRow &row : rows)
        text += fmt::format("{}{}{}", text.empty() ? "" : " ", row.repeats > 1 ? fmt::format("{}*", row.repeats) : "",
                            row.body.empty() ? row.entry.call : "(" + outlineOf(row.body) + ")");
    return text;
}

} // namespace

class TestProgram : public QObject {
    Q_OBJECT

private slots:
    void knowsAnErrorThatIsNeverRead_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<bool>("isUnread");
        QTest::newRow("never used") << "cudaError_t e = call();" << true;
        QTest::newRow("overwritten") << "auto e = call(); if (x) y(); e = other(); check(e);" << true;
        QTest::newRow("read only before") << "int e = other(); check(e); e = call();" << true;
        QTest::newRow("only written in a loop") << "cudaError_t e; for (;;) { e = call(); }" << true;
        QTest::newRow("checked") << "cudaError_t e = call(); if (e) return;" << false;
        QTest::newRow("checked after branches")
            << "int e; if (x) { e = call(); } else { e = other(); } check(e);" << false;
        QTest::newRow("perhaps overwritten") << "int e = call(); if (x) e = other(); check(e);" << false;
        QTest::newRow("a loop's condition") << "int e = 0; while (!e) { e = call(); }" << false;
        QTest::newRow("after a break") << "int e; do { e = call(); if (x) break; e = 0; } while (y); check(e);"
                                       << false;
        QTest::newRow("combined") << "int e = call(); e = e | other(); check(e);" << false;
        QTest::newRow("through a pointer") << "int e; Guard guard(&e); e = call();" << false;
        QTest::newRow("in a lambda") << "int e; auto show = [&] { check(e); }; e = call(); show();" << false;
        QTest::newRow("a global") << "global = call();" << false;
        QTest::newRow("a parameter") << "out = call();" << false;
        QTest::newRow("a member") << "int e; result.e = call();" << false;
    }

    void knowsAnErrorThatIsNeverRead()
    {
        QFETCH(QString, body);
        QFETCH(bool, isUnread);
        const std::string text = "namespace n { int global; void f(int &out) { " + body.toStdString() + " } }";
        const std::vector<source::Token> tokens = source::tokenize(text);
        const auto call = std::ranges::find(tokens, "call", &source::Token::text);
        QCOMPARE(program::isStoredAndNeverRead(tokens, call - tokens.begin()), isUnread);
    }

    void fixesHostCode_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("log");
        QTest::addColumn<QString>("fixed");
        QTest::newRow("a container") << "int a;\nvector<int> v;" << "/p/a.cu:2:1: error: 'vector' does not name a type"
                                     << "#include <vector>\nint a;\nstd::vector<int> v;";
        QTest::newRow("a member of std") << "int a;\nstd::map<int, int> m;"
                                         << "/p/a.cu:2:6: error: 'map' in namespace 'std' does not name a template type"
                                         << "#include <map>\nint a;\nstd::map<int, int> m;";
        QTest::newRow("a member of Thrust") << "thrust::host_vector<int> v;"
                                            << "/p/a.cu(1): error: namespace \"thrust\" has no member \"host_vector\""
                                            << "#include <thrust/host_vector.h>\nthrust::host_vector<int> v;";
        QTest::newRow("only the prefix") << "#include <iostream>\nauto &o = cout;"
                                         << "/p/a.cu(2): error: identifier \"cout\" is undefined"
                                         << "#include <iostream>\nauto &o = std::cout;";
        QTest::newRow("a semicolon") << "int f() { int y = 1\n  return y; }"
                                     << "/p/a.cu:2:3: error: expected ',' or ';' before 'return'"
                                     << "int f() { int y = 1;\n  return y; }";
        QTest::newRow("a semicolon, marked before")
            << "void f() { f()\n  f(); }" << "/p/a.cu:1:15: error: expected ';' before 'f'"
            << "void f() { f();\n  f(); }";
        QTest::newRow("a cast") << "float *p = malloc(4);"
                                << "/p/a.cu(1): error: a value of type \"void *\" cannot be used to initialize an "
                                   "entity of type \"float *\""
                                << "float *p = (float *)malloc(4);";
        QTest::newRow("an address") << "int e = cudaMalloc(d, 4);"
                                    << "/p/a.cu(1): error: no instance of overloaded function \"cudaMalloc\" matches "
                                       "the argument list\n            argument types are: (float *, int)"
                                    << "int e = cudaMalloc(&d, 4);";
    }

    void fixesHostCode()
    {
        QFETCH(QString, text);
        QFETCH(QString, log);
        QFETCH(QString, fixed);
        const source::SourceFile file{"/p/a.cu", text.toStdString()};
        const Diagnostic diagnostic =
            program::compilerMessages(log.toStdString(), {.source = {.text = file.text, .path = file.path}}).at(0);
        QVERIFY(!diagnostic.explanation.empty());
        QCOMPARE(diagnostic.fixes.size(), 1U);
        std::string edited = file.text;
        for (const TextEdit &edit : diagnostic.fixes[0].edits | std::views::reverse)
            edited.replace(file.offsetOf(edit.at.line, edit.at.column).value(), edit.length, edit.replacement);
        QCOMPARE(edited, fixed.toStdString());
    }

    void explainsTheLinker()
    {
        const auto explained = [](std::string_view log) {
            return program::linkerMessages(log, true,
                                           {{"/p/a.cu", "int f() { return total; }"},
                                            {"/p/k.h", "#pragma once\nint total = 0;"},
                                            {"/p/u.c", "int twice(int x) { return 2 * x; }"}})
                .at(0);
        };
        KP_VERIFY_CONTAINS(explained("/p/a.cu:1: undefined reference to `twice(int)'").explanation, "extern \"C\"");
        KP_VERIFY_CONTAINS(explained("/p/a.cu:1: undefined reference to `A::count'").explanation, "static member");
        KP_VERIFY_CONTAINS(explained("/p/a.cu:1: undefined reference to `void run<int>(int)'").explanation, "template");
        const Diagnostic twice = explained("ld: unit.o:(.bss+0x0): multiple definition of `total'; first defined here");
        QCOMPARE(twice.location, (SourceLocation{"/p/k.h", 2, 5}));
        QCOMPARE(twice.fixes.at(0).edits.at(0).at, (SourceLocation{"/p/k.h", 2, 1}));
    }

    void aSecondRunAddsOnlyWhatAGpuHides()
    {
        const auto merged = [](const std::vector<FindingCause> &causes) {
            program::ProgramResult onGpu{{.analysis = Coverage::Partial}};
            program::ProgramResult onCpu{{.analysis = Coverage::Complete}};
            for (const FindingCause &cause : causes)
                onCpu.run.findings.push_back(withText({.cause = cause}));
            program::addSecondRun(onGpu, onCpu);
            return std::pair(onGpu.run.findings.size(), onGpu.run.analysis);
        };
        QVERIFY(merged({}) == std::pair(0UZ, Coverage::Complete));
        QVERIFY(merged({cause::UnwrittenOnHost{}, cause::ProgramTimeout{}}) == std::pair(1UZ, Coverage::Partial));
        QVERIFY(merged({cause::ApiError{}, cause::UnwrittenOnHost{}, cause::MissingWait{}})
                == std::pair(1UZ, Coverage::Partial));
    }

    void aSecondRunMakesUpOnlyForTheSameLaunches()
    {
        const auto verdictWith = [](const std::string &kernel) {
            program::ProgramResult onGpu{{.launches = {{"fallback"}}, .analysis = Coverage::Partial}};
            program::addSecondRun(onGpu, {{.launches = {{kernel}}, .analysis = Coverage::Complete}});
            return onGpu.run.analysis;
        };
        QVERIFY(verdictWith("fallback") == Coverage::Complete);
        QVERIFY(verdictWith("hopper") == Coverage::Partial);
    }

    void savesTheProgramTable()
    {
        const std::string text = "code = ''\n[program]\nsources = ['a.cu']\nargs = ['x', 4096]\nstdin = \"90\\n\"\n";
        const Project project = must(parseProject(text, "p.kpad")).project;
        QVERIFY(project.program == (ProgramSpec{{"a.cu"}, {"x", "4096"}, "90\n"}));
        QVERIFY(must(parseProject(formatProject(project), "p.kpad")).project == project);
        QVERIFY(!must(parseProject("code = ''\n[program]\nunconfined = true", "p.kpad")).project.program->unconfined);
    }

    void foldsRepeatsInBoundedRoom()
    {
        program::TimelineBuilder builder;
        const auto add = [&](const std::string &calls) {
            for (const char call : calls)
                builder.add({call == 'k' ? program::EntryKind::Launch : program::EntryKind::Copy, {call}});
        };
        add("m");
        for (int round = 0; round < 1000; ++round)
            add("ukkkdwdw");
        add("f");
        QCOMPARE(outlineOf(builder.timeline().rows), "m 1000*(u 3*k 2*(d w)) f");
        QCOMPARE(builder.timeline().rows[1].launchesPerRound, 3U);
        for (std::uint64_t bytes = 0; bytes < 20'000; ++bytes)
            builder.add({.kind = program::EntryKind::Launch, .bytes = bytes});
        QVERIFY(builder.timeline().rows.size() <= program::TimelineBuilder::maxRows);
        QCOMPARE(builder.timeline().launches, 23'000U);
    }
};

QTEST_GUILESS_MAIN(TestProgram)
#include "tst_program.moc"
