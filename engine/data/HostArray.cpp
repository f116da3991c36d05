#include "engine/data/HostArray.h"

#include "engine/base/Fail.h"
#include "engine/base/Text.h"

#include <unistd.h>

namespace kernelpad {

Result<std::vector<std::byte>> zeroedBytes(std::uint64_t size)
{
    static const auto installed = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
    if (size > installed)
        return fail(ErrorKind::OutOfMemory, "it needs {} of memory, and this computer has {}.", byteCount(size),
                    byteCount(installed));
    try {
        return std::vector<std::byte>(size);
    } catch (const std::bad_alloc &) {
        return fail(ErrorKind::OutOfMemory, "it needs {} of memory, which is more than is free.", byteCount(size));
    }
}

} // namespace kernelpad
