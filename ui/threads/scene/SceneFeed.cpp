#include "ui/threads/scene/SceneFeed.h"

#include "ui/common/Strings.h"

namespace kernelpad::ui {

SceneFeed::SceneFeed()
{
    // Most answers come sooner than a worker can be stopped, so a newer question waits this long for its turn.
    constexpr std::chrono::milliseconds staleQueryGrace{120};
    m_restartDelay.setSingleShot(true);
    m_restartDelay.setInterval(staleQueryGrace);
    connect(&m_restartDelay, &QTimer::timeout, this, &SceneFeed::start);
    connect(&m_job, &LatestJob::busyChanged, this, &SceneFeed::busyChanged);
    connect(&m_job, &LatestJob::progressed, this, &SceneFeed::progressed);
}

void SceneFeed::setWatched(bool watched)
{
    m_watched = watched;
    followProject();
    if (watched && m_maker && !isBusy() && m_question != m_started)
        start();
}

void SceneFeed::forget()
{
    m_restartDelay.stop();
    m_job.cancel();
    m_maker = m_sceneBuilder = nullptr;
    m_scene = nullptr;
    m_problem.clear();
    emit changed();
}

void SceneFeed::follow(TracedLaunch traced, std::shared_ptr<RemoteLaunches> remote)
{
    if (m_maker && m_maker->traced().point == traced.point && m_maker->traced().project == traced.project
        && m_remote == remote)
        return;
    m_remote = std::move(remote);
    m_maker = std::make_shared<SceneBuilder>(m_worker, std::move(traced), m_remote);
    m_stopped = false;
    start();
}

void SceneFeed::giveUp(const QString &problem)
{
    m_maker = nullptr;
    m_job.cancel();
    setProblem(problem);
}

void SceneFeed::traceEverything()
{
    if (!m_maker)
        return;
    TracedLaunch whole = m_maker->traced();
    whole.summarySeconds.reset();
    m_maker = std::make_shared<SceneBuilder>(m_worker, std::move(whole), m_remote);
    m_stopped = false;
    start();
}

void SceneFeed::stop()
{
    if (!isBusy())
        return;
    emit stopping();
    m_restartDelay.stop();
    m_job.cancel();
    if (m_sceneBuilder && m_maker && m_sceneBuilder->traced().project == m_maker->traced().project
        && m_sceneBuilder->traced().point == m_maker->traced().point) {
        m_maker = m_sceneBuilder;
        return;
    }
    m_stopped = true;
    setProblem(tr("Tracing was stopped. Run or edit the project to start it again."));
}

void SceneFeed::ask(const SceneQuery &question)
{
    if (std::exchange(m_question, question) == question || !m_watched || m_stopped)
        return;
    if (!isBusy() && m_problem.isEmpty())
        start();
    // A summary or a variable's values are needed whatever the question, so work on them goes on.
    else if (isBusy() && m_scene && m_maker == m_sceneBuilder && m_started.options == m_scene->question.options
             && !m_restartDelay.isActive())
        m_restartDelay.start();
}

void SceneFeed::start()
{
    m_restartDelay.stop();
    if (!m_maker)
        return;
    m_started = m_question;
    m_job.start([maker = m_maker, question = m_question](const Job &job) { return maker->make(question, job); },
                [this, maker = m_maker](Result<ScenePointer> scene) { take(std::move(scene), maker); });
}

void SceneFeed::take(Result<ScenePointer> scene, const std::shared_ptr<SceneBuilder> &maker)
{
    if (!scene) {
        m_restartDelay.stop();
        return setProblem(toQt(scene.error().message));
    }
    m_scene = *std::move(scene);
    m_sceneBuilder = maker;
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
