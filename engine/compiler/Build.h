#pragma once

#include "engine/compiler/Flags.h"
#include "engine/compiler/Nvrtc.h"
#include "engine/compiler/PrecompiledHeaders.h"
#include "engine/compiler/reflection/DebugInfo.h"
#include "engine/compiler/source/Preparation.h"

namespace kernelpad {

// What all compiles of one Compiler share.
class Toolchain {
public:
    explicit Toolchain(Nvrtc nvrtc)
        : m_nvrtc(std::move(nvrtc))
    {
    }

    const Nvrtc &nvrtc() const { return m_nvrtc; }
    // Loaded on first use; the first copy again when that fails.
    const Nvrtc &twin();
    PrecompiledHeaders &precompiledHeaders() { return m_precompiledHeaders; }

private:
    Nvrtc m_nvrtc;
    std::once_flag m_twinLoaded;
    std::optional<Nvrtc> m_twin;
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
