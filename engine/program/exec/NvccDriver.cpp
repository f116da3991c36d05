#include "engine/program/exec/NvccDriver.h"

#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/program/build/RuntimeFlags.h"
#include "engine/program/build/SourceTree.h"
#include "engine/program/build/UnitCompiler.h"
#include "engine/program/exec/NvccCommand.h"
#include "engine/program/exec/StandInToolkit.h"

#include <algorithm>

namespace kernelpad::program {
namespace fs = std::filesystem;
namespace {

using Goal = NvccCommand::Goal;

void append(std::vector<std::string> &words, const std::vector<std::string> &more)
{
    words.insert(words.end(), more.begin(), more.end());
}

// CMake learns the toolkit's folders, the architecture and the link command from these lines.
std::string verboseLines(const fs::path &standIn)
{
    const std::string libraries = fmt::format("\"-L{}/lib64\"", standIn.string());
    return fmt::format("#$ TOP={0}\n#$ NVVMIR_LIBRARY_DIR={0}/nvvm/libdevice\n#$ PATH={0}/bin\n"
                       "#$ INCLUDES=\"-I{0}/include\"\n#$ LIBRARIES= {1}\n#$ cicc -arch compute_90\n"
                       "#$ \"{0}/bin/kernelpad-link\" {1} -lcudadevrt -lcudart_static -lrt -lpthread -ldl\n",
                       standIn.string(), libraries);
}

// The assembler's report was not asked for.
std::string withoutResourceReport(std::string_view log)
{
    std::string kept;
    for (const std::string_view line : split(log, '\n'))
        if (!line.empty() && !line.starts_with("ptxas info") && !line.contains(" bytes stack frame, "))
            kept.append(line).append("\n");
    return kept;
}

class NvccDriver {
public:
    NvccDriver(const Toolkit &toolkit, NvccCommand command, const fs::path &scratch, const Job &job)
        : m_tools{toolkit, DeviceKind::Cpu, false, true}
        , m_command(std::move(command))
        , m_scratch(scratch)
        , m_job(job)
    {
        if (!m_command.hostCompiler.empty())
            m_tools.toolkit.hostCompiler = hostCompilerNamed(m_command.hostCompiler).value_or(toolkit.hostCompiler);
    }

    Result<bool> run()
    {
        if (m_command.goal == Goal::DeviceLink) // The runtime links device code as it loads it.
            return tool({compiler(), "-c", "-x", "c", "/dev/null", "-o", outputOr("a_dlink.o")});
        if (m_command.goal == Goal::Image)
            return makeImage();
        std::vector<std::string> objects;
        for (const std::string &input : m_command.inputs) {
            const bool isSource = isSourceName(input)
                || (!m_command.language.empty() && !input.ends_with(".o") && !input.ends_with(".a"));
            const std::string object = !isSource ? input
                : m_command.goal == Goal::Objects
                ? outputOr(fs::path(input).filename().replace_extension(".o"))
                : (m_scratch / fmt::format("{}-{}.o", fs::path(input).stem().string(), objects.size())).string();
            if (isSource && !KP_TRY(compile(input, object)))
                return false;
            objects.push_back(object);
        }
        return m_command.goal == Goal::Objects ? true : combine(objects);
    }

    const std::string &log() const { return m_log; }
    std::string outputOr(const fs::path &usual) const
    {
        return m_command.output.empty() ? (m_command.outputFolder / usual).string() : m_command.output;
    }

private:
    std::string compiler() const { return m_tools.toolkit.hostCompiler; }

    Result<bool> tool(std::vector<std::string> words)
    {
        const ToolOutcome outcome = KP_TRY(m_tools.run(std::move(words), m_scratch, m_job));
        m_log += outcome.log;
        return outcome.succeeded;
    }

    // For the driver API to load. Whichever was asked for, it is a fat binary with the PTX that the CPU device runs.
    Result<bool> makeImage()
    {
        const std::string architecture = replaced(m_command.architecture, "sm_", "compute_");
        const fs::path name = fs::path(m_command.inputs.front()).filename().replace_extension(m_command.imageExtension);
        std::vector<std::string> words{m_tools.toolkit.nvcc,
                                       "-ccbin",
                                       compiler(),
                                       "-fatbin",
                                       "--no-compress",
                                       "-lineinfo",
                                       "-arch=" + architecture,
                                       "-code=" + architecture,
                                       "-o",
                                       outputOr(name)};
        if (!m_command.language.empty())
            append(words, {"-x", m_command.language});
        append(words, m_command.compileFlags);
        append(words, m_command.dependencyFlags);
        append(words, m_command.inputs);
        return tool(std::move(words));
    }

