#include "ui/lessons/LessonChecker.h"

#include "engine/project/Constants.h"
#include "engine/project/ProjectFile.h"
#include "ui/common/Strings.h"

#include <algorithm>
#include <utility>

namespace kernelpad::ui {
namespace {

bool setsTheSameTask(const Project &a, const Project &b, const Lesson &lesson)
{
    const auto haveSameShape = [](const LaunchSpec &first, const LaunchSpec &second) {
        return std::tie(first.grid, first.block, first.repeat) == std::tie(second.grid, second.block, second.repeat);
    };
    return a.checks == b.checks && (!lesson.tests.empty() || lesson.ownLaunch || a.constants == b.constants)
        && (lesson.ownLaunch || std::ranges::equal(a.launches, b.launches, haveSameShape));
}

} // namespace

LessonChecker::LessonChecker(Document &document, ProjectStore &store, const Builder &builder,
                             const LatestRun &latestRun, Scheduler &scheduler, QObject *parent)
    : QObject(parent)
    , m_document(document)
    , m_store(store)
    , m_builder(builder)
    , m_latestRun(latestRun)
    , m_scheduler(scheduler)
{
    scheduler.offerToStop(m_job);
    connect(&document, &Document::wasReset, this, [this] {
        m_followsAuthor = false;
        m_pictureShown = false;
        takeLesson();
    });
    connect(&document, &Document::tablesChanged, this, [this] {
        if (m_followsAuthor || m_document.project().lesson != m_table)
            takeLesson();
    });
    connect(&scheduler, &Scheduler::runEnded, this, [this] {
        if (m_lesson)
            noteTry(title(), m_document.project().code, m_opened.code,
                    m_builder.program() && m_builder.program()->compiled);
        QMetaObject::invokeMethod(this, &LessonChecker::judge, Qt::QueuedConnection);
    });
    // Queued, so that LatestRun has the run that has just ended.
    connect(&scheduler, &Scheduler::stateChanged, this, &LessonChecker::judge, Qt::QueuedConnection);
}

QString LessonChecker::title() const
{
    const std::string &title = m_document.project().title;
    return title.empty() ? m_store.title() : toQt(title);
}

void LessonChecker::followAuthor()
{
    m_followsAuthor = true;
    takeLesson();
}

void LessonChecker::takeLesson()
{
    const Project &project = m_document.project();
    m_table = project.lesson;
    m_job.cancel();
    m_testedRun.reset();
    m_mark.reset();
    m_lesson.reset();
    m_opened = {};
    m_verdict = {};
    if (isLesson(project)) {
        m_opened = m_followsAuthor ? project : bundledOriginalOf(project).value_or(project);
        m_lesson = readLesson(m_opened);
        const auto tests = m_lesson->and_then([this](const Lesson &lesson) { return planTests(m_opened, lesson); });
        m_tests = tests.value_or(std::vector<PlannedTest>());
        if (!tests)
            m_verdict = {toQt(tests.error().message), Tone::Error};
    }
    QMetaObject::invokeMethod(this, &LessonChecker::lessonChanged,
                              Qt::QueuedConnection); // once the store knows the title
    QMetaObject::invokeMethod(this, &LessonChecker::judge, Qt::QueuedConnection);
}

void LessonChecker::judge()
{
    if (!m_lesson || m_tests.empty())
        return;
    if (const std::optional<GoalVerdict> waiting = obstacle()) {
        m_job.cancel();
        m_testedRun.reset();
        m_mark.reset();
        m_verdict = *waiting;
    } else {
        if (m_testedRun.lock() != m_latestRun.result())
            startTests();
        m_verdict =
            m_mark ? verdictOn(*m_mark) : GoalVerdict{m_job.isBusy() ? tr("Checking…") : tr("The tests were stopped.")};
    }
    if (m_verdict.isMet() && !m_followsAuthor)
        markLessonDone(title());
    emit verdictChanged();
    if (m_latestRun.result() && !m_followsAuthor && !std::exchange(m_pictureShown, true))
        emit pictureWanted((*m_lesson)->picture);
}

std::optional<GoalVerdict> LessonChecker::obstacle() const
{
    if (m_scheduler.isRunning())
        return GoalVerdict{tr("Checking…")};
    if (m_builder.program() && !m_builder.program()->compiled)
        return GoalVerdict{tr("Not yet: the source does not compile. See Problems."), Tone::Warning};
    if (!m_latestRun.result() || m_latestRun.isStale())
        return GoalVerdict{tr("Run with Ctrl+Enter to have your code checked.")};
    // Host code runs only once the user has asked for it.
    const bool lacksProgramRun = m_tests.front().project.program && !m_latestRun.programRun();
    const std::optional<Error> &error = m_latestRun.result()->error;
    if (m_latestRun.inputs().stopAfter || lacksProgramRun || (error && error->kind == ErrorKind::Cancelled))
        return GoalVerdict{tr("Only a run to the end is checked.")};
    return std::nullopt;
}

void LessonChecker::startTests()
{
    m_testedRun = m_latestRun.result();
    m_mark.reset();
    std::vector<PlannedTest> tests = m_tests;
    for (PlannedTest &test : tests)
        if (test.project.program)
            test.project.program->unconfined = m_latestRun.programRun()->project.program->unconfined;
    m_job.start([worker = m_worker, tests, attempt = attemptIn(m_document.project())](
                    const Job &job) { return markAttempt(tests, attempt, *worker, {.analyse = true}, job); },
                [this](Mark mark) { m_mark = std::move(mark); });
}

GoalVerdict LessonChecker::verdictOn(const Mark &mark) const
{
    if (mark.firstFailure() && mark.firstFailure()->needsReview)
        return {tr("The results are right, but the search for bugs ran out of time."), Tone::Warning};
    if (!mark.firstFailure())
        return {tr("✓ Goal met."), Tone::Success};
    const auto passed = std::ranges::count_if(mark.tests, &TestResult::passed);
    QString text = isLessonDone(title()) ? tr("You met this goal earlier. Now: ")
        : passed > 0                     ? tr("Not yet: %1 of %2 tests passed. ").arg(passed).arg(mark.tests.size())
                                         : tr("Not yet. ");
    text += toQt(mark.reasons().front());
    if (!setsTheSameTask(m_opened, movedTo(m_document.project(), m_opened.folder), **m_lesson))
        text += tr(" The tests use the lesson's own launches, constants and checks: change only the code.");
    return {text, Tone::Warning};
}

Result<std::string> LessonChecker::solution() const
{
    return KP_TRY(solutionOf(m_opened, KP_TRY(m_lesson.value_or(Lesson())))).code;
}

bool LessonChecker::offersSolution(bool hasReadAllHints) const
{
    return m_followsAuthor || isLessonDone(title()) || hasTriedHonestly(title(), hasReadAllHints);
}

bool LessonChecker::canStartOver() const
{
    return m_lesson && !m_followsAuthor && m_document.project().code != m_opened.code;
}

void LessonChecker::startOver()
{
    m_document.mainSource().replaceText(m_opened.code);
}

const PlannedTest *LessonChecker::unseenFailure() const
{
    const TestResult *failure = m_mark ? m_mark->firstFailure() : nullptr;
    if (!failure || m_followsAuthor)
        return nullptr;
    const PlannedTest &test = m_tests.at(failure - m_mark->tests.data());
    const Project &shown = m_document.project();
    const bool hasSameInput = !test.spec.arguments && !test.spec.input;
    return test.project.constants == shown.constants && (hasSameInput || test.project.program == shown.program)
        ? nullptr
        : &test;
}

void LessonChecker::runUnseenFailure()
{
    if (const PlannedTest *test = unseenFailure()) {
        m_document.edit(tr("a test's constants"), [test](Project &project) {
            setConstants(project, test->project.constants);
            if (test->spec.arguments || test->spec.input)
                project.program = test->project.program;
        });
        m_scheduler.run();
    }
}

} // namespace kernelpad::ui
