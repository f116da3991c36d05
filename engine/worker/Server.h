#pragma once

#include "engine/data/SharedMemory.h"
#include "engine/worker/Wire.h"

namespace kernelpad {

// What a worker does beyond passing messages and files.
class Service {
public:
    virtual ~Service() = default;

    // Reads the named request and writes its Result<Reply>. False when there is no such request.
    virtual bool answer(std::string_view name, wire::Reader &in, wire::Writer &out, const Job &job,
                        const wire::EventSink &sendEvent) = 0;
    // Before each answer: a descriptor that gives the client's input for that request.
    virtual void setInput(int descriptor) = 0;
    virtual SharedMemoryPool &memory() = 0;
    virtual bool usable() const = 0; // when false, the worker ends after its reply
    virtual bool isSourceBeingEdited() const = 0;
    virtual void releaseIdleMemory() = 0;
};

// Serves on standard input and output. It ends the process when the input closes, without unwinding, because nothing
// else stops a kernel on a GPU.
[[noreturn]] void runServer(Service &service);

} // namespace kernelpad
