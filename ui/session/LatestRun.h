#pragma once

#include "engine/program/ProgramResult.h"
#include "ui/session/Rules.h"

#include <QObject>

namespace kernelpad {
class RemoteLaunches;
}

namespace kernelpad::ui {

struct ProgramRun {
    program::ProgramResult result;
    // With this project on this device, a worker makes the same run again, to reach one of its launches.
    Project project;
    DeviceChoice device;
    std::shared_ptr<RemoteLaunches> remote; // null for a run on this computer
};

// The launch of a whole program that is being looked at.
struct ChosenLaunch {
    std::uint32_t number = 0;
    std::shared_ptr<const RunResult> result; // that launch alone, with its arrays
};

// The result that the panels show, whichever runner made it, and whether it is stale.
class LatestRun : public QObject {
    Q_OBJECT
public:
    // Null before the first run of a project. A stopped run leaves the one before.
    const std::shared_ptr<const RunResult> &result() const { return m_result; }
    const RunInputs &inputs() const { return m_inputs; } // as they were for that run
    // Null unless the result is a whole program's.
    const std::shared_ptr<const ProgramRun> &programRun() const { return m_programRun; }
    const ChosenLaunch &chosenLaunch() const { return m_chosenLaunch; }
    // The launch that the program is being run up to. Until then chosenLaunch() is the one before.
    std::optional<std::uint32_t> awaitedLaunch() const { return m_awaitedLaunch; }
    // The result whose buffers there are to see. May be null.
    const std::shared_ptr<const RunResult> &arrays() const { return m_programRun ? m_chosenLaunch.result : m_result; }
    bool isStale() const { return m_stale; }

    void publish(std::shared_ptr<const RunResult> result, RunInputs ran, const RunInputs &now);
    void publishProgram(std::shared_ptr<const ProgramRun> run, RunInputs ran, const RunInputs &now);
    void awaitLaunch(std::uint32_t number);
    void publishLaunch(ChosenLaunch launch);
    void clear() { publish(nullptr, {}, {}); }
    // Until the next updateStaleness(): comparing projects is too slow for every keystroke.
    void markStale() { setStale(true); }
    void updateStaleness(const RunInputs &now, bool compiling);
    // After Save As, which changes the project's paths and so its program, but not its result.
    void moveTo(const Project &project);

signals:
    void resultChanged(const std::shared_ptr<const kernelpad::RunResult> &result);
    void stalenessChanged();
    void chosenLaunchChanged(); // or awaitedLaunch()

private:
    void take(std::shared_ptr<const RunResult> result, RunInputs ran, const RunInputs &now);
    void setStale(bool stale);

    std::shared_ptr<const RunResult> m_result;
    std::shared_ptr<const ProgramRun> m_programRun;
    ChosenLaunch m_chosenLaunch;
    std::optional<std::uint32_t> m_awaitedLaunch;
    RunInputs m_inputs;
    bool m_stale = false;
};

} // namespace kernelpad::ui
