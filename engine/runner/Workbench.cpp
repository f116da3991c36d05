#include "engine/runner/Workbench.h"

#include "engine/base/SharedLibrary.h"
#include "engine/project/proposal/Proposal.h"
#include "engine/runner/tuning/Precompiler.h"

#include <algorithm>
#include <malloc.h>

namespace kernelpad {

Result<Compiler> Workbench::compiler()
{
    if (!m_compiler)
        m_compiler = KP_TRY(Compiler::load());
    return *m_compiler;
}

void Workbench::warmUp(const DeviceInfo &device)
{
    const DeviceKey key(device.kind, device.ordinal);
    if (!m_stations.contains(key) && !m_opening.contains(key))
        m_opening[key] = std::async(std::launch::async, openDevice, DeviceChoice{device.kind, device.ordinal});
}

Result<Station *> Workbench::station(const DeviceInfo &device)
{
    const DeviceKey key(device.kind, device.ordinal);
    if (!m_stations.contains(key)) {
        warmUp(device);
        auto opened = KP_TRY(m_opening.extract(key).mapped().get());
        auto station = std::make_unique<Station>(std::move(opened), KP_TRY(compiler()), memory);
        m_stations[key] = std::move(station);
    }
    return m_stations[key].get();
}

bool Workbench::usable() const
{
    return std::ranges::all_of(m_stations, [](const auto &entry) { return entry.second->device().usable(); });
}

void Workbench::rest() const
{
    ::malloc_trim(0);
    if (m_compiler)
        releaseCodePages(m_compiler->info().library);
}

Result<std::shared_ptr<const Program>> Workbench::compile(const Project &project, const std::string &architecture,
                                                          const Job &job, bool withDebugBuild)
{
    job.report({"Compiling"});
    CompileRequest request = KP_TRY(compileRequestFor(project, architecture));
    request.keepDebugBuild = withDebugBuild;
    if (const auto ready = state<Precompiler>().take(request, job))
        return *ready;
    return KP_TRY(compiler()).compile(request, job);
}

Result<Prepared> Workbench::prepare(Project project, const std::string &architecture, const Job &job,
                                    const PrepareOptions &options, std::shared_ptr<const Program> *program)
{
    const auto compileNow = [&] { return compile(project, architecture, job, options.withDebugBuild); };
    auto compiled = options.compiled ? options.compiled : KP_TRY(compileNow());
    if (options.propose) {
        project = withProposals(std::move(project), *compiled);
        if (needsInstantiation(project, *compiled)) {
            compiled = KP_TRY(compileNow());
            project = withProposals(std::move(project), *compiled);
        }
        // The proposed buffers may name types that the first compile was not asked about.
        compiled = KP_TRY(compileNow());
    }
    if (program)
        *program = compiled;
    Scope scope = compiled->compiled ? KP_TRY(scopeOf(project, *compiled)) : Scope{};
    return Prepared{std::move(project), std::move(compiled), std::move(scope)};
}

} // namespace kernelpad
