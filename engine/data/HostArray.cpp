#include "engine/data/HostArray.h"

#include "engine/base/Fail.h"
#include "engine/base/Installation.h"
#include "engine/base/Text.h"

namespace kernelpad {

Result<std::vector<std::byte>> zeroedBytes(std::uint64_t size)
{
    static const std::uint64_t installed = machineMemoryBytes();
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
