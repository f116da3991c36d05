#include "ui/threads/scene/SceneBuilder.h"

#include <fmt/format.h>
#include <set>

namespace kernelpad::ui {
namespace {

constexpr std::size_t maxCachedBlocks = 64;
constexpr std::uint64_t maxCachedBytes = std::uint64_t{32} << 20;

trace::ThreadSpan spanOf(Extent extent, std::uint32_t thread, std::uint32_t blockSize)
{
    const std::uint32_t firstOfWarp = thread / trace::warpSize * trace::warpSize;
    if (extent == Extent::Warp)
        return {firstOfWarp, std::min(trace::warpSize, blockSize - firstOfWarp)};
    return extent == Extent::Block ? trace::ThreadSpan{0, blockSize} : trace::ThreadSpan{thread, 1};
}

void addBlockStep(Scene &scene)
{
    const trace::BlockHistory &history = *scene.history;
    if (!scene.question.place || history.blockStepCount() == 0)
        return;
    scene.blockStep = std::min(scene.question.place->blockStep, history.blockStepCount() - 1);
    scene.isBefore = scene.question.place->isBefore;
    scene.activeLanes = history.activeLanes(*scene.blockStep);
}

void addThreads(Scene &scene)
{
    const trace::BlockTrace &block = scene.history->trace();
    if (scene.threads)
        scene.footprint = trace::footprintOf(*scene.launch, block, *scene.threads, scene.blockStep);
    if (scene.explainedThread && (!scene.element || scene.blockStep))
        scene.explained = trace::calculationsOf(*scene.launch, block, *scene.explainedThread, scene.when());
    if (scene.isBefore) // what the line showed the time before would be taken for this time's
        std::erase_if(scene.explained.calculations,
                      [&](const trace::Calculation &each) { return each.line == scene.currentLine(); });
    if (!scene.blockStep || scene.element || (scene.isBefore && scene.threads))
        return;
    // In time, the whole block lights up. Where that is too many lines, the selected threads keep theirs.
    const std::vector<trace::Link> own = scene.footprint ? scene.footprint->links : std::vector<trace::Link>();
    scene.footprint = trace::footprintOf(*scene.launch, block, {0, scene.launch->blockSize()}, scene.blockStep);
    std::vector<trace::Link> links;
    std::ranges::set_union(scene.footprint->links, own, std::back_inserter(links));
    scene.footprint->links = std::move(links);
}

void addPatterns(Scene &scene)
{
    const trace::BlockTrace &block = scene.history->trace();
    scene.linesWithAccesses = trace::linesWithAccesses(*scene.launch, block, scene.warp());
    scene.patternLine = scene.blockStep ? scene.currentLine() : scene.launch->lineAt(scene.question.line);
    if (!scene.blockStep && !std::ranges::contains(scene.linesWithAccesses, scene.patternLine))
        scene.patternLine = trace::mostWastefulLine(*scene.launch, block, scene.warp()).value_or(trace::Line{});
    scene.patterns = trace::patternsOf(*scene.launch, block, scene.warp(), scene.patternLine, scene.blockStep);
}

std::optional<std::uint32_t> colouringVariable(const Scene &scene)
{
    for (std::uint32_t variable = 0; variable < scene.launch->variables.size(); ++variable) {
        if (labelOfVariable(*scene.launch, variable) == scene.question.options.variable)
            return variable;
    }
    return std::nullopt;
}

void addTime(Scene &scene)
{
    addBlockStep(scene);
    addThreads(scene);
    if (scene.question.options.showsAddresses)
        addPatterns(scene);
    if (scene.variable && scene.blockStep)
        scene.valuesNow = scene.history->valuesOf(*colouringVariable(scene), scene.when());
}

// The thread's arithmetic as it was when it touched the element, which in a loop is not as it ended.
void explainTouch(Scene &scene, std::uint32_t thread)
{
    trace::When when;
    trace::forEachTouch(
        *scene.launch, scene.history->trace(),
        [&](const trace::Step &step) { return trace::ThreadSpan{thread, 1}.lanesIn(step.warp); },
        [&](const trace::Touch &touch) {
            if (touch.array == scene.element->array && touch.index == scene.element->index
                && (!when || touch.access.kind != trace::AccessKind::Read))
                when = touch.step.blockStep;
        });
    scene.explainedThread = thread;
    scene.explained = trace::calculationsOf(*scene.launch, scene.history->trace(), thread, when);
}

} // namespace

std::uint32_t Scene::mostReads() const
{
    std::uint32_t most = 0;
    for (std::uint32_t array = 0; array < launch->arrays.size(); ++array)
        most = std::max(most, usageOf(array).mostReads);
    return most;
}

std::string labelOfVariable(const trace::LaunchTrace &launch, std::size_t variable)
{
    const trace::Variable &described = launch.variables[variable];
    const auto isEarlierNamesake = [&](const trace::Variable &other) {
        return other.name == described.name
            && std::pair(!other.function.empty(), other.declaration)
            < std::pair(!described.function.empty(), described.declaration);
    };
    return std::ranges::any_of(launch.variables, isEarlierNamesake)
        ? fmt::format("{} (line {})", described.name, described.declaration.number)
        : described.name;
}

ScenePointer sceneAt(const Scene &scene, std::uint32_t blockStep)
{
    Scene moved = scene;
    moved.question.place = trace::Position{blockStep};
    moved.race.reset();
    addTime(moved);
    return std::make_shared<const Scene>(std::move(moved));
}

SceneBuilder::SceneBuilder(std::shared_ptr<Worker> worker, TracedLaunch traced, std::shared_ptr<RemoteLaunches> remote)
    : m_worker(std::move(worker))
    , m_traced(std::move(traced))
    , m_asked(m_traced)
    , m_remote(std::move(remote))
{
}

std::uint64_t SceneBuilder::selectedBlock(const SceneQuery &question) const
{
    const auto *target = std::get_if<ThreadTarget>(&question.target);
    const std::optional<std::uint64_t> thread = target ? m_launch->numberOf(target->thread) : std::nullopt;
    return thread.value_or(m_launch->numberOf({question.block}).value_or(0)) / m_launch->blockSize();
}

Result<ScenePointer> SceneBuilder::make(const SceneQuery &asked, const Job &job)
{
    if (!m_launch && m_remote)
        m_asked.project = KP_TRY(m_remote->withLaunch(m_traced.project, m_traced.point.launch, job));
    if (!m_launch)
        m_launch = KP_TRY(m_worker->call(LaunchTraceRequest{m_asked}, job));
    Scene scene{.question = asked, .move = asked.move, .launch = m_launch};
    scene.question.move = {};
    KP_TRY(std::visit([&](const auto &move) { return apply(move, scene, job); }, asked.move));
    const SceneQuery &question = scene.question;
    const std::uint32_t blockSize = m_launch->blockSize();
    const std::uint64_t block = selectedBlock(question);
    if (const auto *target = std::get_if<ThreadTarget>(&question.target)) {
        if (const std::optional<std::uint64_t> thread = m_launch->numberOf(target->thread)) {
            scene.explainedThread = static_cast<std::uint32_t>(*thread % blockSize);
            scene.threads = spanOf(target->extent, *scene.explainedThread, blockSize);
        }
    } else if (const auto *element = std::get_if<ElementId>(&question.target)) {
        if (const std::optional<std::uint32_t> array = m_launch->findArray(element->array))
            scene.element = {*array, element->index};
    }

    if (scene.element)
        KP_TRY(addElement(scene, block, job));
    if (!scene.history)
        scene.history = KP_TRY(historyOf(block, job));
    if (question.options.colourBy == trace::ColourBy::Variable)
        KP_TRY(addVariable(scene, job));
    addTime(scene);
    KP_TRY(addRace(scene, job));
    return std::make_shared<const Scene>(std::move(scene));
}

// Only the two accesses are lit.
Result<> SceneBuilder::addRace(Scene &scene, const Job &job)
{
    const std::optional<RacingPair> &race = scene.question.race;
    if (!race || race->launch != m_launch || scene.blockStep != race->own.blockStep || !scene.threads)
        return {};
    scene.race = race;
    scene.otherHistory = KP_TRY(historyOf(race->otherThread / m_launch->blockSize(), job));
    const auto kindOf = [](trace::FoundStep step) {
        return step.writes ? trace::AccessKind::Write : trace::AccessKind::Read;
    };
    if (const std::optional<std::uint32_t> array = m_launch->findArray(race->element.array))
        scene.footprint = trace::footprintOf(*m_launch, *array, race->element.index,
                                             {{scene.firstThread() + *scene.explainedThread, race->otherThread},
                                              {kindOf(race->own), kindOf(race->other)}});
    return {};
}

Result<> SceneBuilder::addElement(Scene &scene, std::uint64_t block, const Job &job)
{
    const auto [array, index] = *scene.element;
    const bool isPerBlock = m_launch->isPerBlock(array);
    const trace::ElementTrace element = KP_TRY(m_worker->call(
        ElementTraceRequest{m_asked, array, index, isPerBlock ? std::optional(block) : std::nullopt, replaySeconds},
        job));
    scene.footprint = trace::footprintOf(*m_launch, array, index, element);
    const std::set<trace::Line> lines(element.lines.begin(), element.lines.end());
    scene.elementLines.assign(lines.begin(), lines.end());

    const trace::AccessedIndices &threads = scene.footprint->threads;
    if (threads.read.empty() && threads.written.empty())
        return {};
    const std::uint64_t thread = threads.written.empty() ? threads.read.front() : threads.written.front();
    if ((scene.question.place || m_launch->isShared(array)) && thread / m_launch->blockSize() != block)
        return {};
    scene.history = KP_TRY(historyOf(thread / m_launch->blockSize(), job));
    explainTouch(scene, static_cast<std::uint32_t>(thread % m_launch->blockSize()));
    return {};
}

Result<> SceneBuilder::addVariable(Scene &scene, const Job &job)
{
    const std::optional<std::uint32_t> variable = colouringVariable(scene);
    if (!variable)
        return {};
    if (const std::pair key(*variable, scene.question.options.firstValue); !m_variable || key != m_variableKey) {
        m_variable = std::make_shared<const trace::VariableMap>(
            KP_TRY(m_worker->call(VariableMapRequest{m_asked, key.first, key.second}, job)));
        m_variableKey = key;
    }
    scene.variable = m_variable;
    return {};
}

Result<std::shared_ptr<const trace::BlockHistory>> SceneBuilder::historyOf(std::uint64_t block, const Job &job)
{
    const auto known =
        std::ranges::find(m_histories, block, [](const auto &history) { return history->trace().block; });
    if (known != m_histories.end()) {
        std::rotate(m_histories.begin(), known, known + 1);
        return m_histories.front();
    }
    std::uint64_t bytes = 0;
    std::size_t kept = 0;
    while (kept < std::min(m_histories.size(), maxCachedBlocks)
           && (bytes += m_histories[kept]->trace().bytes()) <= maxCachedBytes)
        ++kept;
    m_histories.resize(kept);
    trace::BlockTrace recorded = KP_TRY(m_worker->call(BlockTraceRequest{m_asked, block, replaySeconds}, job));
    return m_histories.emplace_front(std::make_shared<const trace::BlockHistory>(m_launch, std::move(recorded)));
}

} // namespace kernelpad::ui
