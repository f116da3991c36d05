#include "app/cli/Interruption.h"
#include "app/cli/ProgramCommands.h"
#include "app/cli/RunReport.h"
#include "engine/base/Installation.h"
#include "engine/base/Log.h"
#include "engine/estimate/Estimate.h"
#include "engine/tasks/Worker.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <fmt/format.h>
#include <utility>

namespace kernelpad::cli {
namespace {

class CommandLine {
public:
    CommandLine()
    {
        m_app.set_version_flag("--version", std::string(version()));
        m_app.footer(
            "Exit status: 0 all is well; 1 a check failed or there is a finding; 2 bad usage, project or data;\n"
            "3 the source does not compile.");
        Arguments &to = m_arguments;

        CLI::App *run = addProjectCommand(
            "run", "Compile and run a project, a program with main(), or a kernel on a guessed launch", runCommand);
        addDeviceOptions(run);
        addRemoteOption(run);
        run->add_flag("--watch", to.watches,
                      "Run again whenever the project, its source, a header or its data changes");
        addSearchOptions(run, "On the CPU device, search all of the run for bugs, and count memory traffic");
        run->add_option("--save", to.saveFolder, "Write every buffer as DIR/NAME.npy, or into one .npz or .safetensors")
            ->type_name("DIR|FILE");
        addRepeatable(run, "--write", to.writes, "BUFFER=FILE",
                      "Write one buffer, in the format of the file's extension");

        run->add_option("--lines", to.lines, "List each line's counters: its own, or with the functions that it calls")
            ->check(CLI::IsMember({"own", "calls"}))
            ->needs("--analyze");
        run->add_flag("--time", to.timed, "On a GPU, sample each launch until its spread settles");
        run->add_flag("--warm", to.warmCache, "Leave the L2 cache warm between samples")->needs("--time");

        addProgramOptions(run, "Save this launch of a program, counted from 0, as a project with its data");
        run->add_option("--to", to.output, "The project to write")->type_name("FILE.kpad")->needs("--launch");
        run->get_option("--launch")->needs("--to");
        run->add_flag("--timeline", to.showsTimeline, "List a program's allocations, copies, launches and waits");
        addGpuOption(run, "On the CPU device, the GPU that a program's timeline and events are estimated for");

        CLI::App *exec =
            m_app.add_subcommand("exec", "Run the command after --, with an nvcc whose programs use the CPU device");
        exec->callback([this] { m_command = execCommand; });
        exec->add_option("--report", to.output, "Write the findings as JSON")->type_name("FILE.json");
        exec->add_flag("--analyze", to.analyse, "Search for bugs with no time budget");
        exec->add_flag("--no-analyze", to.noAnalyse, "Do not search for bugs")->excludes("--analyze");

        CLI::App *trace =
            addProjectCommand("trace", "List the accesses to one element, or by one thread", traceCommand);
        trace->add_option("--element", to.element, "An element of a buffer or shared array, by its flat index")
            ->type_name("NAME:INDEX");
        trace->add_option("--block", to.block, "The thread's block, or the one block to watch for --element")
            ->type_name("X,Y,Z");
        trace->add_option("--thread", to.thread, "A thread of that block")->type_name("X,Y,Z")->excludes("--element");
        trace->add_option("--device", to.device, "Where a program runs up to its launch; by default the CPU device")
            ->type_name("cpu|gpu|gpu:N");
        addRemoteOption(trace);
        addTimeoutOption(trace);
        addProgramOptions(trace, "Which launch of a program, counted from 0; by default the first");

        CLI::App *sweep =
            addProjectCommand("sweep", "Time and check every combination of some constants' values", sweepCommand);
        addDeviceOptions(sweep);
        addRemotesOption(sweep);
        addGpuOption(sweep, "On the CPU device, rank by estimates for this GPU");
        addSearchOptions(sweep, "Search all of each variant for bugs, however long it takes");
        addRepeatable(sweep, "--over", to.axes, "NAME=V1,V2,...",
                      "Values, types, or ranges: 1..8, 0..100:25, 32..1024*2")
            ->required();
        addRepeatable(sweep, "--where", to.constraints, "CONDITION",
                      "Only where this holds: \"BM * BN <= 4096\", \"T != half\"");
        sweep
            ->add_option("--budget", to.budgetSeconds,
                         "Search for the best variant for this long, in place of trying all")
            ->type_name("SECONDS")
            ->check(CLI::PositiveNumber.description(""));
        sweep->add_flag("--require-all", to.requiresAll, "Exit with 1 unless every variant passes")
            ->excludes("--budget");
        sweep->add_flag("--fresh", to.fresh, "Also run the variants that an earlier sweep measured");
        sweep->add_flag("--adopt", to.adopts, "Save the fastest variant's constants in the project");
        sweep->add_flag("--warm", to.warmCache, "Leave the L2 cache warm between samples");
        sweep->add_option("--csv", to.output, "Also write the table to a file")->type_name("FILE");

        CLI::App *estimate =
            addProjectCommand("estimate", "Say how long each launch would take on a GPU, and why", estimateCommand);
        addGpuOption(estimate, "The GPU to model");
        addTimeoutOption(estimate);
        addProgramOptions(estimate, "");
        estimate->remove_option(estimate->get_option("--launch"));

        addCompareCommand();

        addProjectCommand("export", "Write the project as one program that nvcc builds", exportCommand)
            ->add_option("--to", to.output, "The file to write")
            ->type_name("PROGRAM.cu")
            ->required();

        CLI::App *compile =
            addProjectCommand("compile", "Compile, and list the kernels or print what they became", compileCommand);
        compile->add_option("--emit", to.emit, "Print this instead of the list")
            ->check(CLI::IsMember({"ptx", "sass", "cubin"}));
        compile->add_option("-o,--output", to.output, "Write what --emit names to a file")
            ->type_name("FILE")
            ->needs("--emit");
        compile
            ->add_flag("--lines", to.annotates, "Say which line each instruction is from, and where that was inlined")
            ->needs("--emit");
        compile->add_option("--arch", to.architecture, "Such as sm_80; by default the project's, or the device's");

        addRemoteOption(addCommand("devices", "List the GPUs and the CPU device", devicesCommand));
        addCommand("doctor", "Say which driver, NVRTC and devices were found, and what to do", doctorCommand);
        CLI::App *setup = addCommand("setup", "Fetch the toolkit's parts that this installation lacks", setupCommand);
        setup->add_flag("-y,--yes", to.isAgreed, "Accept their licences without being asked");
        setup->add_option("--to", to.output, "Prepare a folder for machines with no network")->type_name("FOLDER");
        setup->add_flag("--gpu", to.wantsGpuLibraries, "With NVIDIA's cuBLAS and cuRAND, also where there is no GPU");
        addRemoteOption(setup);
        addLessonCommands();

        addCommand("install-worker", "Copy this release's worker to a server, through ssh", installWorkerCommand)
            ->add_option("HOST", to.host, "As ssh knows it: gpubox, me@gpu.example.org")
            ->required()
            ->type_name("");

        m_app.add_subcommand("worker", "Serve a window or a --remote command on standard input and output")
            ->callback(serveAsWorker);
        m_app.require_subcommand(0, 1);
    }

