#pragma once

#include <QStringList>
#include <map>

namespace kernelpad::ui {

class Syntax;

struct Builtin {
    QString signature;
    QString help;
};

// The words of CUDA itself: the built-ins of resources/syntax/builtins.json, and the syntax definition's keywords.
class Vocabulary {
public:
    explicit Vocabulary(const Syntax &syntax);

    const Builtin *builtin(const QString &name) const;
    const QStringList &words() const { return m_words; }

private:
    std::map<QString, Builtin> m_builtins;
    QStringList m_words;
};

} // namespace kernelpad::ui
