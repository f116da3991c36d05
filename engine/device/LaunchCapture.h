#pragma once

#include "engine/compiler/Compiler.h"
#include "engine/data/HostArray.h"
#include "engine/device/Device.h"
#include "engine/device/WrittenBits.h"

namespace kernelpad {

enum class Build : std::uint8_t { Optimised, Debug };

inline const ModuleImage &imageOf(const Program &program, Build build)
{
    return build == Build::Debug ? program.debug : program.optimised;
}

struct CapturedArray {
    enum class Kind : std::uint8_t { Buffer, Variable, Constant, HeapBlock };

    Kind kind = Kind::Buffer;
    ArrayLabel label; // a variable that the compiler made, such as a string, has no element type
    std::string symbol; // of a module's variable
    DeviceAddress address = 0; // a replay uses the same, so that stored pointers stay valid
    SharedBytes contents;
    std::shared_ptr<const WrittenBits> written; // null when all of it is
};

// All that one launch needs to be run again: the input of the search for bugs, the counters, traces and fault replay.
// Copies are cheap, since arrays share their bytes with each other and with the CPU device until a kernel writes.
struct LaunchCapture {
    std::shared_ptr<const CompileRequest> source; // with the text of the user's headers in `openFiles`
    std::shared_ptr<const Program> program;
    Launch launch;
    std::vector<CapturedArray> memory; // as it was before the launch
};

} // namespace kernelpad
