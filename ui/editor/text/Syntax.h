#pragma once

#include <QString>
#include <memory>

namespace KSyntaxHighlighting {
class Definition;
class Repository;
} // namespace KSyntaxHighlighting

namespace kernelpad::ui {

enum class Language : std::uint8_t { Plain, Cuda, Ptx, Sass };

Language languageOfFile(const QString &path);

// The definitions in resources/syntax. Loading them takes milliseconds, so a window's views share one Syntax.
class Syntax {
public:
    Syntax();
    ~Syntax();

    KSyntaxHighlighting::Definition definition(Language language) const;

private:
    std::unique_ptr<KSyntaxHighlighting::Repository> m_repository;
};

} // namespace kernelpad::ui
