#include "engine/tasks/TaskContext.h"

#include "engine/base/Files.h"
#include "engine/base/SharedLibrary.h"
#include "engine/base/ToolkitParts.h"
#include "engine/proposal/Proposal.h"

#include <algorithm>
#include <malloc.h>

namespace kernelpad {

Result<Compiler> TaskContext::compiler()
{
    const std::string fetched = fileStamp(fetchedToolkit());
    if (std::exchange(m_fetchedToolkit, fetched) != fetched || !m_compiler) {
        if (m_compiler) {
            m_listed.clear(); // another NVRTC suits other GPUs
            m_compiler->anticipateEdits(false);
        }
        m_compiler = KP_TRY(Compiler::load());
        m_compiler->anticipateEdits(true);
    }
    return *m_compiler;
}

void TaskContext::warmUp(const DeviceInfo &device)
{
    const DeviceKey key(device.kind, device.ordinal);
    if (!m_devices.contains(key) && !m_opening.contains(key))
        m_opening[key] = std::async(std::launch::async, openDevice, DeviceChoice{device.kind, device.ordinal});
}

Result<DeviceContext *> TaskContext::deviceContext(const DeviceInfo &device)
{
    const DeviceKey key(device.kind, device.ordinal);
    if (!m_devices.contains(key)) {
        warmUp(device);
        auto attempt = m_opening.extract(key).mapped().get();
        m_openErrors.erase(key);
        if (!attempt && device.kind == DeviceKind::Gpu)
            m_openErrors[key] = attempt.error().message;
        auto opened = KP_TRY(std::move(attempt));
        auto target = std::make_unique<DeviceContext>(std::move(opened), KP_TRY(compiler()), memory);
        m_devices[key] = std::move(target);
    }
    return m_devices[key].get();
}

std::vector<DeviceInfo> TaskContext::devices()
{
    if (m_listed.empty())
        m_listed = listDevices();
    std::vector<DeviceInfo> all = m_listed;
    for (DeviceInfo &device : all)
        if (couldNotOpen(device))
            device.problem = device.name + ": " + m_openErrors.at({device.kind, device.ordinal});
    return all;
}

Result<DeviceInfo> TaskContext::chooseDevice(DeviceChoice choice, std::vector<Diagnostic> *notes)
{
    if (choice.kind)
        return findDevice(choice);
    const std::vector<DeviceInfo> all = devices();
    const auto chosen = std::ranges::find(all, "", &DeviceInfo::problem);
    for (auto passed = all.begin(); notes && passed != chosen; ++passed)
        notes->push_back({Severity::Note, {}, passed->problem + " It runs on " + chosen->name + " instead."});
    return *chosen;
}

void TaskContext::tryGpus()
{
    m_openErrors.clear();
    m_listed = listDevices();
    for (const DeviceInfo &device : m_listed) {
        const DeviceKey key(device.kind, device.ordinal);
        if (device.kind == DeviceKind::Cpu || m_devices.contains(key))
            return;
        if (!device.problem.empty())
            continue;
        const auto opened = openDevice({device.kind, device.ordinal});
        if (opened)
            return;
        m_openErrors[key] = opened.error().message;
    }
}

bool TaskContext::usable() const
{
    return !m_isRetired
        && std::ranges::all_of(m_devices, [](const auto &entry) { return entry.second->device().usable(); });
}

void TaskContext::releaseIdleMemory() const
{
    ::malloc_trim(0);
    if (m_compiler)
        releaseCodePages(m_compiler->info().library);
}

Result<std::shared_ptr<const Program>> TaskContext::compile(const Project &project, const std::string &architecture,
                                                            const Job &job, bool withDebugBuild)
{
    job.report({"Compiling"});
    CompileRequest request = KP_TRY(compileRequestFor(project, architecture));
    request.keepDebugBuild = withDebugBuild;
    m_edits = request.source.path == m_lastSource.path ? m_edits + (request.source.text != m_lastSource.text) : 0;
    m_lastSource = {request.source.text, request.source.path};
    if (const auto ready = precompiler.take(request, job))
        return *ready;
    return KP_TRY(compiler()).compile(request, job);
}

Result<Prepared> TaskContext::prepare(Project project, const std::string &architecture, const Job &job,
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
