#include "ui/document/Examples.h"

#include "engine/base/Files.h"
#include "engine/base/Installation.h"
#include "engine/base/Text.h"
#include "engine/project/ProjectFile.h"
#include "ui/common/Strings.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace kernelpad::ui {
namespace {

bool liesBelow(const std::filesystem::path &path, const std::filesystem::path &folder)
{
    std::error_code ignored;
    return !path.empty()
        && weakly_canonical(path, ignored).string().starts_with(weakly_canonical(folder, ignored).string() + '/');
}

} // namespace

std::vector<Example> bundledExamples()
{
    const std::string index = readFile(resourceFolder() / "examples/topics.json").value_or("");
    std::vector<Example> examples;
    for (const QJsonValue topic : QJsonDocument::fromJson(QByteArray::fromStdString(index)).array())
        for (const QJsonValue name : topic["examples"].toArray()) {
            const auto file = exampleFile(name.toString().toStdString());
            if (const auto loaded = loadProject(file))
                examples.push_back({topic["topic"].toString(), toQt(loaded->project.title), file});
        }
    return examples;
}

std::filesystem::path exampleFile(const std::string &name)
{
    return resourceFolder() / "examples" / name / (replaced(name, "-", "_") + ".kpad");
}

bool isBundled(const std::filesystem::path &path)
{
    return liesBelow(path, resourceFolder());
}

bool isExample(const std::filesystem::path &path)
{
    return liesBelow(path, resourceFolder() / "examples");
}

} // namespace kernelpad::ui
