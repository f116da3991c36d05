// The history, and the promise that nothing is lost.

#include "engine/base/Files.h"
#include "engine/project/ProjectFile.h"
#include "tests/support/Window.h"
#include "ui/document/ProjectEdits.h"

#include <QProcess>
#include <QRandomGenerator>
#include <QTextCursor>
#include <csignal>
#include <sys/fsuid.h>
#include <sys/resource.h>

using namespace kernelpad;
using namespace kernelpad::ui;
using test::must;
namespace fs = std::filesystem;

namespace {

constexpr std::string_view kernelText = "__global__ void k(int *a) { a[0] = 1; }\n";
constexpr std::string_view projectText = R"(format = 1
source = "k.cu"   # written by hand
colour = "green"

[constants]
N = 4

[[buffer]]
name = "a"
type = "int"
shape = ["N"]
units = "metres"
)";

// What one window has, without its widgets and workers.
struct Desk {
    Notices notices;
    Document document;
    ProjectStore store{document, notices};
    Recovery recovery{document, store, notices};
    std::map<QString, Notice> showing;

    Desk()
    {
        QObject::connect(&notices, &Notices::posted, [this](const Notice &notice) { showing[notice.topic] = notice; });
        QObject::connect(&notices, &Notices::withdrawn, [this](const QString &topic) { showing.erase(topic); });
    }

    std::string said() const
    {
        std::string text;
        for (const auto &[topic, notice] : showing)
            text += notice.text.toStdString();
        return text;
    }

    void answer(const QString &label)
    {
        for (const auto &[topic, notice] : std::map(showing))
            for (const NoticeChoice &choice : notice.choices)
                if (choice.label == label)
                    choice.act();
    }

    void type(const QString &text, SourceFile *file = nullptr)
    {
        QTextCursor cursor((file ? file : &document.mainSource())->textDocument());
        cursor.movePosition(QTextCursor::End);
        for (const QChar character : text)
            cursor.insertText(character);
    }

    void setN(std::int64_t value, const QString &mergeKey = {})
    {
        document.edit("N", [&](Project &project) { project.constants.at(0).value = value; }, mergeKey);
    }

    std::int64_t n() const { return std::get<std::int64_t>(document.project().constants.at(0).value); }
    const std::string &code() const { return document.project().code; }
};

// Stands in for a full disk: no file can grow past a few bytes.
class NoRoom {
public:
    NoRoom()
    {
        std::signal(SIGXFSZ, SIG_IGN);
        getrlimit(RLIMIT_FSIZE, &m_before);
        const rlimit tiny{8, m_before.rlim_max};
        setrlimit(RLIMIT_FSIZE, &tiny);
    }
    ~NoRoom() { setrlimit(RLIMIT_FSIZE, &m_before); }

private:
    rlimit m_before{};
};

} // namespace

class DocumentTest : public QObject {
    Q_OBJECT

    std::optional<test::PrivateSettings> m_settings;
    std::optional<test::Scratch> m_scratch;
    fs::path m_project;
    fs::path m_source;

private slots:
    void init()
    {
        m_settings.emplace();
        m_scratch.emplace();
        m_source = m_scratch->write("k.cu", kernelText);
        m_project = m_scratch->write("k.kpad", projectText);
    }

    void textAndTablesShareOneHistory()
    {
        Desk desk;
        must(desk.store.open(m_project));
        desk.type("// two words");
        desk.setN(5, "N");
        desk.setN(56, "N");
        desk.type("!");
        desk.document.amend([](Project &project) { project.title = "follows"; });

        QUndoStack &history = desk.document.history();
        history.undo();
        QVERIFY(desk.code().ends_with("words") && desk.document.project().title.empty());
        history.undo();
        QCOMPARE(desk.n(), 4);
        history.undo();
        QVERIFY(desk.code().ends_with("// two"));
        history.setIndex(0);
        QVERIFY(!desk.document.isModified() && desk.code() == kernelText);
        history.setIndex(history.count());
        QVERIFY(desk.code().ends_with("words!") && desk.n() == 56 && desk.document.project().title == "follows");
    }

    void anyEditsAreUndoneExactly()
    {
        Desk desk;
        must(desk.store.open(m_project));
        QTextDocument *text = desk.document.mainSource().textDocument();
        const QStringList pieces{"", "a", " ", "\n", "x\ny\n", "\u00a0", "😀", "😁"};
        QRandomGenerator random(1);
        for (int step = 0; step < 300; ++step) {
            QTextCursor cursor(text);
            cursor.beginEditBlock();
            for (int part = random.bounded(3); part >= 0; --part) {
                cursor.movePosition(QTextCursor::Start);
                cursor.movePosition(QTextCursor::NextCharacter, QTextCursor::MoveAnchor,
                                    random.bounded(text->characterCount()));
                cursor.movePosition(QTextCursor::NextCharacter, QTextCursor::KeepAnchor, random.bounded(3));
                cursor.insertText(pieces[random.bounded(pieces.size())]);
            }
            cursor.endEditBlock();
            if (step % 7 == 0)
                desk.document.history().undo();
            QCOMPARE(QString::fromStdString(desk.code()), text->toRawText().replace(QChar::ParagraphSeparator, '\n'));
        }
        desk.document.history().setIndex(0);
        QCOMPARE(text->toPlainText().toStdString(), kernelText);
    }

