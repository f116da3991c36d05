#pragma once

#include "engine/compiler/Flags.h"
#include "engine/compiler/Nvrtc.h"
#include "engine/compiler/PrecompiledHeaders.h"
#include "engine/compiler/reflection/DebugInfo.h"
#include "engine/compiler/source/Preparation.h"

#include <array>
#include <atomic>
#include <mutex>

namespace kernelpad {

// What all compiles of one Compiler share.
class Toolchain {
public:
    explicit Toolchain(Nvrtc nvrtc)
        : m_nvrtc(std::move(nvrtc))
    {
    }

    const Nvrtc &nvrtc() const { return m_nvrtc; }
    // NVRTC's front end takes one source at a time, so parallel compiles need copies of the library, of about 100 MB
    // each. A copy is loaded on first use; when that fails, it is the first one again.
    const Nvrtc &twin() { return copy(1); }
    const Nvrtc &nextInTurn();
    PrecompiledHeaders &precompiledHeaders() { return m_precompiledHeaders; }

private:
    struct Copy {
        std::once_flag loaded;
        std::optional<Nvrtc> nvrtc;
    };

    const Nvrtc &copy(std::size_t index);

    Nvrtc m_nvrtc;
    std::array<Copy, 5> m_copies; // beside the first
    std::atomic<std::size_t> m_turn = 0;
    PrecompiledHeaders m_precompiledHeaders;
};

struct Builds {
    std::vector<std::string> flags; // of the optimised build
    NvrtcOutput optimised;
    std::optional<NvrtcOutput> debug; // when reflection was asked for and the optimised build compiled
    DebugInfo debugInfo;
    std::map<std::string, Type> probedTypes; // by spelling
    std::vector<Diagnostic> refusedKernels; // requests for template arguments that do not fit
};

// Runs the optimised and the -G build side by side.
Result<Builds> build(Toolchain &toolchain, const CompileRequest &request, const Flags &flags,
                     const source::PreparedSource &prepared, const Job &job);

} // namespace kernelpad
