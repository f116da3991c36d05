#include "ui/session/ProgramRunner.h"

#include "engine/program/Detection.h"
#include "engine/tasks/ProgramRun.h"
#include "engine/workflows/RemoteLaunches.h"

#include <atomic>
#include <ctime>
#include <mutex>
#include <utility>

namespace kernelpad::ui {

// Events gather here between two looks, so that a program that prints without pause cannot hold up the window.
struct ProgramRunner::Mailbox {
    std::mutex mutex;
    program::ProgramEvent pending;
    std::atomic<bool> hasStarted = false;

    void put(const program::ProgramEvent &event)
    {
        const std::scoped_lock lock(mutex);
        pending.output += event.output + event.errorOutput;
        pending.findings.insert(pending.findings.end(), event.findings.begin(), event.findings.end());
        if (event.timeline)
            pending.timeline = event.timeline;
    }

    program::ProgramEvent take()
    {
        const std::scoped_lock lock(mutex);
        return std::exchange(pending, {});
    }
};

ProgramRunner::ProgramRunner(const DeviceManager &devices, const Builder &builder, LatestRun &latestRun)
    : m_devices(devices)
    , m_builder(builder)
    , m_latestRun(latestRun)
{
    m_collector.setInterval(std::chrono::milliseconds(50));
    connect(&m_collector, &QTimer::timeout, this, &ProgramRunner::collectEvents);
}

void ProgramRunner::start(bool requested, bool analyse)
{
    reset();
    m_inputs = m_builder.runInputs();
    m_project = m_builder.projectForWorker();
    // A run that is stopped gives no result to take this from.
    m_project.program.value().startTime = std::time(nullptr);
    const bool lacksInput = m_project.program->input.empty() && program::readsInput(m_project);
    if (requested)
        m_typed.clear();
    else if (lacksInput)
        m_project.program->input = m_typed;
    m_soFar.rerun = *m_project.program;
    m_device = analyse ? DeviceChoice{DeviceKind::Cpu} : m_devices.choice();
    m_remoteWorker = m_inputs.remoteCommand.empty() ? nullptr : m_devices.worker();
    m_mailbox = std::make_shared<Mailbox>();
    m_collector.start();
    m_awaitsStart = requested && lacksInput;

    const ProgramRequest request{
        m_project,
        {.device = m_device, .analyse = analyse, .search = Search::AfterRun, .estimateGpu = m_devices.estimateGpu().id},
        requested && lacksInput};
    m_job.start(
        [worker = m_devices.worker(), request, mailbox = m_mailbox](const Job &job) {
            const auto report = [&](const Progress &progress) {
                if (progress.activity == "Running")
                    mailbox->hasStarted = true;
                job.report(progress);
            };
            return worker->call(request, {job.stop, report},
                                [&](const program::ProgramEvent &event) { mailbox->put(event); });
        },
        [this, requested](Result<program::ProgramResult> result) {
            collectEvents();
            if (!result)
                m_soFar.run.error = result.error();
            publish(std::move(result).value_or(m_soFar));
            if (requested)
                emit requestedRunEnded();
        });
}

void ProgramRunner::typeLine(const QString &line)
{
    if (!m_inputWorker)
        return;
    collectEvents();
    const QString text = line + '\n';
    m_soFar.rerun.input = m_typed += text.toStdString();
    m_inputWorker->sendInput(text.toStdString());
    m_transcript += text;
    emit printed(text);
}

void ProgramRunner::endInput()
{
    if (m_inputWorker)
        m_inputWorker->sendInput({});
    setInputWorker(nullptr);
}

void ProgramRunner::setInputWorker(std::shared_ptr<Worker> worker)
{
    if (std::exchange(m_inputWorker, worker) != worker)
        emit takesInputChanged();
}

void ProgramRunner::stop()
{
    if (!m_job.isBusy())
        return;
    collectEvents();
    cancel();
    m_soFar.run.error = Error{ErrorKind::Cancelled, "The program was stopped before it ended."};
    m_soFar.run.program = m_inputs.program;
    publish(m_soFar);
}

void ProgramRunner::cancel()
{
    m_collector.stop();
    m_job.cancel();
    setInputWorker(nullptr);
}

void ProgramRunner::reset()
{
    cancel();
    m_soFar = {};
    m_transcript.clear();
    m_decoder.resetState();
    emit cleared();
}

void ProgramRunner::collectEvents()
{
    program::ProgramEvent event = m_mailbox->take();
    // What is sent before the worker has the request would be lost.
    if (m_mailbox->hasStarted && std::exchange(m_awaitsStart, false))
        setInputWorker(m_devices.worker());
    std::ranges::move(event.findings, std::back_inserter(m_soFar.run.findings));
    if (!event.findings.empty())
        emit found();
    if (!event.output.empty()) {
        const QString text = m_decoder(std::string_view(event.output));
        m_transcript += text;
        emit printed(text);
    }
    if (event.timeline) {
        m_soFar.timeline = *std::move(event.timeline);
        emit timelineChanged();
    }
}

void ProgramRunner::publish(program::ProgramResult result)
{
    m_collector.stop();
    setInputWorker(nullptr);
    m_soFar.timeline = result.timeline;
    m_soFar.run.device = result.run.device;
    m_project.program = result.rerun;
    const auto remote =
        m_remoteWorker ? std::make_shared<RemoteLaunches>(m_remoteWorker, m_project, m_device) : nullptr;
    m_latestRun.publishProgram(std::make_shared<const ProgramRun>(std::move(result), m_project, m_device, remote),
                               m_inputs, m_builder.runInputs());
    emit timelineChanged();
}

} // namespace kernelpad::ui
