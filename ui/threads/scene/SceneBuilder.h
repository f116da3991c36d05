#pragma once

#include "engine/tasks/Worker.h"
#include "engine/tasks/trace/TraceRequests.h"
#include "engine/workflows/RemoteLaunches.h"
#include "ui/threads/scene/Scene.h"

#include <deque>
#include <set>

namespace kernelpad::ui {

// Builds a Scene for each SceneQuery about one launch, asking the replay worker for what it has not yet got. It waits
// for the worker, so it is used off the window's thread, by one thread at a time.
class SceneBuilder {
public:
    static constexpr double replaySeconds = 3;

    SceneBuilder(std::shared_ptr<Worker> worker, TracedLaunch traced, std::shared_ptr<RemoteLaunches> remote = nullptr);

    const TracedLaunch &traced() const { return m_traced; } // safe from any thread
    Result<ScenePointer> make(const SceneQuery &question, const Job &job);

private:
    // In Moves.cpp. Each changes the scene's question to where the move ends.
    Result<> apply(std::monostate, Scene &, const Job &) { return {}; }
    Result<> apply(const RunToLine &move, Scene &scene, const Job &job);
    Result<> apply(const RunToBreakpoint &move, Scene &scene, const Job &job);
    Result<> apply(const trace::FindingPlace &finding, Scene &scene, const Job &job);
    Result<std::optional<std::set<std::uint64_t>>> blocksThatCanStop(const BreakpointSearch &search, const Job &job);
    std::uint64_t selectedBlock(const SceneQuery &question) const;

    Result<> addRace(Scene &scene, const Job &job);
    Result<std::shared_ptr<const trace::BlockHistory>> historyOf(std::uint64_t block, const Job &job);
    Result<> addVariable(Scene &scene, const Job &job);
    Result<> addElement(Scene &scene, std::uint64_t block, const Job &job);

    std::shared_ptr<Worker> m_worker;
    const TracedLaunch m_traced;
    TracedLaunch m_asked; // the same, with the file of a launch that was on another machine
    std::shared_ptr<RemoteLaunches> m_remote;
    std::shared_ptr<const trace::LaunchTrace> m_launch;
    std::deque<std::shared_ptr<const trace::BlockHistory>> m_histories; // the latest first
    std::pair<std::uint32_t, bool> m_variableKey;
    std::shared_ptr<const trace::VariableMap> m_variable;
};

// The same selection at another step of its block. It needs no worker.
ScenePointer sceneAt(const Scene &scene, std::uint32_t blockStep);

// A label that is unique among variables of the same name: "i", or "i (line 12)".
std::string labelOfVariable(const trace::LaunchTrace &launch, std::size_t variable);

} // namespace kernelpad::ui
