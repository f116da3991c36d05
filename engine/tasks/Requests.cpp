#include "engine/tasks/Capture.h"
#include "engine/tasks/Estimate.h"
#include "engine/tasks/Precompiler.h"
#include "engine/tasks/ProgramRun.h"
#include "engine/tasks/ProjectUpload.h"
#include "engine/tasks/ReplyValidation.h"
#include "engine/tasks/TaskContext.h"
#include "engine/tasks/Worker.h"
#include "engine/tasks/export/Export.h"
#include "engine/tasks/setup/ToolkitRequests.h"
#include "engine/tasks/trace/AccessList.h"
#include "engine/worker/Client.h"
#include "engine/worker/Codec.h"
#include "engine/worker/Server.h"

// Every request that a worker serves. Each has a `Result<Reply> serve(const Request &, TaskContext &, const Job &)`,
// with an OnEvent<Request> as a fourth parameter if it has an Event type.
#define KP_REQUESTS(X)                                                                                                 \
    X(MachineRequest)                                                                                                  \
    X(LackedPartRequest)                                                                                               \
    X(FetchToolkitRequest)                                                                                             \
    X(BuildRequest)                                                                                                    \
    X(RunRequest)                                                                                                      \
    X(ProgramRequest)                                                                                                  \
    X(ProgramLaunchRequest)                                                                                            \
    X(PrecompileRequest)                                                                                               \
    X(EstimateRequest)                                                                                                 \
    X(ExportRequest)                                                                                                   \
    X(CaptureRequest)                                                                                                  \
    X(AnalyseCaptureRequest)                                                                                           \
    X(LaunchTraceRequest)                                                                                              \
    X(BlockTraceRequest)                                                                                               \
    X(ElementTraceRequest)                                                                                             \
    X(VariableMapRequest)                                                                                              \
    X(AccessListRequest)

namespace kernelpad {
namespace {

class TaskService final : public Service {
public:
    bool answer(std::string_view name, wire::Reader &in, wire::Writer &out, const Job &job,
                const wire::EventSink &sendEvent) override
    {
#define KP_ANSWER(Request) (name == wire::nameOfRequest<Request>() && answerAs<Request>(in, out, job, sendEvent)) ||
        return KP_REQUESTS(KP_ANSWER) false;
    }

    void setInput(int descriptor) override { m_context.input = descriptor; }
    SharedMemoryPool &memory() override { return m_context.memory; }
    bool usable() const override { return m_context.usable(); }
    bool isSourceBeingEdited() const override { return m_context.isSourceBeingEdited(); }
    void releaseIdleMemory() override { m_context.releaseIdleMemory(); }

private:
    template <class Request>
    bool answerAs(wire::Reader &in, wire::Writer &out, const Job &job, const wire::EventSink &sendEvent)
    {
        wire::answer<Request>(in, out, [&](const Request &request) {
            if constexpr (requires { typename Request::Event; }) {
                return serve(request, m_context, job, [&](const Request::Event &event) {
                    wire::Writer encoded{.hiddenPrefix = out.hiddenPrefix};
                    wire::encode(encoded, event);
                    std::ignore = sendEvent(std::move(encoded.bytes));
                });
            } else {
                return serve(request, m_context, job);
            }
        });
        return true;
    }

    TaskContext m_context;
};

} // namespace

void serveAsWorker()
{
    TaskService service;
    runServer(service);
}

template <class Request>
Result<typename Request::Reply> Worker::call(Request request, const Job &job, const OnEvent<Request> &onEvent)
{
    if constexpr (requires { request.capture.memory; })
        for (const CapturedArray &array : request.capture.memory)
            KP_TRY(array.contents.fetchAll(job));
    const auto turn = KP_TRY(m_client->takeTurn(job));
    std::optional<Project> local;
    if constexpr (requires { request.project.folder; })
        if (m_client->isRemote())
            request.project = KP_TRY(m_upload->send(local.emplace(std::move(request.project)), *m_client, job));
    auto reply = m_client->call(request, job, [&](const std::string &payload) -> Result<> {
        if constexpr (requires { typename Request::Event; }) {
            if (wire::Reader in{payload}; onEvent)
                onEvent(KP_TRY(wire::decode<typename Request::Event>(in)));
        }
        return {};
    });
    if constexpr (std::is_same_v<Request, ProgramRequest>)
        if (local && reply)
            explainMissingFiles(*local, *reply);
    return reply;
}

#define KP_INSTANTIATE_CALL(Request)                                                                                   \
    KP_INSTANTIATE_REQUEST(Request)                                                                                    \
    template Result<Request::Reply> Worker::call(Request, const Job &, const OnEvent<Request> &);

KP_REQUESTS(KP_INSTANTIATE_CALL)

} // namespace kernelpad
