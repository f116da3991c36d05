#pragma once

#include "engine/base/Files.h"
#include "engine/compiler/Nvrtc.h"
#include "engine/compiler/preparation/Preparation.h"

#include <future>
#include <mutex>

namespace kernelpad {

// A compile that is started before its source is known, which takes a tenth off a small kernel's time. NVRTC sets up
// its front end, loads the precompiled built-ins, and then waits to open an included file on which we hold a lease.
// It holds the front end meanwhile, so no other compile can run. The system ends a lease after 45 s.
class EarlyCompile {
public:
    // Whether the source means the same, with the same warnings, when it is included.
    static bool suits(const source::PreparedSource &prepared);

    // For the next source that has all of `like` but its text.
    EarlyCompile(const Nvrtc &nvrtc, NvrtcInput like);
    ~EarlyCompile();

    // Nothing if it was started for another input, the lease has ended or the source has errors.
    std::optional<NvrtcOutput> finish(const NvrtcInput &input, std::string_view source, const std::stop_token &stop);

private:
    NvrtcInput m_like;
    Descriptor m_file;
    std::stop_source m_stop;
    std::future<Result<NvrtcOutput>> m_output; // not valid where the file system has no leases
};

// Keeps an early compile while no build runs.
class EarlyCompiles {
public:
    void enable(bool isEnabled);

    // Every build has one for as long as it uses NVRTC, and must end `waiting` first.
    struct Turn {
        explicit Turn(EarlyCompiles &compiles);
        ~Turn();

        EarlyCompiles &owner;
        std::unique_ptr<EarlyCompile> waiting;
        std::function<std::unique_ptr<EarlyCompile>()> startNext;
    };

private:
    std::mutex m_mutex;
    bool m_isEnabled = false;
    int m_turns = 0;
    std::unique_ptr<EarlyCompile> m_waiting;
};

} // namespace kernelpad
