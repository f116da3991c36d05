// Reads the kernels of tests/cases/twins, whose format twins.cuh describes.
#pragma once

#include "engine/base/Files.h"
#include "engine/project/ProjectFile.h"
#include "tests/support/Support.h"

#include <QRegularExpression>
#include <fmt/format.h>

namespace kernelpad::test {

struct Twin {
    Project project;
    QStringList kinds; // that may be found
    int line = 0; // of a finding of the last
    QString advice; // empty where any will do
    int firstLine = 0;
};

// The text of the comments before a kernel, by their keys.
using TwinNotes = std::map<QString, QString>;

inline Project twinProject(const std::string &file, const std::string &kernel, const std::string &blocks,
                           const std::string &threads, TwinNotes notes = {}, bool isCorrected = false)
{
    const auto note = [&](const char *key) {
        const QStringList versions = notes[key].split("=>");
        return (isCorrected ? versions.back() : versions.front()).trimmed().toStdString();
    };
    const std::string launch = note("Launch");
    const std::string text = fmt::format(
        R"(format = 1
        source = "{}"
        compile = {{ defines = [{}] }}
        buffer = [{{ name = "in", type = "int", shape = [4096], fill = "i + 1" }},
                  {{ name = "out", type = "int", shape = [4096] }},
                  {{ name = "zeros", type = "int", shape = [4096], fill = 0 }}, {}]
        {}
        [[launch]]
        kernel = "{}"
        {}
        args = ["in", "out", "zeros", {}]
        {}
        {})",
        file, isCorrected ? "\"FIXED\"" : "", note("Buffer"), note("Project"), kernel,
        launch.starts_with("block") ? "" : "block = [" + threads + "]", note("Argument"), launch,
        launch.starts_with("grid") ? "" : "grid = [" + blocks + "]");
    return must(parseProject(text, testFile("cases/twins/twin.kpad"))).project;
}

// The corrected ones come last, so that each version of the file is compiled once.
inline std::vector<std::pair<std::string, Twin>> twinsIn(const std::string &file)
{
    const QRegularExpression start(R"(^KERNEL(?:_WITH)?\((\w+), (\d+), (\d+)[,)])");
    const QRegularExpression mark(R"([;){] // ([a-z_]+)$)");
    const QRegularExpression noted(R"(^// (?:(Advice|Argument|Buffer|Launch|Project):| )( .*)$)");
    std::vector<std::pair<std::string, Twin>> twins;
    std::vector<std::pair<std::string, Twin>> corrected;
    TwinNotes notes;
    QString key;
    QRegularExpressionMatch kernel;
    Twin twin;
    int line = 0;
    for (const QString &text : QString::fromStdString(must(readFile(testFile("cases/twins/" + file)))).split('\n')) {
        ++line;
        if (const auto note = noted.match(text); note.hasMatch()) {
            key = note.hasCaptured(1) ? note.captured(1) : key;
            notes[key] += note.captured(2);
        } else if (const auto found = start.match(text); found.hasMatch()) {
            kernel = found;
            twin.advice = notes["Advice"].trimmed();
            twin.firstLine = line;
        } else if (const auto marked = mark.match(text); marked.hasMatch()) {
            twin.kinds << marked.captured(1);
            twin.line = line;
        } else if (text == "}" && kernel.hasMatch()) {
            const auto part = [&](int number) { return kernel.captured(number).toStdString(); };
            twin.project = twinProject(file, part(1), part(2), part(3), notes);
            twins.emplace_back(part(1), twin);
            if (twin.line != 0)
                corrected.emplace_back(part(1) + " corrected",
                                       Twin{twinProject(file, part(1), part(2), part(3), notes, true)});
            notes.clear();
            kernel = {};
            twin = {};
        }
    }
    twins.insert(twins.end(), corrected.begin(), corrected.end());
    return twins;
}

// With "line +3" for the third after a kernel's first.
inline QString withRelativeLines(const std::string &advice, int firstLine)
{
    const QRegularExpression numbered(R"(line (\d+))");
    QString text = QString::fromStdString(advice);
    for (QRegularExpressionMatch found; (found = numbered.match(text)).hasMatch();)
        text.replace(found.capturedStart(1), found.capturedLength(1),
                     QString::asprintf("%+d", found.captured(1).toInt() - firstLine));
    return text;
}

} // namespace kernelpad::test