    void renamingFollowsWholeNamesOnly()
    {
        Project project{.constants = {{"N", 1}, {"NN", 2}},
                        .compile = {.defines = {"N={N}"}},
                        .launches = {{.kernel = "N<{N}>", .grid = {"cdiv(N,NN)+p.N"}}}};
        renameEverywhere(project, "N", "M");
        QCOMPARE(project.compile.defines[0], "N={M}");
        QCOMPARE(project.launches[0].kernel, "N<{M}>");
        QCOMPARE(project.launches[0].grid[0], "cdiv(M,NN)+p.N");
        QCOMPARE(splitList("1<<4, cdiv(N, 2) × pair<int, 2>,"),
                 (std::vector<std::string>{"1<<4", "cdiv(N, 2)", "pair<int, 2>"}));
    }

    void savingKeepsWhatWasWrittenByHand()
    {
        m_scratch->write("k.cu", "\xEF\xBB\xBF// one\r\n");
        Desk desk;
        must(desk.store.open(m_project));
        KP_VERIFY_CONTAINS(desk.said(), "colour");
        desk.type("// two\n");
        must(desk.store.save());
        QCOMPARE(must(readFile(m_source)), "\xEF\xBB\xBF// one\r\n// two\r\n");
        QCOMPARE(must(readFile(m_project)), projectText);

        desk.setN(9);
        must(desk.store.save());
        for (const char *kept : {"N = 9", "colour = \"green\"", "units = \"metres\"", "written by hand"})
            KP_VERIFY_CONTAINS(must(readFile(m_project)), kept);
        QVERIFY(!desk.document.isModified());
    }

    void bareSourceIsSavedInPlaceUntilItHasTables()
    {
        Desk desk;
        const fs::path bare = m_scratch->write("bare.cu", kernelText);
        must(desk.store.open(bare));
        desk.type("// more");
        must(desk.store.save());
        QVERIFY(must(readFile(bare)).ends_with("// more"));
        desk.document.edit("N", [](Project &project) { project.constants.push_back({"N", 3}); });
        QVERIFY(desk.store.needsName());
        QVERIFY(desk.store.suggestedFile() == m_scratch->path("bare.kpad"));
        must(desk.store.saveAs(m_scratch->path("bare.kpad")));
        must(desk.store.open(bare));
        QCOMPARE(desk.n(), 3);
    }

    void exampleIsSavedAsACopy()
    {
        Desk desk;
        const Project bundled = must(loadProject(exampleFile("vector-add"))).project;
        must(desk.store.open(exampleFile("vector-add")));
        desk.setN(7);
        desk.type("// mine");
        QVERIFY(desk.store.needsName() && !desk.store.save() && !desk.store.saveAs(exampleFile("vector-add")));
        must(desk.store.saveAs(m_scratch->path("k.kpad")));
        QCOMPARE(must(readFile(m_source)), kernelText);

        desk.document.history().setIndex(1);
        must(desk.store.save());
        QCOMPARE(must(loadProject(m_project)).project.code, bundled.code);
        QVERIFY(must(loadProject(exampleFile("vector-add"))).project == bundled);
    }

    void badProjectLeavesTheDocumentAlone()
    {
        Desk desk;
        must(desk.store.open(m_project));
        desk.setN(5);
        KP_VERIFY_CONTAINS(test::messageOf(desk.store.open(m_scratch->write("bad.kpad", "format = \n"))), "bad.kpad");
        QVERIFY(desk.n() == 5 && desk.store.file() == m_project);
    }

    void fullDiskLosesNothing()
    {
        Desk desk;
        must(desk.store.open(m_project));
        desk.type("// more");
        Result<> saved;
        {
            const NoRoom noRoom;
            saved = desk.store.save();
            std::ignore = QTest::qWaitFor([&] { return desk.said().contains("would not survive"); });
        }
        KP_VERIFY_CONTAINS(test::messageOf(saved), "k.cu");
        KP_VERIFY_CONTAINS(desk.said(), "would not survive");
        QCOMPARE(must(readFile(m_source)), kernelText);
        QCOMPARE(QDir(m_scratch->path()).entryList(QDir::Files | QDir::Hidden).size(), 2);
        QVERIFY(desk.document.isModified());
        must(desk.store.save());
    }

