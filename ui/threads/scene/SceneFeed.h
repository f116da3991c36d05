#pragma once

#include "ui/common/LatestJob.h"
#include "ui/threads/scene/SceneBuilder.h"

#include <QTimer>

namespace kernelpad::ui {

// Keeps a Scene in step with one launch and with the latest SceneQuery. Tracing is on the CPU device, in a worker of
// its own, and only while it is watched.
class SceneFeed : public QObject {
    Q_OBJECT
public:
    static constexpr double firstSummarySeconds = 4;

    SceneFeed();

    // Null until a launch has been traced. The last scene is kept when tracing fails, and problem() says why.
    const ScenePointer &scene() const { return m_scene; }
    const TracedLaunch &tracedLaunch() const { return m_sceneBuilder->traced(); } // of the scene, which must exist
    const QString &problem() const { return m_problem; }
    bool isBusy() const { return m_job.isBusy(); }

    void setWatched(bool watched);
    void follow(TracedLaunch traced, std::shared_ptr<RemoteLaunches> remote = nullptr);
    void giveUp(const QString &problem);
    void forget();
    void ask(const SceneQuery &question);
    // Traces all blocks, without the initial time limit.
    void traceEverything();
    void stop();

signals:
    void changed();
    void busyChanged();
    void progressed(const kernelpad::Progress &progress);
    void stopping();

protected:
    virtual void followProject() {}
    bool isWatched() const { return m_watched; }
    bool isSceneCurrent() const { return m_maker && m_maker == m_sceneBuilder; }
    // So that the next follow() traces even the same launch again.
    void discardTrace() { m_maker = nullptr; }

private:
    void start();
    void take(Result<ScenePointer> scene, const std::shared_ptr<SceneBuilder> &maker);
    void setProblem(const QString &problem);

    std::shared_ptr<Worker> m_worker = std::make_shared<Worker>();
    std::shared_ptr<RemoteLaunches> m_remote; // of the launch that is followed
    std::shared_ptr<SceneBuilder> m_maker; // for the launch that is followed
    std::shared_ptr<SceneBuilder> m_sceneBuilder; // that made the scene
    SceneQuery m_question;
    SceneQuery m_started; // what the job is answering
    ScenePointer m_scene;
    QString m_problem;
    bool m_watched = false;
    bool m_stopped = false;
    QTimer m_restartDelay;
    LatestJob m_job;
};

} // namespace kernelpad::ui
