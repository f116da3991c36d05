#pragma once

#include "engine/compiler/EarlyCompile.h"
#include "engine/compiler/Flags.h"
#include "engine/compiler/Nvrtc.h"
#include "engine/compiler/PrecompiledHeaders.h"
#include "engine/compiler/reflection/Reflections.h"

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
    // each. A copy is loaded on first use; when that fails, the first copy is used.
    const Nvrtc &twin() { return copy(1); }
    const Nvrtc &nextInTurn();
    PrecompiledHeaders &precompiledHeaders() { return m_precompiledHeaders; }
    Reflections &reflections() { return m_reflections; }
    EarlyCompiles &earlyCompiles() { return m_earlyCompiles; }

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
    Reflections m_reflections;
    EarlyCompiles m_earlyCompiles; // ends before the headers that it reads are removed
};

struct Builds {
    std::vector<std::string> flags; // of the optimised build
    NvrtcOutput optimised;
    std::optional<NvrtcOutput> debug; // when it was needed and the optimised build compiled
    Reflection reflection;
    std::vector<Diagnostic> refusedKernels; // requests for template arguments that do not fit
};

// Runs the optimised build, and beside it the -G build where that is needed.
Result<Builds> build(Toolchain &toolchain, const CompileRequest &request, const Flags &flags,
                     const source::PreparedSource &prepared, const Job &job);

// Puts what the builds, their logs and their debug information say into one Program.
Program programFrom(Builds builds, const CompileRequest &request, const source::PreparedSource &prepared);

// For a .ptx or .cubin, which needs no compiler.
Program programFromModule(const Source &source);

} // namespace kernelpad