    void readOnlyFolderLosesNothing()
    {
        Desk desk;
        const test::Scratch elsewhere;
        must(desk.store.open(m_project));
        desk.type("// more");
        fs::permissions(m_scratch->path(), fs::perms{0555});
        // Nothing is read-only for root, so root saves as nobody. For anyone else the call does nothing.
        const int self = setfsuid(65534);
        const Result<> saved = desk.store.save();
        setfsuid(self);
        fs::permissions(m_scratch->path(), fs::perms::owner_all);
        KP_VERIFY_CONTAINS(test::messageOf(saved), "Permission denied");
        must(desk.store.saveAs(elsewhere.path("copy.kpad")));
        QVERIFY(must(readFile(elsewhere.path("copy.cu"))).ends_with("// more"));
    }

    void anotherEditorsSaveIsFollowed()
    {
        Desk desk;
        must(desk.store.open(m_project));
        for (const char *text : {"// first\n", "// second\n"}) {
            m_scratch->write("k.cu", text);
            QTRY_COMPARE(desk.code(), text);
        }
        QVERIFY(!desk.document.isModified());
        desk.document.history().undo();
        QCOMPARE(desk.code(), "// first\n");
    }

    void conflictIsNeverOverwrittenUnasked()
    {
        Desk desk;
        must(desk.store.open(m_project));
        desk.type("// mine");
        m_scratch->write("k.cu", "// theirs\n");
        QVERIFY(!desk.store.save());
        QCOMPARE(must(readFile(m_source)), "// theirs\n");
        desk.answer("Load theirs");
        QCOMPARE(desk.code(), "// theirs\n");
        desk.document.history().undo();
        QVERIFY(desk.code().ends_with("// mine"));

        m_scratch->write("k.cu", "// theirs again\n");
        QTRY_VERIFY(desk.said().contains("so did you"));
        desk.answer("Keep mine");
        must(desk.store.save());
        QVERIFY(must(readFile(m_source)).ends_with("// mine"));
    }

    void deletedFilesAreWrittenAgain()
    {
        Desk desk;
        must(desk.store.open(m_project));
        fs::remove(m_source);
        fs::remove(m_project);
        QTRY_VERIFY(desk.said().contains("deleted"));
        QVERIFY(desk.document.isModified());
        must(desk.store.save());
        QCOMPARE(must(loadProject(m_project)).project.code, kernelText);
    }

    void twoWindowsOnOneProject()
    {
        Desk first;
        Desk second;
        must(first.store.open(m_project));
        must(second.store.open(m_project));
        KP_VERIFY_CONTAINS(second.said(), "another window");
        first.setN(5);
        must(first.store.save());
        QTRY_COMPARE(second.n(), 5);

        first.setN(6);
        second.setN(7);
        must(first.store.save());
        KP_VERIFY_CONTAINS(test::messageOf(second.store.save()), "another program changed");
        QCOMPARE(second.n(), 7);
        KP_VERIFY_CONTAINS(must(readFile(m_project)), "N = 6");
    }

    void unsavedWorkComesBackAfterAKill()
    {
        m_scratch->write("k.h", "// header\n");
        QProcess victim;
        victim.start(QCoreApplication::applicationFilePath(), {"--edit", m_project.c_str()});
        const QDir copies(stateFolder("recovery"));
        QTRY_VERIFY_WITH_TIMEOUT(!copies.entryList({"*.json"}).isEmpty(), test::patience);
        QVERIFY(!Desk().recovery.restore());
        victim.kill();
        QVERIFY(victim.waitForFinished());
        {
            Desk desk;
            QVERIFY(!desk.recovery.restore(m_scratch->path("other.kpad")));
            QVERIFY(desk.recovery.restore());
            QVERIFY(desk.n() == 77 && desk.code().ends_with("// unsaved") && desk.store.file() == m_project);
            QCOMPARE(desk.document.project().launches.at(0).grid, std::vector<SizeText>{"cdiv("});
            must(desk.store.save());
        }
        QCOMPARE(must(readFile(m_scratch->path("k.h"))), "// header\n// too");
        QVERIFY(copies.entryList({"*.json"}).isEmpty());
    }

    void untitledWorkComesBackUnlessDiscarded()
    {
        {
            Desk desk;
            desk.store.createNew();
            desk.type("// ''' \"\"\" \\");
        }
        {
            Desk desk;
            QVERIFY(desk.recovery.restore());
            QVERIFY(desk.code().ends_with("// ''' \"\"\" \\") && desk.store.needsName());
            desk.recovery.discard();
        }
        QVERIFY(!Desk().recovery.restore());
    }
};

int main(int argc, char **argv)
{
    const QApplication application(argc, argv);
    if (argc == 3 && argv[1] == std::string_view("--edit")) {
        Desk desk;
        must(desk.store.open(argv[2]));
        desk.setN(77);
        desk.document.edit("half typed", [](Project &project) {
            project.launches.push_back({.kernel = "k", .grid = {"cdiv("}, .arguments = {Value()}});
        });
        desk.type("// unsaved");
        desk.type("// too", must(desk.document.openFile("k.h")));
        QTimer::singleShot(test::patience, &application, &QApplication::quit);
        return QApplication::exec();
    }
    DocumentTest tests;
    return QTest::qExec(&tests, argc, argv);
}

#include "tst_document.moc"
