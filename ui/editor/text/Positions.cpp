#include "ui/editor/text/Positions.h"

#include "ui/common/Strings.h"

#include <QTextBlock>
#include <algorithm>

namespace kernelpad::ui {

QTextCursor cursorAt(QTextDocument &document, int line, int byteColumn)
{
    const QTextBlock block = document.findBlockByNumber(std::clamp(line, 1, document.blockCount()) - 1);
    const QString text = block.text();
    const auto offset =
        byteColumn > 0 ? QString::fromUtf8(text.toUtf8().left(byteColumn - 1)).size() : indentLength(text);
    QTextCursor cursor(block);
    cursor.setPosition(block.position() + static_cast<int>(std::min(offset, text.size())));
    return cursor;
}

std::vector<QTextCursor> selectionsOf(QTextDocument &document, std::string_view text, std::vector<TextRange> ranges)
{
    std::ranges::sort(ranges, {}, &TextRange::begin);
    std::size_t scanned = 0;
    std::size_t lineStart = 0;
    int line = 1;
    const auto advanceTo = [&](std::uint64_t offset) {
        for (; scanned < std::min<std::uint64_t>(offset, text.size()); ++scanned) {
            if (text[scanned] == '\n') {
                ++line;
                lineStart = scanned + 1;
            }
        }
        return cursorAt(document, line, static_cast<int>(scanned - lineStart) + 1);
    };

    std::vector<QTextCursor> selections;
    for (const TextRange &range : ranges) {
        QTextCursor selection = advanceTo(range.begin);
        selection.setPosition(advanceTo(range.end).position(), QTextCursor::KeepAnchor);
        selections.push_back(selection);
    }
    return selections;
}

void applyEdits(QTextDocument &document, const std::vector<TextEdit> &edits)
{
    // Cursors move with the text, so an earlier edit cannot displace a later one.
    std::vector<QTextCursor> places;
    for (const TextEdit &edit : edits) {
        const int column = std::max(edit.at.column, 1);
        QTextCursor place = cursorAt(document, edit.at.line, column);
        place.setPosition(cursorAt(document, edit.at.line, column + edit.length).position(), QTextCursor::KeepAnchor);
        places.push_back(place);
    }
    QTextCursor step = places.empty() ? QTextCursor(&document) : places.front();
    step.beginEditBlock();
    for (std::size_t index = 0; index < edits.size(); ++index)
        places[index].insertText(toQt(edits[index].replacement));
    step.endEditBlock();
}

bool isWordCharacter(QChar character)
{
    return character.isLetterOrNumber() || character == '_';
}

QTextCursor wordAt(QTextCursor cursor)
{
    const QTextBlock block = cursor.block();
    const QString text = block.text();
    int begin = cursor.positionInBlock();
    int end = begin;
    while (begin > 0 && isWordCharacter(text[begin - 1]))
        --begin;
    while (end < text.size() && isWordCharacter(text[end]))
        ++end;
    cursor.setPosition(block.position() + begin);
    cursor.setPosition(block.position() + end, QTextCursor::KeepAnchor);
    return cursor;
}

int indentLength(QStringView line)
{
    return static_cast<int>(std::ranges::find_if(line, [](QChar c) { return c != ' ' && c != '\t'; }) - line.begin());
}

} // namespace kernelpad::ui
