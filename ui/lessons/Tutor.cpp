#include "ui/lessons/Tutor.h"

#include "engine/project/ProjectFile.h"
#include "ui/common/Strings.h"
#include "ui/lessons/Course.h"
#include "ui/session/Workspace.h"

#include <algorithm>
#include <utility>

namespace kernelpad::ui {
namespace {

// The buffers follow from the constants, and the arguments may follow the kernel's parameters.
bool setsTheSameTask(const Project &a, const Project &b)
{
    const auto haveSameShape = [](const LaunchSpec &first, const LaunchSpec &second) {
        return std::tie(first.grid, first.block, first.repeat) == std::tie(second.grid, second.block, second.repeat);
    };
    const auto isGuessed = [](const LaunchSpec &launch) { return !launch.guessed.empty(); };
    return a.checks == b.checks
        && (std::ranges::any_of(b.launches, isGuessed)
            || (std::ranges::all_of(a.constants,
                                    [&](const Constant &each) { return std::ranges::contains(b.constants, each); })
                && std::ranges::equal(a.launches, b.launches, haveSameShape)));
}

} // namespace

Tutor::Tutor(Workspace &workspace, QObject *parent)
    : QObject(parent)
    , m_workspace(workspace)
{
    connect(&workspace.document, &Document::wasReset, this, &Tutor::takeLesson);
    connect(&workspace.document, &Document::tablesChanged, this, [this] {
        if (m_workspace.document.project().lesson != m_opened.lesson)
            takeLesson();
    });
    // Queued, so that the Session and the Analyser agree on which run is the latest.
    connect(&workspace.session, &Session::stateChanged, this, &Tutor::judge, Qt::QueuedConnection);
    connect(&workspace.analyser, &Analyser::changed, this, &Tutor::judge, Qt::QueuedConnection);
}

QString Tutor::title() const
{
    const std::string &title = m_workspace.document.project().title;
    return title.empty() ? m_workspace.store.title() : toQt(title);
}

void Tutor::takeLesson()
{
    const Project &project = m_workspace.document.project();
    m_opened = isLesson(project) ? project : Project();
    m_lesson = isLesson(project) ? std::optional(readLesson(project)) : std::nullopt;
    m_pictureShown = false;
    m_verdict = {};
    QMetaObject::invokeMethod(this, &Tutor::lessonChanged, Qt::QueuedConnection); // once the store knows the title
    QMetaObject::invokeMethod(this, &Tutor::judge, Qt::QueuedConnection);
}

void Tutor::judge()
{
    if (!m_lesson)
        return;
    const Result<Lesson> &lesson = *m_lesson;
    m_verdict = lesson ? verdictOn(*lesson) : GoalVerdict{toQt(lesson.error().message), Tone::Error};
    if (m_verdict.isMet())
        markLessonDone(title());
    emit verdictChanged();
    if (lesson && m_workspace.session.result() && !std::exchange(m_pictureShown, true))
        emit pictureWanted(lesson->picture);
}

GoalVerdict Tutor::verdictOn(const Lesson &lesson) const
{
    const Session &session = m_workspace.session;
    const Analyser &analyser = m_workspace.analyser;
    if (session.isRunning() || analyser.state() == Analyser::State::Working)
        return {tr("Checking…")};
    if (session.program() && !session.program()->compiled)
        return {tr("Not yet: the source does not compile. See Problems."), Tone::Warning};
    if (!session.result() || session.isResultStale())
        return {tr("Run with Ctrl+Enter to have your kernel checked.")};
    if (session.runOptions().stopAfter)
        return {tr("Only a run to the end is checked.")};

    // The analysis runs no checks, so the two results together make what --analyze gives.
    RunResult run = *session.result();
    run.findings = analyser.allFindings();
    const bool analysed = analyser.state() == Analyser::State::Done;
    if (analysed) {
        run.launches = analyser.result()->launches;
        run.analysisCut = analyser.result()->analysisCut;
    } else if (!run.error && run.findings.empty() && std::ranges::all_of(run.checks, &CheckResult::passed)) {
        return {tr("The results are right. Analyse with Ctrl+F5 to have the rest checked.")};
    }
    const std::vector<std::string> shortfalls = shortfallsOf(lesson, run);
    if (shortfalls.empty() && !setsTheSameTask(m_opened, movedTo(m_workspace.document.project(), m_opened.folder)))
        return {tr("Not yet. It works, but with other launches, constants or checks than the lesson's. Put those back, "
                   "and change only the code."),
                Tone::Warning};
    if (shortfalls.empty())
        return {tr("✓ Goal met."), Tone::Success};
    const QString notYet = isLessonDone(title()) ? tr("You met this goal earlier. Now: %1") : tr("Not yet. %1");
    return {notYet.arg(toQt(shortfalls.front())), Tone::Warning};
}

} // namespace kernelpad::ui
