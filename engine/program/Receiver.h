#pragma once

#include "engine/program/Protocol.h"
#include "engine/program/TimelineBuilder.h"
#include "engine/runner/RunResult.h"

namespace kernelpad::program {

// Gathers a program's messages in bounded memory, whatever it sends.
class Receiver {
public:
    // Adds findings, notes, launches and the first error to `result`.
    explicit Receiver(RunResult &result, bool expectsCapture = false)
        : m_result(result)
        , m_expectsCapture(expectsCapture)
    {
    }

    // The next bytes from one process.
    Result<> receive(std::string_view bytes);

    const Timeline &timeline() const { return m_timeline.timeline(); }
    std::uint64_t entries() const { return m_entries; }
    bool wasSearchCut() const { return m_searchCut; }
    std::optional<LaunchCaptured> takeCapture() { return std::move(m_capture); }
    std::map<std::uint64_t, estimate::LaunchEstimate> takeEstimates() { return std::move(m_estimates); }
    const std::vector<std::string> &missingFiles() const { return m_missingFiles; }
    void attachCounters(); // to the launches, at the end

private:
    void take(TimelineEntry entry);
    void take(Finding finding);
    void take(Diagnostic diagnostic);
    void take(Error error);
    void take(LaunchCounted counted);
    void take(LaunchEstimated estimated);
    void take(LaunchCaptured captured);
    void take(SearchCut);
    void take(FileNotFound file);

    RunResult &m_result;
    bool m_expectsCapture;
    std::string m_received;
    TimelineBuilder m_timeline;
    std::uint64_t m_entries = 0;
    std::map<std::uint64_t, LaunchCounters> m_counters;
    std::map<std::uint64_t, estimate::LaunchEstimate> m_estimates;
    std::optional<LaunchCaptured> m_capture;
    std::vector<std::string> m_missingFiles;
    bool m_searchCut = false;
};

} // namespace kernelpad::program
