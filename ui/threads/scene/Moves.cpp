// The part of SceneBuilder that moves the stepper to a line, a breakpoint or a finding.

#include "engine/trace/explain/Wording.h"
#include "ui/common/Strings.h"
#include "ui/threads/scene/SceneBuilder.h"

namespace kernelpad::ui {
namespace {

void selectThread(SceneQuery &question, const ThreadId &thread, Extent extent)
{
    question.target = ThreadTarget{thread, extent};
    question.isPinned = true;
    question.block = thread.block;
    question.race.reset();
}

// The selected thread stays selected if it is among those that stop.
void standAtHit(Scene &scene, std::uint64_t block, const BreakpointHit &hit, const Breakpoint &breakpoint)
{
    const trace::LaunchTrace &launch = *scene.launch;
    const auto idOf = [&](std::uint32_t thread) { return launch.idOf(block * launch.blockSize() + thread); };
    const auto *selected = std::get_if<ThreadTarget>(&scene.question.target);
    if (!selected || !std::ranges::contains(hit.threads, selected->thread, idOf))
        selectThread(scene.question, idOf(hit.threads.front()), scene.question.options.extent);
    scene.question.place = hit.position;
    if (!hit.problem.empty())
        scene.remark = QObject::tr("Stopped because the condition “%1” cannot be evaluated: %2.")
                           .arg(toQt(breakpoint.condition), toQt(hit.problem));
}

} // namespace

Result<> SceneBuilder::apply(const RunToLine &move, Scene &scene, const Job &job)
{
    const auto history = KP_TRY(historyOf(selectedBlock(scene.question), job));
    trace::When reached = scene.question.place.transform(&trace::Position::lastRun);
    for (std::uint32_t time = 0; time < std::min(move.times, history->blockStepCount()); ++time) {
        reached = history->nextBlockStepOn(m_launch->lineAt(move.line), reached);
        if (!reached) {
            scene.remark = QObject::tr("This block never runs line %1.").arg(move.line.line);
            return {};
        }
        scene.question.place = trace::Position{*reached};
    }
    return {};
}

// Nothing for all of them. Only the blocks that touch it can stop at an element of a buffer.
Result<std::optional<std::set<std::uint64_t>>> SceneBuilder::blocksThatCanStop(const BreakpointSearch &search,
                                                                               const Job &job)
{
    std::set<std::uint64_t> blocks;
    for (const BreakpointSearch::Resolved &at : search.resolved()) {
        if (!at.array || m_launch->isPerBlock(*at.array))
            return std::nullopt;
        const trace::ElementTrace element =
            KP_TRY(m_worker->call(ElementTraceRequest{m_asked, *at.array, at.index, {}, replaySeconds}, job));
        if (element.isPartial)
            return std::nullopt;
        for (const std::uint64_t thread : element.threads)
            blocks.insert(thread / m_launch->blockSize());
    }
    return blocks;
}

// From a step, as far as the launch's first or last block. From the end of the run, round all blocks.
Result<> SceneBuilder::apply(const RunToBreakpoint &move, Scene &scene, const Job &job)
{
    const BreakpointSearch search = KP_TRY(BreakpointSearch::create(*m_launch, move.breakpoints));
    const auto candidates = KP_TRY(blocksThatCanStop(search, job));
    const bool forward = move.direction == trace::Direction::Forward;
    const trace::Place from = scene.question.place;
    const std::uint64_t blocks = m_launch->shape.grid.volume();
    const std::uint64_t first = selectedBlock(scene.question);
    const std::uint64_t count = search.resolved().empty() ? 0 : !from ? blocks : forward ? blocks - first : first + 1;
    bool isPartial = false;
    for (std::uint64_t tried = 0; tried < count; ++tried) {
        KP_TRY(job.checkStop());
        const std::uint64_t block = (forward ? first + tried : first + blocks - tried) % blocks;
        if (candidates && !candidates->contains(block))
            continue;
        job.report({"Looking for a breakpoint", static_cast<double>(tried) / static_cast<double>(count)});
        const auto history = KP_TRY(historyOf(block, {job.stop}));
        if (const auto hit = KP_TRY(search.find(*history, tried == 0 ? from : std::nullopt, move.direction, job))) {
            standAtHit(scene, block, *hit, move.breakpoints[hit->breakpoint]);
            return {};
        }
        isPartial = isPartial || history->trace().isPartial;
    }
    scene.remark = move.breakpoints.empty() ? QObject::tr("There is no breakpoint. Click a line's number to set one.")
        : search.resolved().empty()         ? QObject::tr("No breakpoint is on a line or an array of this launch.")
        : !from                             ? QObject::tr("No thread stops at a breakpoint.")
        : forward                           ? QObject::tr("No thread stops at a breakpoint after this.")
                                            : QObject::tr("No thread stops at a breakpoint before this.");
    if (isPartial)
        scene.remark += QObject::tr(" Some blocks are too long to replay to their end.");
    return {};
}

Result<> SceneBuilder::apply(const trace::FindingPlace &finding, Scene &scene, const Job &job)
{
    const std::optional<std::uint64_t> thread = m_launch->numberOf(finding.side.thread);
    const std::optional<std::uint64_t> other = finding.other ? m_launch->numberOf(finding.other->thread) : std::nullopt;
    if (!thread) {
        scene.remark = QObject::tr("This launch has no %1.").arg(toQt(describe(finding.side.thread)));
        return {};
    }
    const auto ofOther = other ? KP_TRY(historyOf(*other / m_launch->blockSize(), job)) : nullptr;
    const auto history = KP_TRY(historyOf(*thread / m_launch->blockSize(), job));
    const trace::FindingSteps steps = trace::findSteps(finding, *history, ofOther.get());
    const QString who = toQt(trace::describeThread(*m_launch, *thread));
    selectThread(scene.question, finding.side.thread, Extent::Thread);
    scene.question.place =
        steps.own.transform([](trace::FoundStep step) { return trace::Position{step.blockStep, true}; });
    const QString why = history->trace().isPartial ? QObject::tr("The block is too long to replay to its end.")
                                                   : QObject::tr("The project may have changed since it ran.");
    if (!steps.own)
        scene.remark =
            QObject::tr("Here %1 does not reach line %2. %3").arg(who).arg(finding.side.location.line).arg(why);
    else if (finding.element && m_launch->findArray(finding.element->array) && !steps.own->touches
             && (finding.kind == FindingKind::OutOfBounds || finding.kind == FindingKind::Race))
        scene.remark =
            QObject::tr("Here %1 does not make that access, so this is the line's first run. %2").arg(who, why);
    else if (steps.other && steps.other->touches && finding.element)
        scene.question.race = {m_launch,     *finding.element, *steps.own,
                               *steps.other, *other,           m_launch->lineAt(finding.other->location)};
    return {};
}

} // namespace kernelpad::ui
