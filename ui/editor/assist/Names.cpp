#include "ui/editor/assist/Names.h"

#include "ui/editor/text/Positions.h"

#include <QHash>
#include <QRegularExpression>
#include <algorithm>

namespace kernelpad::ui {

namespace {

// Looking back no further keeps a file that is one huge line from costing the square of its length.
constexpr qsizetype longestLeadIn = 200;
constexpr qsizetype mostCommentLines = 6;

// The part of its line that comes before `position`.
QStringView leadIn(QStringView text, qsizetype position)
{
    const QStringView before = text.first(position).right(longestLeadIn);
    return before.mid(before.lastIndexOf('\n') + 1);
}

bool isProse(QStringView before)
{
    return before.contains(u"//") || before.trimmed().startsWith(u"* ") || before.count('"') % 2 == 1
        || before.lastIndexOf(u"/*") > before.lastIndexOf(u"*/");
}

QStringView wordFrom(QStringView text, qsizetype start)
{
    const QStringView rest = text.mid(start);
    return rest.first(std::ranges::find_if_not(rest, isWordCharacter) - rest.begin());
}

bool startsWord(QStringView text, qsizetype position)
{
    return position == 0 || !isWordCharacter(text[position - 1]);
}

// Whether a name after this text is being declared: "#define ", "const float *", or "int a = 0, ".
bool introducesName(QStringView before)
{
    static const QRegularExpression shape(
        R"(^\s*#\s*define\s+$)"
        R"(|(^|[;{]|\bfor\s*\(|^\s*(\w+[\s*&]+)+\w+\s*\(([^()]*,)?|^[^()=]*,|\btemplate\s*<)\s*)"
        R"((?!(return|else|case|goto|do|new|delete)\b)(extern\s*"C"\s*)?([A-Za-z_][\w:]*+(<[^;()]*>)?[\s*&]++)+$)"
        R"(|(^|[;{])\s*(?!return\b)[A-Za-z_]\w*\s+[^;(){}]*\w[^;(){}]*,[\s*]*$)");
    return !isProse(before) && shape.matchView(before).hasMatch();
}

NameDeclaration declarationAt(QStringView text, qsizetype position)
{
    qsizetype start = position - leadIn(text, position).size();
    const QStringView rest = text.mid(start, 2 * longestLeadIn);
    NameDeclaration declaration{position, rest.left(rest.indexOf('\n')).trimmed().toString()};
    QStringList comment;
    while (start > 0 && comment.size() < mostCommentLines) {
        const QStringView above = leadIn(text, start - 1);
        if (!above.trimmed().startsWith(u"//"))
            break;
        comment.prepend(above.trimmed().mid(2).trimmed().toString());
        start -= above.size() + 1;
    }
    declaration.comment = comment.join(' ');
    return declaration;
}

} // namespace

QStringList namesStartingWith(QStringView text, QStringView prefix, qsizetype position)
{
    QHash<QStringView, qsizetype> distances;
    for (qsizetype at = 0; (at = text.indexOf(prefix, at, Qt::CaseInsensitive)) >= 0 && at < text.size(); ++at) {
        if (at == position || !startsWord(text, at) || text[at].isDigit())
            continue;
        const QStringView word = wordFrom(text, at);
        const qsizetype distance = std::abs(at - position);
        if (const auto known = distances.find(word); known != distances.end())
            *known = std::min(*known, distance);
        else if (!word.isEmpty() && !isProse(leadIn(text, at)))
            distances.insert(word, distance);
    }

    std::vector<std::pair<qsizetype, QStringView>> ranked;
    for (const auto &[word, distance] : distances.asKeyValueRange())
        ranked.emplace_back(distance, word);
    std::ranges::sort(ranked);
    QStringList names;
    for (const auto &[distance, word] : ranked)
        names.append(word.toString());
    return names;
}

std::optional<NameDeclaration> declarationOf(QStringView text, QStringView name, qsizetype position)
{
    if (name.isEmpty() || name.front().isDigit())
        return std::nullopt;
    const auto declares = [&](qsizetype at) {
        return startsWord(text, at) && wordFrom(text, at) == name && introducesName(leadIn(text, at));
    };
    for (qsizetype at = position; at >= 0 && (at = text.lastIndexOf(name, at)) >= 0; --at) {
        if (declares(at))
            return declarationAt(text, at);
    }
    for (qsizetype at = position; (at = text.indexOf(name, at)) >= 0; ++at) {
        if (declares(at))
            return declarationAt(text, at);
    }
    return std::nullopt;
}

QString includedName(const QString &line)
{
    static const QRegularExpression include(R"(^\s*#\s*include\s*["<]([^">]+)[">])");
    return include.match(line).captured(1);
}

} // namespace kernelpad::ui
