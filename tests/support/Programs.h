#pragma once

#include "engine/base/Installation.h"
#include "engine/program/process/Confinement.h"
#include "tests/support/Support.h"

#include <QProcess>
#include <nlohmann/json.hpp>

// For tests that run the whole programs of tests/programs through the command line.
namespace kernelpad::test::programs {

struct Ran {
    int status = 0;
    std::string output;
    std::string errors;

    nlohmann::json json() const { return nlohmann::json::parse(output); }
};

inline QString cliPath()
{
    return (installationRoot() / "bin/kernelpad-cli").c_str();
}

inline Ran cliIn(const std::filesystem::path &folder, const QStringList &arguments, const QByteArray &input = {})
{
    QProcess process;
    process.setWorkingDirectory(folder.c_str());
    process.start(cliPath(), arguments);
    process.write(input);
    process.closeWriteChannel();
    process.waitForFinished(-1);
    return {process.exitCode(), process.readAllStandardOutput().toStdString(),
            process.readAllStandardError().toStdString()};
}

// A copy of those programs, with a cache of its own.
class ProgramFixture : public QObject {
protected:
    std::filesystem::path folder(std::string_view name) const { return m_scratch.path("repository") / name; }

    void copyPrograms()
    {
        if (!program::canConfine())
            QSKIP("This kernel has no Landlock.");
        qputenv("XDG_CACHE_HOME", m_scratch.path("cache").c_str());
        std::filesystem::copy(testFile("programs"), folder(""), std::filesystem::copy_options::recursive);
        std::filesystem::create_directory(folder(".git"));
    }

    Scratch m_scratch;
};

} // namespace kernelpad::test::programs
