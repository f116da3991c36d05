// The C library's tmpfile() ignores TMPDIR, and a confined program may not write to /tmp.

#include <cstdio>
#include <cstdlib>
#include <string>
#include <unistd.h>

namespace kernelpad::runtime {

std::FILE *openTemporary() asm("tmpfile");
std::FILE *openLargeTemporary() asm("tmpfile64");

std::FILE *openTemporary()
{
    const char *folder = std::getenv("TMPDIR");
    std::string path = std::string(folder ? folder : P_tmpdir) + "/XXXXXX";
    const int descriptor = ::mkstemp(path.data());
    if (descriptor < 0)
        return nullptr;
    ::unlink(path.c_str());
    return ::fdopen(descriptor, "w+");
}

std::FILE *openLargeTemporary()
{
    return openTemporary();
}

} // namespace kernelpad::runtime
