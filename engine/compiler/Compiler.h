#pragma once

#include "engine/base/Job.h"
#include "engine/compiler/Program.h"

#include <filesystem>
#include <memory>

namespace kernelpad {

// An option that is left out is not passed to NVRTC.
struct CompileOptions {
    std::vector<std::string> defines; // "TILE=16"
    std::vector<std::string> includePaths;
    std::optional<std::string> architecture; // "sm_90"
    std::optional<std::string> standard; // "c++17"
    std::optional<bool> flushToZero;
    std::optional<bool> preciseSqrt;
    std::optional<bool> preciseDivide;
    std::optional<bool> fusedMultiplyAdd;
    std::optional<bool> fastMath;
    std::optional<int> maxRegisters;
    std::vector<std::string> extra; // nvcc's flags are translated or dropped, with a note
    bool strict = false; // no stand-in headers, everyday names or host code set aside
    std::string folder; // what the paths in `extra` are relative to; by default the source's
    // For somebody else's source: the only files that it may include beside the toolkit's, with links resolved.
    std::optional<std::vector<std::string>> readableFiles;

    bool operator==(const CompileOptions &) const = default;
};

struct CompileRequest {
    Source source;
    CompileOptions options;
    std::vector<std::string> kernels; // names to instantiate: "reduce<float, 256>". Plain kernels need no entry.
    std::vector<std::string> types; // spellings to describe in Program::types; those the source lacks are left out
    std::vector<Type> declaredStructs; // made in the table: declared for the source, unless it defines them itself
    bool reflect = true; // off: no -G build, and parameters are known by size only
    bool keepDebugBuild = true; // off: Program::debug is empty when an earlier compile has told the types already
    bool assemble = true; // off: no cubin and no resources, which is all that the CPU device needs
    bool precompileHeaders = true; // off for variants that are each compiled once

    bool operator==(const CompileRequest &) const = default;
};

// The flags that these options become, without those that the compiler adds for its own headers. Needs no NVRTC.
std::vector<std::string> flagsFor(const CompileOptions &options);

// The user's own headers that a source includes, by absolute path: what another machine needs as `openFiles`.
std::map<std::string, std::string> includedFiles(const Source &source, const CompileOptions &options);

struct CompilerInfo {
    int major = 0;
    int minor = 0;
    std::string library;
    std::vector<std::string> includeFolders;
    std::vector<std::string> architectures; // "sm_75", ...
};

// NVRTC, loaded at run time. Safe to use from several threads at once.
class Compiler {
public:
    static Result<Compiler> load();

    const CompilerInfo &info() const;

    // Bad source gives a Program that is not `compiled`. An unchanged request whose headers are unchanged too
    // returns the same Program at once. With no architecture, compiles for sm_90.
    Result<std::shared_ptr<const Program>> compile(const CompileRequest &request, const Job &job = {}) const;

    // Lets NVRTC start on an edited source's next compile before it is asked for. Only for the one Compiler of a
    // process, since any other would have to wait.
    void anticipateEdits(bool isEnabled) const;

private:
    struct State;
    explicit Compiler(std::shared_ptr<State> state)
        : m_state(std::move(state))
    {
    }

    std::shared_ptr<State> m_state;
};

} // namespace kernelpad
