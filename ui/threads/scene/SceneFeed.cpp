#include "ui/threads/scene/SceneFeed.h"

#include "ui/common/Strings.h"
#include "ui/session/Workspace.h"

namespace kernelpad::ui {
namespace {

constexpr double firstSummarySeconds = 4;
// Most answers come sooner than a worker can be stopped, so a newer question waits this long for its turn.
constexpr std::chrono::milliseconds patienceWithOldQuestion{120};

bool hasSameText(const Project &first, const Project &second)
{
    return first.code == second.code && first.openFiles == second.openFiles;
}

} // namespace

SceneFeed::SceneFeed(Workspace &workspace)
    : m_workspace(workspace)
{
    m_patience.setSingleShot(true);
    m_patience.setInterval(patienceWithOldQuestion);
    connect(&m_patience, &QTimer::timeout, this, &SceneFeed::start);
    connect(&m_job, &LatestJob::busyChanged, this, &SceneFeed::busyChanged);
    connect(&m_job, &LatestJob::progressed, this, &SceneFeed::progressed);
    connect(&workspace.document, &Document::aboutToReset, this, &SceneFeed::forget);
    connect(&workspace.document, &Document::changed, this, &SceneFeed::followProject, Qt::QueuedConnection);
    connect(&workspace.session, &Session::stateChanged, this, &SceneFeed::followProject, Qt::QueuedConnection);
    connect(&workspace.session, &Session::stopped, this, &SceneFeed::stop);
    connect(&workspace.selection, &Selection::launchChanged, this, [this] { setPass(0); });
    // The Project does not show that a header or a data file has changed on disk.
    connect(&workspace.session, &Session::programChanged, this, [this] {
        if (m_maker && m_maker == m_sceneMaker && m_scene->launch->files.size() > 1)
            retrace();
    });
    connect(&workspace.session, &Session::resultChanged, this, [this] {
        const auto readsFile = [](const BufferSpec &buffer) {
            return std::holds_alternative<DataFile>(buffer.contents);
        };
        if (!m_problem.isEmpty() || std::ranges::any_of(m_workspace.document.project().buffers, readsFile))
            retrace();
    });
}

bool SceneFeed::matchesSource() const
{
    return m_sceneMaker && hasSameText(m_sceneMaker->traced().project, m_workspace.document.project());
}

void SceneFeed::setWatched(bool watched)
{
    m_watched = watched;
    followProject();
    if (watched && m_maker && !isBusy() && m_question != m_started)
        start();
}

void SceneFeed::setPass(std::uint64_t pass)
{
    m_pass = pass;
    followProject();
}

void SceneFeed::forget()
{
    m_patience.stop();
    m_job.cancel();
    m_maker = m_sceneMaker = nullptr;
    m_scene = nullptr;
    m_pass = 0;
    m_problem.clear();
    emit changed();
}

void SceneFeed::retrace()
{
    m_maker = nullptr;
    QMetaObject::invokeMethod(this, &SceneFeed::followProject, Qt::QueuedConnection);
}

void SceneFeed::followProject()
{
    const Project &project = m_workspace.document.project();
    const Session &session = m_workspace.session;
    // A changed table is traced at once, but text only when the typing has paused and it has compiled.
    if (!m_watched || (session.isCompiling() && !(matchesSource() && session.program() && session.program()->compiled)))
        return;
    QString problem;
    if (session.compileError())
        problem = toQt(session.compileError()->message);
    else if (!session.program() || !session.program()->compiled)
        problem = tr("The source does not compile; see Problems.");
    else if (project.launches.empty())
        problem = tr("Write a kernel and give it a launch, and its threads are drawn here.");
    if (!problem.isEmpty()) {
        m_maker = nullptr;
        m_job.cancel();
        return setProblem(problem);
    }

    const RunPoint point{std::min<std::uint32_t>(m_workspace.selection.launch(), project.launches.size() - 1), m_pass};
    if (m_maker && m_maker->traced().point == point && m_maker->traced().project == project)
        return;
    m_maker = std::make_shared<SceneMaker>(m_worker, TracedLaunch{project, point, firstSummarySeconds});
    m_stopped = false;
    start();
}

void SceneFeed::traceEverything()
{
    if (!m_maker)
        return;
    m_maker = std::make_shared<SceneMaker>(m_worker, TracedLaunch{m_maker->traced().project, m_maker->traced().point});
    m_stopped = false;
    start();
}

void SceneFeed::stop()
{
    if (!isBusy())
        return;
    m_patience.stop();
    m_job.cancel();
    if (m_sceneMaker && m_maker && m_sceneMaker->traced().project == m_maker->traced().project
        && m_sceneMaker->traced().point == m_maker->traced().point) {
        m_maker = m_sceneMaker;
        return;
    }
    m_stopped = true;
    setProblem(tr("Tracing was stopped. Run or edit the project to start it again."));
}

void SceneFeed::ask(const Question &question)
{
    if (std::exchange(m_question, question) == question || !m_watched || m_stopped)
        return;
    if (!isBusy() && m_problem.isEmpty())
        start();
    // A summary or a variable's values are needed whatever the question, so work on them goes on.
    else if (isBusy() && m_scene && m_maker == m_sceneMaker && m_started.options == m_scene->question.options
             && !m_patience.isActive())
        m_patience.start();
}

void SceneFeed::start()
{
    m_patience.stop();
    if (!m_maker)
        return;
    m_started = m_question;
    m_job.start([maker = m_maker, question = m_question](const Job &job) { return maker->make(question, job); },
                [this, maker = m_maker](Result<ScenePointer> scene) { take(std::move(scene), maker); });
}

void SceneFeed::take(Result<ScenePointer> scene, const std::shared_ptr<SceneMaker> &maker)
{
    if (!scene) {
        m_patience.stop();
        return setProblem(toQt(scene.error().message));
    }
    m_scene = *std::move(scene);
    m_sceneMaker = maker;
    m_problem.clear();
    if (m_question != m_started)
        start();
    emit changed();
}

void SceneFeed::setProblem(const QString &problem)
{
    if (std::exchange(m_problem, problem) != problem)
        emit changed();
}

} // namespace kernelpad::ui
