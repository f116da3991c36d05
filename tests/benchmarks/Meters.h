#pragma once

#include <ctime>
#include <filesystem>
#include <fstream>
#include <functional>

namespace kernelpad::test {

inline double millisecondsOn(clockid_t clock)
{
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

// This thread's own processor time, which other programs on the machine do not inflate.
inline double threadMilliseconds(const std::function<void()> &work)
{
    const double start = millisecondsOn(CLOCK_THREAD_CPUTIME_ID);
    work();
    return millisecondsOn(CLOCK_THREAD_CPUTIME_ID) - start;
}

// Of a process and its descendants, with each shared page counted once.
inline double proportionalBytes(const std::filesystem::path &process = "/proc/self")
{
    double bytes = 0;
    std::ifstream summary(process / "smaps_rollup");
    for (std::string word; summary >> word;) {
        if (double kibibytes = 0; word == "Pss:" && summary >> kibibytes)
            bytes += kibibytes * 1024;
    }
    std::error_code ignored;
    for (const auto &task : std::filesystem::directory_iterator(process / "task", ignored)) {
        std::ifstream children(task.path() / "children");
        for (std::string child; children >> child;)
            bytes += proportionalBytes("/proc/" + child);
    }
    return bytes;
}

} // namespace kernelpad::test
