#pragma once

#include <QStringList>
#include <optional>

namespace kernelpad::ui {

// What a source's text alone says about its names. It is judged by shape, so it works on half-typed code too.

// The identifiers that start with `prefix` in either letter case, the nearest to `position` first. The one that
// starts at `position` is being typed, and is left out.
QStringList namesStartingWith(QStringView text, QStringView prefix, qsizetype position);

struct NameDeclaration {
    qsizetype position = 0; // of the name
    QString line;
    QString comment; // the // lines just above
};

// The last declaration of `name` at or before `position`, or else the first after it.
std::optional<NameDeclaration> declarationOf(QStringView text, QStringView name, qsizetype position);

// The x of `#include "x"` or `#include <x>`; empty for any other line.
QString includedName(const QString &line);

} // namespace kernelpad::ui
