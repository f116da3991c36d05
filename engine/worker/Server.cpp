#include "engine/worker/Server.h"

#include "engine/base/Installation.h"
#include "engine/base/Interrupt.h"
#include "engine/base/Log.h"
#include "engine/compiler/PrecompiledHeaders.h"
#include "engine/worker/Codec.h"
#include "engine/worker/ExportedArrays.h"
#include "engine/worker/FileMirror.h"
#include "engine/worker/Frame.h"

#include <condition_variable>
#include <csignal>
#include <deque>
#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace kernelpad {

KP_INSTANTIATE_MESSAGE(wire::Envelope)
KP_INSTANTIATE_MESSAGE(Progress)
KP_INSTANTIATE_REQUEST(FetchRequest)
KP_INSTANTIATE_REQUEST(MirrorRequest)
KP_INSTANTIATE_REQUEST(UploadRequest)

namespace {

using namespace std::chrono_literals;

// Releasing memory adds about 7 ms to the next compile.
constexpr auto timeUntilIdle = 200ms;
constexpr auto timeUntilIdleWhileEditing = 60s;

// By default the heap shrinks after each compile and faults its pages in again for the next, in a tenth of its time.
void keepHeapBetweenRequests()
{
    constexpr int mebibyte = 1 << 20;
    ::mallopt(M_MMAP_THRESHOLD, 16 * mebibyte);
    ::mallopt(M_TRIM_THRESHOLD, 32 * mebibyte);
}

int terminationEvent = -1; // for a signal's handler

// The returned descriptor becomes readable on a signal to end, so that the worker can remove its files first. A
// terminal sends Ctrl+C to the worker too, but what follows is for the client to say.
int catchSignals()
{
    terminationEvent = ::eventfd(0, EFD_CLOEXEC);
    for (const int number : {SIGTERM, SIGHUP})
        if (std::signal(number, [](int) { ::eventfd_write(terminationEvent, 1); }) == SIG_IGN)
            std::signal(number, SIG_IGN);
    std::signal(SIGINT, [](int) {});
    return terminationEvent;
}

// One thread listens, so that a cancel or a lost connection is noticed whatever the job does; the other works.
class Server {
public:
    // Only frames may reach the real standard output; what libraries print there joins the error stream.
    explicit Server(Service &service)
        : m_service(service)
        , m_output(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0))
    {
        ::dup2(STDERR_FILENO, STDOUT_FILENO);
        std::signal(SIGPIPE, SIG_IGN);
        writeAll(m_output.get(), fmt::format("{}{} {}\n", wire::greeting, wire::protocolVersion(), m_mirror.string()));
    }

    [[noreturn]] void listen()
    {
        std::string received;
        std::vector<char> chunk(std::size_t{1} << 18);
        auto lastHeard = Clock::now();
        while (true) {
            std::array inputs{pollfd{STDIN_FILENO, POLLIN, 0}, pollfd{m_termination.get(), POLLIN, 0},
                              pollfd{m_unsentInput.empty() ? -1 : m_input.get(), POLLOUT, 0}};
            ::poll(inputs.data(), inputs.size(), m_busy ? 200 : -1);
            if (inputs[2].revents != 0)
                passInput();
            if (inputs[0].revents != 0 || inputs[1].revents != 0) {
                const ssize_t count = inputs[1].revents != 0 ? 0 : ::read(STDIN_FILENO, chunk.data(), chunk.size());
                if (count <= 0)
                    exitProcess();
                received.append(chunk.data(), count);
                lastHeard = Clock::now();
                takeFrames(received);
            }
            const auto now = Clock::now();
            if (m_busy && m_stop.stop_requested() && now > m_cancelledAt + wire::cancelGrace)
                exitProcess();
            if (m_busy && m_remote && now > lastHeard + wire::silenceLimit)
                exitProcess();
        }
    }

    [[noreturn]] void work()
    {
        while (true) {
            std::unique_lock lock(m_mutex);
            const auto hasRequest = [&] { return m_request.has_value(); };
            const auto patience = m_service.isSourceBeingEdited() ? timeUntilIdleWhileEditing : timeUntilIdle;
            if (!m_arrived.wait_for(lock, patience, hasRequest)) {
                m_service.releaseIdleMemory();
                m_arrived.wait(lock, hasRequest);
            }
            const wire::Frame request = *std::exchange(m_request, std::nullopt);
            const std::stop_token stop = m_stop.get_token();
            const Descriptor input = std::move(m_inputForRequest);
            m_service.setInput(input.get());
            lock.unlock();

            std::string reply = answer(request, {stop, progressSender(request.request)});
            const bool last = !m_service.usable();
            m_busy = false;
            send({last ? wire::FrameKind::LastReply : wire::FrameKind::Reply, request.request, std::move(reply)});
            if (last) {
                if (!stop.stop_requested())
                    std::this_thread::sleep_for(1s); // for the client to map the arrays; it then hangs up
                exitProcess();
            }
        }
    }

private:
    using Clock = std::chrono::steady_clock;

