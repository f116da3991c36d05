// Stands in front of the C library's functions that open a file, and tells of the relative paths that led nowhere. A
// remote program has only the files that were sent to it.

#include "engine/program/inside/Channel.h"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <dlfcn.h>
#include <string>

namespace kernelpad::runtime {
namespace {

void noteFailedOpen(const char *path)
{
    constexpr std::uint64_t mostTold = 2000;
    static std::atomic<std::uint64_t> failures = 0;
    if (errno != ENOENT || !path || *path == '/' || ++failures > mostTold)
        return;
    program::send(program::FileNotFound{path});
    errno = ENOENT;
}

// The system fails on a page that the PageGuard has closed, where a load of ours gets through.
std::string copyOf(const char *path)
{
    return path ? path : "";
}

} // namespace

std::FILE *openStream(const char *path, const char *mode) asm("fopen");
std::FILE *openLargeStream(const char *path, const char *mode) asm("fopen64"); // what std::ifstream calls
int openDescriptor(const char *path, int flags, unsigned permissions) asm("open");

std::FILE *openStream(const char *path, const char *mode)
{
    static const auto next = reinterpret_cast<decltype(&openStream)>(::dlsym(RTLD_NEXT, "fopen"));
    std::FILE *stream = next(copyOf(path).c_str(), mode);
    if (!stream)
        noteFailedOpen(path);
    return stream;
}

std::FILE *openLargeStream(const char *path, const char *mode)
{
    return openStream(path, mode);
}

int openDescriptor(const char *path, int flags, unsigned permissions)
{
    static const auto next = reinterpret_cast<int (*)(const char *, int, ...)>(::dlsym(RTLD_NEXT, "open"));
    const int descriptor = next(copyOf(path).c_str(), flags, permissions);
    if (descriptor < 0)
        noteFailedOpen(path);
    return descriptor;
}

} // namespace kernelpad::runtime
