#pragma once

#include "ui/session/Builder.h"
#include "ui/session/LatestRun.h"

#include <QStringDecoder>

namespace kernelpad::ui {

// Runs a whole program on the chosen device, when the Scheduler says so. It passes on what the program does while it
// runs, and then publishes the result.
class ProgramRunner : public QObject {
    Q_OBJECT
public:
    ProgramRunner(const DeviceManager &devices, const Builder &builder, LatestRun &latestRun);

    // Of the run in progress, or else of the last. Standard output and standard error are in the order they came.
    const QString &transcript() const { return m_transcript; }
    const program::Timeline &timeline() const { return m_soFar.timeline; }
    bool isOnGpu() const { return m_soFar.run.device.kind == DeviceKind::Gpu; }
    const std::vector<Finding> &findings() const { return m_soFar.run.findings; }
    const std::string &code() const { return m_project.code; }

    // A run that the user asks for takes typed input, if its source reads any and the project gives none. Live's runs
    // get what was typed last.
    bool takesInput() const { return m_inputWorker != nullptr; }
    void typeLine(const QString &line);
    void endInput();

    // With `analyse`, on the CPU device and with no budget for the search.
    void start(bool requested, bool analyse);
    // Publishes what the program has done so far.
    void stop();
    void cancel();
    void reset();
    const LatestJob &job() const { return m_job; }

signals:
    void cleared(); // transcript() and timeline() start afresh
    void printed(const QString &text);
    void timelineChanged();
    void found(); // findings() has grown, and the run goes on
    void takesInputChanged();
    void requestedRunEnded();

private:
    struct Mailbox;

    void collectEvents();
    void setInputWorker(std::shared_ptr<Worker> worker);
    void publish(program::ProgramResult result);

    const DeviceManager &m_devices;
    const Builder &m_builder;
    LatestRun &m_latestRun;
    RunInputs m_inputs;
    Project m_project;
    DeviceChoice m_device;
    std::shared_ptr<Worker> m_remoteWorker; // null for a run on this computer
    program::ProgramResult m_soFar;
    QString m_transcript;
    std::shared_ptr<Worker> m_inputWorker;
    bool m_awaitsStart = false; // to take input then
    std::string m_typed;
    QStringDecoder m_decoder{QStringDecoder::Utf8}; // an event may end inside a character
    std::shared_ptr<Mailbox> m_mailbox;
    QTimer m_collector;
    LatestJob m_job;
};

} // namespace kernelpad::ui
