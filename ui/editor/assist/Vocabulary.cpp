#include "ui/editor/assist/Vocabulary.h"

#include "engine/base/Files.h"
#include "engine/base/Installation.h"
#include "ui/editor/text/Syntax.h"

#include <KSyntaxHighlighting/Definition>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace kernelpad::ui {

Vocabulary::Vocabulary(const Syntax &syntax)
{
    const std::string json = readFile(resourceFolder() / "syntax/builtins.json").value_or("");
    for (const QJsonValue entry : QJsonDocument::fromJson(QByteArray::fromStdString(json)).array()) {
        m_words.append(entry["name"].toString());
        m_builtins[m_words.back()] = {entry["signature"].toString(), entry["help"].toString()};
    }
    const KSyntaxHighlighting::Definition cuda = syntax.definition(Language::Cuda);
    for (const QString &list : cuda.keywordLists())
        m_words += cuda.keywordList(list);
    m_words.sort(Qt::CaseInsensitive);
    m_words.removeDuplicates();
}

const Builtin *Vocabulary::builtin(const QString &name) const
{
    const auto found = m_builtins.find(name);
    return found == m_builtins.end() ? nullptr : &found->second;
}

} // namespace kernelpad::ui
