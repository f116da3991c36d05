#pragma once

#include "ui/common/LatestJob.h"
#include "ui/threads/scene/SceneMaker.h"

#include <QTimer>

namespace kernelpad::ui {

struct Workspace;

// Keeps a Scene in step with the project and with the latest Question. Tracing is on the CPU device, in a worker of its
// own, and only while someone is looking.
class SceneFeed : public QObject {
    Q_OBJECT
public:
    explicit SceneFeed(Workspace &workspace);

    // Null until a project has been traced. It stays when the project can no longer be, and problem() says why.
    const ScenePointer &scene() const { return m_scene; }
    const QString &problem() const { return m_problem; }
    bool isBusy() const { return m_job.isBusy(); }
    // False while the scene is of other text than the editor has.
    bool matchesSource() const;
    std::uint64_t pass() const { return m_pass; }

    void setWatched(bool watched);
    void ask(const Question &question);
    void setPass(std::uint64_t pass);
    // Goes on past the few seconds that a summary is given at first.
    void traceEverything();
    void stop();

signals:
    void changed();
    void busyChanged();
    void progressed(const kernelpad::Progress &progress);

private:
    void forget();
    void followProject();
    void retrace();
    void start();
    void take(Result<ScenePointer> scene, const std::shared_ptr<SceneMaker> &maker);
    void setProblem(const QString &problem);

    Workspace &m_workspace;
    std::shared_ptr<Worker> m_worker = std::make_shared<Worker>();
    std::shared_ptr<SceneMaker> m_maker; // for the project as it is
    std::shared_ptr<SceneMaker> m_sceneMaker; // that made the scene
    Question m_question;
    Question m_started; // what the job is answering
    ScenePointer m_scene;
    QString m_problem;
    std::uint64_t m_pass = 0;
    bool m_watched = false;
    bool m_stopped = false;
    QTimer m_patience;
    LatestJob m_job;
};

} // namespace kernelpad::ui
