#pragma once

#include "engine/base/Installation.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

namespace kernelpad::test {

struct Ran {
    int status = 0;
    std::string output;
    std::string errors;

    std::string text() const { return output + errors; }
    QJsonObject json() const { return QJsonDocument::fromJson(QByteArray::fromStdString(output)).object(); }
};

inline Ran execute(const QString &program, const QStringList &arguments)
{
    QProcess process;
    process.start(program, arguments);
    process.waitForFinished(-1);
    return {process.exitStatus() == QProcess::NormalExit && process.error() != QProcess::FailedToStart
                ? process.exitCode()
                : -1,
            process.readAllStandardOutput().toStdString(), process.readAllStandardError().toStdString()};
}

inline Ran cli(const QStringList &arguments)
{
    return execute((installationRoot() / "bin/kernelpad-cli").c_str(), arguments);
}

} // namespace kernelpad::test
