#include "engine/program/exec/NvccCommand.h"

#include "engine/base/Fail.h"
#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/compiler/Flags.h"
#include "engine/program/build/BuildFlags.h"

#include <algorithm>
#include <deque>

namespace kernelpad::program {
namespace {

bool isAmong(std::string_view name, std::string_view names)
{
    return std::ranges::contains(split(names, ' '), name);
}

constexpr std::string_view flagsWithValues =
    "-o --output-file -odir --output-directory -x --x -ccbin --compiler-bindir -arch --gpu-architecture -code "
    "--gpu-code -gencode --generate-code -rdc --relocatable-device-code -Xcompiler --compiler-options -Xlinker "
    "--linker-options -Xptxas --ptxas-options -Xcudafe -Xnvlink --nvlink-options -Xfatbin -Xarchive -optf "
    "--options-file -I --include-path -isystem --system-include -include --pre-include -D --define-macro -U "
    "--undefine-macro -l --library -L --library-path -O --optimize -std --std -MF --dependency-output -MT "
    "--dependency-target-name -cudart --cudart -cudadevrt --cudadevrt -keep-dir --keep-dir -t --threads -run-args "
    "--run-args -maxrregcount --maxrregcount -ftz --ftz -prec-div --prec-div -prec-sqrt --prec-sqrt -fmad --fmad "
    "-default-stream --default-stream -Werror --Werror -diag-error --diag-error -diag-warn --diag-warn -diag-suppress "
    "--diag-suppress -m --machine -dopt --dopt -split-compile --split-compile -target-dir --target-directory "
    "-compress-mode --compress-mode -Ofc --Ofast-compile -ftemplate-depth --ftemplate-depth";

// Both builds are made whatever these say, and nothing is linked for a GPU.
constexpr std::string_view droppedFlags =
    "-G --device-debug -dopt --dopt -lineinfo --generate-line-info -dlto --dlink-time-opt -lto --lto -cudart --cudart "
    "-cudadevrt --cudadevrt -keep --keep -save-temps --save-temps -keep-dir --keep-dir -t --threads -Xnvlink "
    "--nvlink-options -Xfatbin -nodlink --no-device-link -link --link -res-usage --resource-usage -static";

// For nvcc itself, which makes no code that runs.
constexpr std::string_view otherGoals =
    "-E --preprocess -M --generate-dependencies -MM --generate-nonsystem-dependencies -ptx --ptx -cuda --cuda "
    "-optix-ir --optix-ir -ltoir --ltoir -dryrun --dryrun -V --version -h --help -arch-ls --list-gpu-arch -code-ls "
    "--list-gpu-code";

// nvcc splits these at commas, and a shell splits the parts at spaces.
std::vector<std::string> listedWords(std::string_view list)
{
    const std::string kept = replaced(replaced(list, "\\,", "\x01"), "-Wl,", "-Wl\x01");
    std::vector<std::string> words = shellWords({replaced(kept, ",", " ")});
    for (std::string &word : words)
        std::ranges::replace(word, '\x01', ',');
    return words;
}

class NvccParser {
public:
    Result<NvccCommand> parse(std::vector<std::string> words)
    {
        m_words.assign(words.begin(), words.end());
        while (!m_words.empty()) {
            const std::string word = next();
            if (word.starts_with('-') && word.size() > 1)
                KP_TRY(takeFlag(word));
            else if (word.starts_with('@'))
                KP_TRY(expand(word.substr(1)));
            else
                m_command.inputs.push_back(word);
        }
        if (!m_command.imageExtension.empty())
            m_command.goal = NvccCommand::Goal::Image;
        if (m_isOther || m_command.inputs.empty())
            m_command.goal = NvccCommand::Goal::Other;
        return std::move(m_command);
    }

private:
    std::string next()
    {
        std::string word = std::move(m_words.front());
        m_words.pop_front();
        return word;
    }

    Result<> expand(const std::string &file)
    {
        constexpr int maxFiles = 100;
        if (++m_files > maxFiles)
            return fail("The options file {} includes itself.", file);
        const std::vector<std::string> words = shellWords({KP_TRY(readFile(file))});
        m_words.insert(m_words.begin(), words.begin(), words.end());
        return {};
    }

    Result<> takeFlag(const std::string &word)
    {
        std::string name = word.substr(0, word.find('='));
        std::string value = word.substr(std::min(name.size() + 1, word.size()));
        const bool isKnown = isAmong(name, flagsWithValues);
        if (isKnown && name == word) {
            if (m_words.empty())
                return fail("The flag {} needs a value.", word);
            value = next();
        } else if (!isKnown && isAmong(word.substr(0, 2), "-I -D -U -l -L -O") && !isAmong(name, droppedFlags)
                   && !isAmong(name, "-lib -ltoir -ldir")) {
            name = word.substr(0, 2);
            value = word.substr(2);
        } else if (!isKnown) {
            takeSwitch(word);
            return {};
        }
        if (isAmong(name, "-optf --options-file"))
            return expand(value);
        if (!isAmong(name, droppedFlags))
            takeOption(name, value);
        return {};
    }