    [[noreturn]] void exitProcess() const
    {
        std::error_code ignored;
        std::filesystem::remove_all(m_mirror, ignored);
        PrecompiledHeaders::removeThoseOf(::getpid());
        ::_exit(0);
    }

    void takeFrames(std::string &received)
    {
        while (true) {
            auto frame = wire::takeFrame(received);
            if (!frame)
                exitProcess();
            if (!*frame)
                return;
            handle(**std::move(frame));
        }
    }

    // As much as the socket takes, since this thread may not wait. An empty part ends the input.
    void passInput()
    {
        std::string &part = m_unsentInput.front();
        const ssize_t sent = ::send(m_input.get(), part.data(), part.size(), MSG_NOSIGNAL);
        if (part.empty() || (sent < 0 && errno != EAGAIN)) {
            m_input = Descriptor();
            m_unsentInput.clear();
        } else if (part.erase(0, std::max<ssize_t>(sent, 0)).empty()) {
            m_unsentInput.pop_front();
        }
    }

    void handle(wire::Frame frame)
    {
        const std::scoped_lock lock(m_mutex);
        if (frame.kind == wire::FrameKind::Request) {
            m_stop = {};
            std::array<int, 2> ends{-1, -1};
            ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data());
            m_input = Descriptor(ends[0]);
            m_unsentInput.clear();
            m_inputForRequest = Descriptor(ends[1]);
            m_request = std::move(frame);
            m_busy = true;
            m_arrived.notify_one();
        } else if (frame.kind == wire::FrameKind::Cancel) {
            m_cancelledAt = Clock::now();
            m_stop.request_stop();
        } else if (frame.kind == wire::FrameKind::Interrupt) {
            setInterrupted(true);
        } else if (frame.kind == wire::FrameKind::Input) {
            if (m_input)
                m_unsentInput.push_back(std::move(frame.payload));
        } else if (const std::unique_lock sending(m_sending, std::try_to_lock); sending) {
            writeAll(m_output.get(), wire::encodeFrame({wire::FrameKind::Alive}));
        }
    }

    std::string answer(const wire::Frame &request, const Job &job)
    {
        wire::Reader in{request.payload};
        const auto envelope = wire::decode<wire::Envelope>(in);
        if (!envelope)
            exitProcess();
        m_remote = !envelope->local;
        m_exported.keepOnly(envelope->handlesInUse, envelope->local);
        wire::Writer out{.hiddenPrefix = m_remote ? m_mirror.string() : ""};
        out.lend = [&](const SharedBytes &bytes) { return m_exported.lend(bytes, m_service.memory(), !m_remote); };
        const auto sendEvent = [&](std::string payload) {
            send({wire::FrameKind::Event, request.request, std::move(payload)});
            return job.checkStop();
        };
        const std::string &name = envelope->request;
        logLine("worker", "request {}: {}", request.request, name);
        if (name == wire::nameOfRequest<FetchRequest>())
            wire::answer<FetchRequest>(
                in, out, [&](const FetchRequest &part) { return m_exported.read(part.id, part.offset, part.size); });
        else if (name == wire::nameOfRequest<MirrorRequest>())
            wire::answer<MirrorRequest>(in, out, [](const auto &offer) { return serve(offer); });
        else if (name == wire::nameOfRequest<UploadRequest>())
            wire::answer<UploadRequest>(in, out, [](const auto &part) { return serve(part); });
        else if (!m_service.answer(name, in, out, job, sendEvent))
            wire::put(out, Result<bool>(fail(ErrorKind::Worker, "The worker does not know the request {}.", name)));
        return std::move(out.bytes);
    }

    // A change of activity always goes out; a changing fraction, 20 times a second.
    std::function<void(const Progress &)> progressSender(std::uint32_t request)
    {
        return [this, request](const Progress &progress) {
            if (Clock::now() < m_progressSentAt + 50ms && progress.activity == m_activity)
                return;
            m_progressSentAt = Clock::now();
            m_activity = progress.activity;
            wire::Writer out;
            wire::encode(out, progress);
            send({wire::FrameKind::Progress, request, std::move(out.bytes)});
        };
    }

    void send(const wire::Frame &frame)
    {
        const std::scoped_lock lock(m_sending);
        if (!writeAll(m_output.get(), wire::encodeFrame(frame)))
            exitProcess();
    }

    Service &m_service;
    const Descriptor m_output;
    const Descriptor m_termination{catchSignals()};
    const std::filesystem::path m_mirror = mirrorFolder();
    std::mutex m_sending;

    std::mutex m_mutex;
    std::condition_variable m_arrived;
    std::optional<wire::Frame> m_request;
    Descriptor m_input;
    Descriptor m_inputForRequest; // its other end
    std::deque<std::string> m_unsentInput;
    std::stop_source m_stop;
    Clock::time_point m_cancelledAt;
    std::atomic<bool> m_busy = false;
    std::atomic<bool> m_remote = false;

    ExportedArrays m_exported;
    Clock::time_point m_progressSentAt;
    std::string m_activity;
};

} // namespace

void runServer(Service &service)
{
    keepHeapBetweenRequests();
    Server server(service);
    const std::jthread listener([&] { server.listen(); });
    server.work();
}

} // namespace kernelpad