    Result<bool> compile(const std::string &input, const std::string &object)
    {
        std::vector<std::string> hostFlags{"-U_FORTIFY_SOURCE", "-idirafter", m_tools.toolkit.includes / "nvtx3"};
        if (!m_command.isOptimised)
            hostFlags.emplace_back("-O1");
        append(hostFlags, m_command.hostFlags);
        std::vector<std::string> dependencies = m_command.dependencyFlags;
        // Their defaults follow the object's name, and nvcc is given another.
        for (const auto &[flag, usual] :
             {std::pair("-MT", fs::path(object)), {"-MF", fs::path(object).replace_extension(".d")}})
            if (!m_command.dependencyFlags.empty() && !std::ranges::contains(dependencies, flag))
                append(dependencies, {flag, usual});
        if (m_command.language.empty() ? input.ends_with(".cu") : m_command.language == "cu")
            return compileCuda(input, object, std::move(hostFlags), std::move(dependencies));

        append(hostFlags, hostFlagsFor(m_tools));
        KP_TRY(writeScratchFile(m_scratch / "flags", responseFileOf(hostFlags)));
        std::vector<std::string> words{m_tools.toolkit.nvcc,
                                       "-ccbin",
                                       compiler(),
                                       "-Wno-deprecated-gpu-targets",
                                       "-c",
                                       input,
                                       "-o",
                                       object,
                                       "-Xcompiler",
                                       "@" + (m_scratch / "flags").string()};
        append(words, m_command.compileFlags);
        append(words, dependencies);
        if (!m_command.language.empty())
            append(words, {"-x", m_command.language});
        return tool(std::move(words));
    }

    Result<bool> compileCuda(const std::string &input, const std::string &object, std::vector<std::string> hostFlags,
                             std::vector<std::string> dependencies)
    {
        std::error_code error;
        const std::string path = fs::absolute(input, error).lexically_normal();
        SourceTree tree({KP_TRY(readFile(path)), path}, m_command.includePaths);
        const ScratchFolder scratch = KP_TRY(ScratchFolder::create(m_scratch));
        const Unit unit{.path = path,
                        .files = KP_TRY(tree.filesOf(path)).texts,
                        .defines = m_command.defines,
                        .includePaths = tree.includePaths(),
                        .isRelocatable = m_command.isRelocatable};
        const ToolOutcome outcome = KP_TRY(compileUnit(m_tools,
                                                       {unit, input, m_command.architecture, m_command.compileFlags,
                                                        std::move(dependencies), std::move(hostFlags), path + object},
                                                       scratch.path(), m_job));
        m_log += withoutResourceReport(outcome.log);
        if (outcome.succeeded
            && !fs::copy_file(scratch.path() / "unit.o", object, fs::copy_options::overwrite_existing, error))
            return fail(ErrorKind::Io, "Cannot write {}: {}.", object, error.message());
        return outcome.succeeded;
    }

    Result<bool> combine(const std::vector<std::string> &objects)
    {
        std::vector<std::string> words;
        if (m_command.goal == Goal::Archive) {
            words = {m_tools.toolkit.nvcc, "-ccbin", compiler(), "-Wno-deprecated-gpu-targets", "-lib", "-o",
                     outputOr("a.a")};
            append(words, objects);
            return tool(std::move(words));
        }
        words = {compiler(), "-o", outputOr("a.out")};
        append(words, m_command.hostFlags);
        words.emplace_back("-Wl,--start-group");
        append(words, objects);
        append(words, m_command.linkFlags);
        words.emplace_back("-Wl,--end-group");
        append(words, KP_TRY(cpuLinkFlags(m_tools.toolkit)));
        return tool(std::move(words));
    }

    Tools m_tools;
    NvccCommand m_command;
    const fs::path &m_scratch;
    const Job &m_job;
    std::string m_log;
};

} // namespace

Result<NvccOutcome> driveNvcc(const std::vector<std::string> &arguments, const Job &job)
{
    const Toolkit toolkit = KP_TRY(findToolkit());
    const NvccCommand command = KP_TRY(parseNvccCommand(arguments));
    NvccOutcome outcome{.log = command.isVerbose ? verboseLines(KP_TRY(prepareStandInToolkit(toolkit))) : ""};
    if (command.goal == Goal::Other) {
        outcome.nextCommand = {toolkit.nvcc};
        if (command.hostCompiler.empty())
            append(outcome.nextCommand, {"-ccbin", toolkit.hostCompiler});
        append(outcome.nextCommand, arguments);
        return outcome;
    }
    std::error_code ignored;
    const ScratchFolder scratch = KP_TRY(ScratchFolder::create(fs::temp_directory_path(ignored)));
    NvccDriver driver(toolkit, command, scratch.path(), job);
    outcome.succeeded = KP_TRY(driver.run());
    outcome.log += driver.log();
    if (outcome.succeeded && command.goal == Goal::Run) {
        outcome.nextCommand = {fs::absolute(driver.outputOr("a.out"), ignored)};
        append(outcome.nextCommand, command.runArguments);
    }
    return outcome;
}

} // namespace kernelpad::program
