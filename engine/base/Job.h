#pragma once

#include "engine/base/Error.h"

#include <functional>
#include <stop_token>
#include <string>

namespace kernelpad {

struct Progress {
    std::string activity; // "Running matmul"
    double fraction = -1; // 0 to 1, or negative when unknown
    double secondsLeft = -1;
};

// How the caller of long work stops and follows it. `onProgress` may be called from any one thread at a time.
struct Job {
    std::stop_token stop;
    std::function<void(const Progress &)> onProgress;

    void report(const Progress &progress) const
    {
        if (onProgress)
            onProgress(progress);
    }

    [[nodiscard]] Result<> checkStop() const
    {
        if (stop.stop_requested())
            return std::unexpected(Error{ErrorKind::Cancelled, "Stopped."});
        return {};
    }
};

} // namespace kernelpad
