#include "ui/threads/scene/SceneLoader.h"

#include "ui/common/Strings.h"

namespace kernelpad::ui {
namespace {

bool hasSameText(const Project &first, const Project &second)
{
    return first.code == second.code && first.openFiles == second.openFiles;
}

} // namespace

SceneLoader::SceneLoader(Document &document, const Builder &builder, const LatestRun &latestRun, Scheduler &scheduler,
                         Selection &selection)
    : m_document(document)
    , m_builder(builder)
    , m_latestRun(latestRun)
    , m_selection(selection)
{
    connect(&document, &Document::aboutToReset, this, &SceneLoader::startAfresh);
    connect(&builder, &Builder::isProgramChanged, this, &SceneLoader::startAfresh);
    connect(&latestRun, &LatestRun::chosenLaunchChanged, this, &SceneLoader::followProject, Qt::QueuedConnection);
    connect(&document, &Document::changed, this, &SceneLoader::followProject, Qt::QueuedConnection);
    connect(&scheduler, &Scheduler::stateChanged, this, &SceneLoader::followProject, Qt::QueuedConnection);
    connect(&scheduler, &Scheduler::stopped, this, &SceneLoader::stop);
    connect(&selection, &Selection::launchChanged, this, [this] { setPass(0); });
    connect(&selection, &Selection::findingRevealed, this, [this](const Finding &finding) { setPass(finding.pass); });
    // The Project does not show that a header or a data file has changed on disk.
    connect(&builder, &Builder::programChanged, this, [this] {
        if (!m_builder.isProgram() && isSceneCurrent() && scene()->launch->files.size() > 1)
            retrace();
    });
    connect(&latestRun, &LatestRun::resultChanged, this, [this] {
        const auto readsFile = [](const BufferSpec &buffer) {
            return std::holds_alternative<DataFile>(buffer.contents);
        };
        if (!problem().isEmpty() || m_latestRun.programRun()
            || std::ranges::any_of(m_document.project().buffers, readsFile))
            retrace();
    });
}

bool SceneLoader::matchesSource() const
{
    return scene() && hasSameText(tracedLaunch().project, m_document.project());
}

void SceneLoader::setPass(std::uint64_t pass)
{
    m_pass = pass;
    followProject();
}

void SceneLoader::startAfresh()
{
    m_pass = 0;
    forget();
}

void SceneLoader::retrace()
{
    discardTrace();
    QMetaObject::invokeMethod(this, &SceneLoader::followProject, Qt::QueuedConnection);
}

void SceneLoader::followProject()
{
    if (m_builder.isProgram())
        return followProgram();
    const Project &project = m_document.project();
    // A changed table is traced at once, but text only when the typing has paused and it has compiled.
    if (!isWatched()
        || (m_builder.isCompiling() && !(matchesSource() && m_builder.program() && m_builder.program()->compiled)))
        return;
    QString why;
    if (m_builder.compileError())
        why = toQt(m_builder.compileError()->message);
    else if (!m_builder.program() || !m_builder.program()->compiled)
        why = tr("The source does not compile; see Problems.");
    else if (project.launches.empty())
        why = tr("Write a kernel and give it a launch, and its threads are drawn here.");
    if (!why.isEmpty())
        return giveUp(why);

    const RunPoint point{std::min<std::uint32_t>(m_selection.launch(), project.launches.size() - 1), m_pass};
    follow({project, point, firstSummarySeconds});
}

// Tracing a launch runs the host code up to it, so this follows the run that the user asked for, and not the editor.
void SceneLoader::followProgram()
{
    const std::shared_ptr<const ProgramRun> &run = m_latestRun.programRun();
    if (!isWatched())
        return;
    if (!run)
        return giveUp(tr("Once the program has run, the threads of the launch that you choose are drawn here."));
    if (run->result.timeline.launches == 0)
        return giveUp(tr("The program launched no kernel."));
    if (!m_latestRun.awaitedLaunch() && !m_latestRun.chosenLaunch().result)
        return giveUp(tr("Choose a launch in the Timeline to see its threads."));

    TracedLaunch traced{
        run->project, {m_latestRun.awaitedLaunch().value_or(m_latestRun.chosenLaunch().number)}, firstSummarySeconds};
    traced.project.sharedViews = m_document.project().sharedViews;
    traced.device = run->device;
    follow(std::move(traced), run->remote);
}

} // namespace kernelpad::ui