    void takeSwitch(const std::string &word)
    {
        using enum NvccCommand::Goal;
        if (isAmong(word, otherGoals)) {
            m_isOther = true;
        } else if (isAmong(word, "-cubin --cubin -fatbin --fatbin")) {
            m_command.imageExtension = word.substr(word.rfind('-') + 1);
        } else if (isAmong(word, "-c --compile -dc --device-c -dw --device-w")) {
            m_command.goal = Objects;
            m_command.isRelocatable |= isAmong(word, "-dc --device-c");
        } else if (isAmong(word, "-dlink --device-link")) {
            m_command.goal = DeviceLink;
        } else if (isAmong(word, "-lib --lib")) {
            m_command.goal = Archive;
        } else if (isAmong(word, "-run --run")) {
            m_command.goal = Run;
        } else if (isAmong(word, "-v --verbose")) {
            m_command.isVerbose = true;
        } else if (isAmong(word, "-shared --shared") || word.starts_with("-Wl,")) {
            m_command.linkFlags.push_back(word == "--shared" ? "-shared" : word);
        } else if (isAmong(word, "-MD -MMD -MP --generate-dependencies-with-compile --generate-dependency-targets")) {
            m_command.dependencyFlags.push_back(word);
        } else if (isAmong(word, "-fopenmp -pthread -fPIC")) {
            m_command.hostFlags.push_back(word);
        } else if (!isAmong(word.substr(0, word.find('=')), droppedFlags)) {
            m_command.compileFlags.push_back(word);
        }
    }

    void takeOption(const std::string &name, const std::string &value)
    {
        NvccCommand &to = m_command;
        if (isAmong(name, "-o --output-file")) {
            to.output = value;
        } else if (isAmong(name, "-odir --output-directory")) {
            to.outputFolder = value;
        } else if (isAmong(name, "-x --x")) {
            to.language = value;
        } else if (isAmong(name, "-ccbin --compiler-bindir")) {
            to.hostCompiler = value;
        } else if (isAmong(name, "-arch --gpu-architecture -code --gpu-code -gencode --generate-code")) {
            to.architecture = value.contains("_90a") ? "sm_90a" : to.architecture;
        } else if (isAmong(name, "-rdc --relocatable-device-code")) {
            to.isRelocatable = value == "true";
        } else if (isAmong(name, "-MF --dependency-output -MT --dependency-target-name")) {
            to.dependencyFlags.insert(to.dependencyFlags.end(), {name, value});
        } else if (isAmong(name,
                           "-Xcompiler --compiler-options -Xlinker --linker-options -l --library -L "
                           "--library-path -run-args --run-args")) {
            const bool isPath = isAmong(name, "-L --library-path");
            for (const std::string &word : isPath ? std::vector{value} : listedWords(value))
                takeListed(name, word);
        } else {
            to.isOptimised |= isAmong(name, "-O --optimize");
            if (isAmong(name, "-D --define-macro"))
                to.defines.push_back(value);
            const std::string folders = isAmong(name, "-I --include-path") ? value : "";
            for (const std::string_view folder : split(folders, ','))
                if (std::error_code ignored; !folder.empty())
                    to.includePaths.push_back(std::filesystem::absolute(folder, ignored).lexically_normal());
            to.compileFlags.insert(to.compileFlags.end(), {name, value});
        }
    }

    void takeListed(const std::string &name, const std::string &word)
    {
        NvccCommand &to = m_command;
        if (isAmong(name, "-Xcompiler --compiler-options")) {
            to.isOptimised |= word.starts_with("-O");
            to.hostFlags.push_back(word);
        } else if (isAmong(name, "-Xlinker --linker-options")) {
            to.linkFlags.insert(to.linkFlags.end(), {"-Xlinker", word});
        } else if (isAmong(name, "-L --library-path")) {
            to.linkFlags.push_back("-L" + word);
        } else if (isAmong(name, "-run-args --run-args")) {
            to.runArguments.push_back(word);
        } else if (!isNvidiaLibrary(word)) {
            to.linkFlags.push_back("-l" + word);
        }
    }

    std::deque<std::string> m_words;
    NvccCommand m_command;
    bool m_isOther = false;
    int m_files = 0;
};

} // namespace

Result<NvccCommand> parseNvccCommand(std::vector<std::string> words)
{
    return NvccParser().parse(std::move(words));
}

} // namespace kernelpad::program
