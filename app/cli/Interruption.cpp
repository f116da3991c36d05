#include "app/cli/Interruption.h"

#include "engine/base/Files.h"
#include "engine/base/Interrupt.h"
#include "engine/base/Text.h"

#include <atomic>
#include <csignal>
#include <fmt/format.h>
#include <unistd.h>

namespace kernelpad::cli {
namespace {

constexpr std::chrono::seconds timeUntilNotice{5};
// timeout(1) signals both the command and its group, which is one request.
constexpr std::chrono::milliseconds timeUntilSecondInterrupt{250};

std::atomic<std::chrono::steady_clock::time_point> firstInterrupt;

void die()
{
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
}

void noteInterrupt(int)
{
    const auto now = std::chrono::steady_clock::now();
    if (!isInterrupted())
        firstInterrupt = now;
    else if (now - firstInterrupt.load() > timeUntilSecondInterrupt)
        die();
    setInterrupted(true);
}

} // namespace

void catchInterrupts()
{
    struct sigaction action{};
    // A shell starts a background job with the signal ignored.
    if (::sigaction(SIGINT, nullptr, &action) != 0 || action.sa_handler == SIG_IGN)
        return;
    action.sa_handler = noteInterrupt;
    action.sa_flags = SA_RESTART;
    ::sigaction(SIGINT, &action, nullptr);
}

Interruption::Interruption(const RunOptions &options)
{
    catchInterrupts();
    if (!options.timeLimitSeconds)
        m_watcher = std::jthread([this](const std::stop_token &over) { noticeLongRun(over); });
}

Job Interruption::watching(Job job)
{
    return {job.stop, [this, job](const Progress &progress) {
                const std::scoped_lock lock(m_mutex);
                for (const char *running : {"Running", "Counting", "Filling ", "Checking "})
                    if (progress.activity.starts_with(running))
                        m_activity = progress.activity;
                m_changed.notify_all();
                job.report(progress);
            }};
}

void Interruption::noticeLongRun(const std::stop_token &over)
{
    std::unique_lock lock(m_mutex);
    m_changed.wait(lock, over, [this] { return !m_activity.empty(); });
    if (m_changed.wait_for(lock, over, timeUntilNotice, [&] { return over.stop_requested(); }))
        return;
    writeAll(STDERR_FILENO,
             fmt::format("{}note: {} after {} s. Ctrl+C ends it and reports where the threads are; --timeout SECONDS "
                         "sets a limit.\n",
                         ::isatty(STDERR_FILENO) ? "\r\033[K" : "",
                         "still " + lowercase(m_activity.substr(0, 1)) + m_activity.substr(1),
                         timeUntilNotice.count()));
}

void Interruption::finish(RunResult &result)
{
    m_watcher = {};
    if (!isInterrupted())
        return;
    const auto blameInterrupt = [](std::string &text) {
        text = replaced(replaced(text, "The time limit", "Ctrl+C"), "the time limit", "Ctrl+C");
    };
    if (result.error)
        blameInterrupt(result.error->message);
    for (Finding &finding : result.findings) {
        if (finding.kind != FindingKind::Timeout)
            continue;
        blameInterrupt(finding.message);
        finding.advice = "If it should have ended by now, look for a loop whose condition never changes.";
    }
    result.diagnostics.push_back({Severity::Note, {}, "Interrupted by Ctrl+C; no buffer was saved."});
}

void dieIfInterrupted()
{
    if (isInterrupted())
        die();
}

} // namespace kernelpad::cli
