#include "engine/program/Receiver.h"

#include "engine/base/Fail.h"
#include "engine/program/ProgramResult.h"
#include "engine/worker/Frame.h"

#include <algorithm>

namespace kernelpad::program {
namespace {

constexpr std::size_t maxFindings = 200;
constexpr std::size_t maxNotes = 50;
constexpr std::size_t maxPlainFrameBytes = std::size_t{4} << 20;

void shorten(std::size_t most, std::initializer_list<std::string *> texts)
{
    for (std::string *text : texts)
        if (text->size() > most)
            *text = text->substr(0, most) + "...";
}

} // namespace

Result<> Receiver::receive(std::string_view bytes)
{
    const auto garbled = [] {
        return fail(ErrorKind::Worker,
                    "The program's messages to Kernelpad are garbled. It may have written past "
                    "the end of an array on the host.");
    };
    m_received += bytes;
    while (true) {
        const auto frame = wire::takeFrame(m_received);
        if (!frame || (!m_expectsCapture && m_received.size() > maxPlainFrameBytes))
            return garbled();
        if (!*frame)
            return {};
        const auto dispatch = [this](Message message) {
            std::visit([this](auto &held) { take(std::move(held)); }, message);
        };
        if (!readMessages((*frame)->payload, dispatch))
            return garbled();
    }
}

void Receiver::attachCounters()
{
    for (auto &[launch, counters] : m_counters)
        if (launch < m_result.launches.size())
            m_result.launches[launch].counters = std::move(counters);
}

void Receiver::take(TimelineEntry entry)
{
    shorten(1000, {&entry.call, &entry.detail, &entry.error, &entry.location.file});
    // Launches in a graph or from several host threads need not arrive in the order of their numbers.
    if (entry.kind == EntryKind::Launch && entry.launch < maxListedLaunches) {
        m_result.launches.resize(std::max<std::size_t>(m_result.launches.size(), entry.launch + 1));
        m_result.launches[entry.launch] = {entry.call, entry.shape, entry.error.empty(), entry.milliseconds};
    }
    m_timeline.add(std::move(entry));
    ++m_entries;
}

void Receiver::take(Finding finding)
{
    const auto known = std::ranges::find_if(m_result.findings, [&](const Finding &other) {
        return other.kind == finding.kind && other.location == finding.location
            && other.otherLocation == finding.otherLocation && other.cause.index() == finding.cause.index()
            && other.stack == finding.stack;
    });
    shorten(4000, {&finding.message, &finding.advice});
    if (known != m_result.findings.end())
        known->count += finding.count;
    else if (m_result.findings.size() < maxFindings)
        m_result.findings.push_back(std::move(finding));
}

void Receiver::take(Diagnostic diagnostic)
{
    diagnostic.fixes.clear(); // A program must not edit its source.
    shorten(4000, {&diagnostic.message, &diagnostic.explanation});
    if (m_result.diagnostics.size() < maxNotes
        && !std::ranges::contains(m_result.diagnostics, diagnostic.message, &Diagnostic::message))
        m_result.diagnostics.push_back(std::move(diagnostic));
}

void Receiver::take(Error error)
{
    shorten(4000, {&error.message});
    // Only the user can ask for a run that is not confined.
    if (error.name == cannotConfine)
        error.name.clear();
    if (!m_result.error)
        m_result.error = std::move(error);
}

void Receiver::take(LaunchCounted counted)
{
    if (counted.launch < maxListedLaunches && counted.counters.lines.size() < 10'000)
        m_counters[counted.launch] = std::move(counted.counters);
}

void Receiver::take(LaunchEstimated estimated)
{
    constexpr std::size_t maxEstimates = 1000;
    constexpr std::size_t maxBytes = 64 << 10;
    std::string encoded;
    appendMessage(encoded, estimated);
    if (m_estimates.size() < maxEstimates && encoded.size() < maxBytes)
        m_estimates[estimated.launch] = std::move(estimated.estimate);
}

void Receiver::take(LaunchCaptured captured)
{
    if (m_expectsCapture && captured.capture.source && captured.capture.program)
        m_capture = std::move(captured);
}

void Receiver::take(SearchCut)
{
    m_searchCut = true;
}

void Receiver::take(FileNotFound file)
{
    constexpr std::size_t maxFiles = 500;
    shorten(1000, {&file.path});
    if (m_missingFiles.size() < maxFiles && !std::ranges::contains(m_missingFiles, file.path))
        m_missingFiles.push_back(std::move(file.path));
}

} // namespace kernelpad::program