    int execute(int count, char **words)
    {
        Answer answer;
        Status status = Status::Refused;
        if (char **dashes = std::ranges::find(words, words + count, std::string_view("--"));
            dashes != words + count && (dashes > words + 2 || words[1] == std::string_view("exec"))) {
            m_arguments.rest.assign(dashes + 1, words + count);
            count = static_cast<int>(dashes - words);
        }
        try {
            m_app.parse(count, words);
            if (m_command) {
                const Result<Status> done = m_command(m_arguments, answer);
                status = done ? *done : answer.refuse(done.error());
            } else {
                answer.remarks = m_app.help();
            }
        } catch (const CLI::Success &helpOrVersion) {
            return m_app.exit(helpOrVersion);
        } catch (const CLI::ParseError &error) {
            m_arguments.json = std::ranges::contains(words, words + count, std::string_view("--json"));
            beginRunReport(answer);
            answer.refuse({.message = fmt::format("{}. See kernelpad-cli --help.", error.what())});
        } catch (const std::bad_alloc &) {
            answer.refuse({ErrorKind::OutOfMemory, "Out of memory."});
        }
        return std::to_underlying(answer.print(m_arguments.json) ? status : Status::Refused);
    }

private:
    CLI::App *addCommand(const std::string &name, const std::string &description, Command command)
    {
        CLI::App *added = m_app.add_subcommand(name, description)->callback([this, command] { m_command = command; });
        added->add_flag("--json", m_arguments.json, "Print one JSON object, and nothing else, on standard output");
        return added;
    }

    CLI::App *addProjectCommand(const std::string &name, const std::string &description, Command command)
    {
        CLI::App *added = addCommand(name, description, command);
        added->add_option("FILE", m_arguments.file, "A .kpad project, or a .cu, .ptx or .cubin")
            ->required()
            ->type_name("");
        addRepeatable(added, "--set", m_arguments.settings, "NAME=VALUE", "Change one of the project's constants");
        addRepeatable(added, "--flag", m_arguments.flags, "FLAG", "Add a compiler flag, written as --flag=-G");
        return added;
    }

    void addSearchOptions(CLI::App *command, const std::string &analyseHelp)
    {
        command->add_flag("--analyze", m_arguments.analyse, analyseHelp);
        command
            ->add_flag("--no-analyze", m_arguments.noAnalyse, "Do not search for races, undefined values and the like")
            ->excludes("--analyze");
    }

    void addCompareCommand()
    {
        CLI::App *compare = addProjectCommand(
            "compare", "Set two versions side by side: source, SASS, registers, counters and time", compareCommand);
        compare
            ->add_option("OTHER", m_arguments.otherFile, "The second version: a project, or a source for FILE's tables")
            ->type_name("");
        addRepeatable(compare, "--then", m_arguments.otherSettings, "NAME=VALUE",
                      "Change a constant in the second version only");
        compare->add_flag("--sass", m_arguments.showsSass, "Also show how the machine code differs");
        compare->add_flag("--warm", m_arguments.warmCache, "Leave the L2 cache warm between samples");
        compare->add_flag("--no-analyze", m_arguments.noAnalyse, "Do not search the versions for bugs");
        addDeviceOptions(compare);
    }

