#include "engine/program/inside/Channel.h"

#include "engine/base/BlockedSignals.h"
#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/worker/Frame.h"

#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <fmt/format.h>
#include <mutex>
#include <thread>
#include <unistd.h>

namespace kernelpad::program {
namespace {

std::string variableText(const char *name)
{
    const char *value = std::getenv(name);
    return value ? value : "";
}

std::string placeText(const SourceLocation &location)
{
    return location.file.empty() ? "" : fmt::format("{}:{}: ", location.file, location.line);
}

class Channel {
public:
    Channel()
        : m_settings(parseSettings(variableText(settingsVariable)))
        , m_reports(variableText(reportsVariable))
    {
        if (const std::string number = variableText(channelVariable); !number.empty())
            m_descriptor = std::atoi(number.c_str());
        m_isWatched = m_descriptor >= 0;
        // Reading a line-buffered input also flushes a prompt that has no newline.
        std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
        std::setvbuf(stdin, nullptr, _IOLBF, BUFSIZ);
    }

    const Settings &settings() const { return m_settings; }
    std::chrono::steady_clock::time_point start() const { return m_start; }

    void send(const Message &message)
    {
        constexpr std::size_t batchBytes = 1 << 15;
        const bool isEntry = std::holds_alternative<TimelineEntry>(message);
        if (!m_isWatched && (isEntry || !report(message)))
            return;
        const std::lock_guard lock(m_mutex);
        appendMessage(m_waiting, message);
        if (!isEntry || m_isEnding || m_waiting.size() > batchBytes)
            flush();
        else if (!std::exchange(m_hasSender, true))
            startSender();
    }

    void flush()
    {
        const std::lock_guard lock(m_mutex);
        if (!m_waiting.empty())
            writeAll(m_descriptor, wire::encodeFrame({wire::FrameKind::Event, 0, std::exchange(m_waiting, {})}));
    }

    // Destructors that run after this may still call CUDA.
    void end()
    {
        const std::lock_guard lock(m_mutex);
        m_isEnding = true;
        flush();
    }

    // The sender does not exist there, and may have held the lock.
    void restartInChild()
    {
        std::construct_at(&m_mutex);
        std::construct_at(&m_waiting);
        m_isEnding = true;
        if (!m_isWatched)
            m_descriptor = -1;
    }

private:
    // Prints what nobody else will, and says whether the message is to be written too.
    bool report(const Message &message)
    {
        std::string text;
        if (const auto *error = std::get_if<Error>(&message))
            text = fmt::format("{}error: {}\n", placeText(error->location), error->message);
        else if (const auto *note = std::get_if<Diagnostic>(&message); note && m_reports.empty())
            text = fmt::format("{}note: {}\n", placeText(note->location), note->message);
        else if (const auto *finding = std::get_if<Finding>(&message); finding && m_reports.empty())
            text = fmt::format("{}{}: {}\n    {}\n", placeText(finding->location), nameOf(finding->kind),
                               finding->message, finding->advice);
        writeAll(STDERR_FILENO, text);

        const std::lock_guard lock(m_mutex);
        if (std::string file = m_reports + "/XXXXXX"; !m_reports.empty() && m_descriptor < 0)
            m_descriptor = ::mkostemp(file.data(), O_CLOEXEC);
        return m_descriptor >= 0;
    }

    void startSender()
    {
        const BlockedSignals blocked;
        std::thread([this] {
            while (true) {
                std::this_thread::sleep_for(std::chrono::milliseconds(50));
                flush();
            }
        }).detach();
    }

    const Settings m_settings;
    const std::string m_reports;
    const std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
    std::recursive_mutex m_mutex; // A fatal signal may interrupt the thread that holds it.
    int m_descriptor = -1;
    bool m_isWatched = false;
    std::string m_waiting;
    bool m_hasSender = false;
    bool m_isEnding = false;
};

// Never destroyed, since the program's own destructors use it.
Channel &channel()
{
    static Channel *const only = [] {
        std::atexit([] { channel().end(); });
        ::pthread_atfork(nullptr, nullptr, [] { channel().restartInChild(); });
        return new Channel;
    }();
    return *only;
}

} // namespace

const Settings &settings()
{
    return channel().settings();
}

void send(Message message)
{
    if (const auto *captured = std::get_if<LaunchCaptured>(&message)) {
        constexpr std::uint64_t roomForCode = 64 << 20;
        std::uint64_t bytes = 0;
        for (const auto *arrays : {&captured->capture.memory, &captured->after})
            for (const CapturedArray &array : *arrays)
                bytes += array.contents.bytes.size();
        if (bytes + roomForCode > wire::maxFrameBytes)
            message = Error{ErrorKind::Unsupported,
                            fmt::format("This launch cannot be looked into: its arrays before and after take {}, and "
                                        "they must stay below {}. Use smaller sizes.",
                                        byteCount(bytes), byteCount(wire::maxFrameBytes - roomForCode))};
    }
    channel().send(message);
}

void flush()
{
    channel().flush();
}

// The linker sends a program's calls of time() here, so that srand(time(0)) draws the same numbers in a second run.
extern "C" std::time_t __wrap_time(std::time_t *copy)
{
    const auto passed = std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - channel().start());
    const std::time_t now = settings().startTime == 0 ? std::time(nullptr) : settings().startTime + passed.count();
    if (copy)
        *copy = now;
    return now;
}

} // namespace kernelpad::program