    void addLessonCommands()
    {
        CLI::App *grade = addCommand("grade", "Run a lesson's tests on the work of a class", gradeCommand);
        grade->add_option("LESSON", m_arguments.file, "A .kpad with a [lesson] table")->required()->type_name("");
        grade
            ->add_option("FOLDER", m_arguments.submissions,
                         "Holds the .cu or .kpad files; or a zip, such as Moodle's or Canvas's")
            ->required()
            ->type_name("");
        grade->add_option("--csv", m_arguments.output, "Also write the table to a file")->type_name("FILE");
        addRepeatable(grade, "--set", m_arguments.settings, "NAME=VALUE", "Change one of the lesson's constants");
        grade->add_option("--gradebook", m_arguments.gradebook, "Write the points as the zip's platform imports them")
            ->type_name("FILE.csv");
        grade->add_option("--feedback", m_arguments.feedback, "Write a text for each student")
            ->type_name("DIR|FILE.zip");
        grade
            ->add_option("--gradescope", m_arguments.gradescope,
                         "Write each student's results.json; for one .json, FOLDER is one student's")
            ->type_name("DIR|FILE.json");
        grade->add_flag("--by-folder", m_arguments.byFolder,
                        "Each subfolder is one student's, however many answers it holds");
        addSearchOptions(grade, "Search all of each run for bugs, and give the counters");
        addRemotesOption(grade);
        addTimeoutOption(grade, "For the launches of each test; by default 10");

        CLI::App *handout =
            addCommand("handout", "Write a lesson without its hidden tests and solution", handoutCommand);
        handout->add_option("LESSON", m_arguments.file, "A .kpad with a [lesson] table")->required()->type_name("");
        handout->add_option("--to", m_arguments.handout, "The class's copy")
            ->type_name("FILE.kpad|FILE.zip")
            ->required();
    }

    static CLI::Option *addRepeatable(CLI::App *command, const std::string &flag, std::vector<std::string> &values,
                                      const std::string &form, const std::string &description)
    {
        return command->add_option(flag, values, description)->type_name(form)->allow_extra_args(false);
    }

    void addProgramOptions(CLI::App *command, const std::string &launchDescription)
    {
        command->footer("The words after -- are a program's arguments.");
        command->add_option("--kernel", m_arguments.kernel, "Run only this kernel, on a guessed launch")
            ->type_name("NAME");
        command->add_option("--launch", m_arguments.launch, launchDescription)->type_name("N");
        command->add_flag("--unconfined", m_arguments.unconfined,
                          "Run a program even where the kernel cannot confine it");
    }

    void addGpuOption(CLI::App *command, std::string_view description)
    {
        std::string names;
        for (const estimate::GpuName &gpu : estimate::knownGpus())
            names += (names.empty() ? "" : "|") + gpu.id;
        command
            ->add_option("--gpu", m_arguments.gpu, fmt::format("{}; by default {}", description, estimate::defaultGpu))
            ->type_name(names);
    }

    void addRemoteOption(CLI::App *command)
    {
        command
            ->add_option("--remote", m_arguments.remote,
                         "A command that starts a worker: \"ssh gpubox kernelpad-cli worker\"")
            ->type_name("COMMAND");
    }

    void addRemotesOption(CLI::App *command)
    {
        addRepeatable(command, "--remote", m_arguments.remotes, "COMMAND",
                      "A command that starts a worker; give several to share the work");
    }

    void addDeviceOptions(CLI::App *command)
    {
        command
            ->add_option("--device", m_arguments.device,
                         "By default the first GPU, or the CPU device where there is none")
            ->type_name("cpu|gpu|gpu:N");
        addTimeoutOption(command);
        command->add_option("--arch", m_arguments.architecture, "Compile for this architecture, such as sm_80")
            ->type_name("sm_XX");
    }

    void addTimeoutOption(CLI::App *command, const std::string &description = "End the launches after this long")
    {
        command->add_option("--timeout", m_arguments.timeoutSeconds, description)
            ->type_name("SECONDS")
            ->check(CLI::PositiveNumber.description(""));
    }

    CLI::App m_app{"Kernelpad compiles and runs CUDA kernels, on a GPU or without one.", "kernelpad-cli"};
    Arguments m_arguments;
    Command m_command = nullptr;
};

} // namespace
} // namespace kernelpad::cli

int main(int count, char **words)
{
    kernelpad::logLine("start", "kernelpad-cli {} {}", kernelpad::version(), count > 1 ? words[1] : "");
    if (count > 1 && words[1] == std::string_view("nvcc"))
        return kernelpad::cli::nvccCommand({words + 2, words + count});
    const int status = kernelpad::cli::CommandLine().execute(count, words);
    kernelpad::cli::dieIfInterrupted();
    return status;
}
