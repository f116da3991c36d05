#include "ui/editor/text/Editing.h"

#include "ui/editor/text/Positions.h"
#include "ui/editor/text/Structure.h"

#include <QRegularExpression>
#include <QTextBlock>
#include <algorithm>
#include <limits>
#include <vector>

namespace kernelpad::ui {

namespace {

class UndoStep {
public:
    explicit UndoStep(const QTextCursor &cursor)
        : m_cursor(cursor)
    {
        m_cursor.beginEditBlock();
    }
    ~UndoStep() { m_cursor.endEditBlock(); }

private:
    QTextCursor m_cursor;
};

QString indentOf(const QTextBlock &block)
{
    const QString text = block.text();
    return text.left(indentLength(text));
}

QTextCursor spanOf(const QTextBlock &block, qsizetype offset, qsizetype length)
{
    QTextCursor span(block);
    span.setPosition(block.position() + static_cast<int>(offset));
    span.setPosition(span.position() + static_cast<int>(length), QTextCursor::KeepAnchor);
    return span;
}

// A selection that ends at the start of a line does not take that line in.
std::vector<QTextBlock> selectedLines(const QTextCursor &cursor)
{
    std::vector<QTextBlock> lines{cursor.document()->findBlock(cursor.selectionStart())};
    while (lines.back().next().isValid() && lines.back().next().position() < cursor.selectionEnd())
        lines.push_back(lines.back().next());
    return lines;
}

// The selected lines, whole but for the last line break.
QTextCursor wholeLines(const QTextCursor &cursor)
{
    const std::vector<QTextBlock> lines = selectedLines(cursor);
    return spanOf(lines.front(), 0, lines.back().position() + lines.back().length() - 1 - lines.front().position());
}

void selectRange(QTextCursor &cursor, int anchor, int position)
{
    const int last = cursor.document()->characterCount() - 1;
    cursor.setPosition(std::min(anchor, last));
    cursor.setPosition(std::min(position, last), QTextCursor::KeepAnchor);
}

// "if (x)" with no brace: the one statement after it is indented.
bool awaitsStatement(const QString &code)
{
    static const QRegularExpression header(R"(^\s*(\}\s*)?((else\s+)?(if|for|while)\b.*\)|else|do)$)");
    return header.match(code).hasMatch() && code.count('(') == code.count(')');
}

// The line on which the statement that reaches this line began, where brackets left open carried it over several.
QTextBlock startOfStatement(Highlighter &highlighter, const QTextBlock &block, const QString &code)
{
    const auto bracket = static_cast<int>(code.lastIndexOf(')'));
    const auto opening =
        bracket < 0 ? std::nullopt : matchingBracket(highlighter, *block.document(), block.position() + bracket);
    return opening ? block.document()->findBlock(*opening) : block;
}

QString indentAfter(Highlighter &highlighter, const QTextBlock &block, const QString &code)
{
    static const QRegularExpression label(R"(^\s*(case\b.*|default\s*):$)");
    QTextBlock start = startOfStatement(highlighter, block, code);
    if (code.endsWith('{') || code.endsWith('(') || awaitsStatement(code) || label.match(code).hasMatch())
        return indentOf(start) + indentUnit(*block.document());
    if (!code.endsWith(';'))
        return indentOf(block);
    while (start.previous().isValid() && awaitsStatement(codeOf(highlighter, start.previous())))
        start = start.previous();
    return indentOf(start);
}

QTextBlock ownerOfBrace(Highlighter &highlighter, const QTextCursor &cursor, QChar brace)
{
    if (brace == '{') {
        const QTextBlock above = cursor.block().previous();
        return above.isValid() && awaitsStatement(codeOf(highlighter, above)) ? above : QTextBlock();
    }
    const auto opening = partnerOf(highlighter, *cursor.document(), brace, cursor.position());
    if (!opening)
        return {};
    const QTextBlock line = cursor.document()->findBlock(*opening);
    return startOfStatement(highlighter, line, codeOf(highlighter, line).left(*opening - line.position()));
}

} // namespace

QString indentUnit(const QTextDocument &document)
{
    constexpr int linesToJudgeBy = 300;
    QTextBlock block = document.begin();
    for (int line = 0; line < linesToJudgeBy && block.next().isValid(); ++line, block = block.next()) {
        if (!block.text().endsWith('{'))
            continue;
        const QString step = indentOf(block.next()).mid(indentOf(block).size());
        if (step == "\t" || step == "  " || step == "   " || step == "    ")
            return step;
    }
    return "    ";
}

void breakLine(QTextCursor &cursor, Highlighter &highlighter)
{
    const QTextBlock block = cursor.document()->findBlock(cursor.selectionStart());
    const int offset = cursor.selectionStart() - block.position();
    QString code = codeOf(highlighter, block).left(offset);
    while (!code.isEmpty() && code.back().isSpace())
        code.chop(1);
    const QString inner = indentAfter(highlighter, block, code);
    const QString outer = indentOf(startOfStatement(highlighter, block, code));

    const UndoStep step(cursor);
    cursor.removeSelectedText();
    // The blanks around the break go, so that none trails and the new line has only its own indentation.
    const QString text = cursor.block().text();
    int from = offset;
    while (from > 0 && text[from - 1].isSpace())
        --from;
    const int to = offset + indentLength(QStringView(text).mid(offset));
    cursor = spanOf(cursor.block(), from, to - from);
    cursor.insertText('\n' + inner);
    if (code.endsWith('{') && QStringView(text).mid(to).startsWith('}')) {
        const int inside = cursor.position();
        cursor.insertText('\n' + outer);
        cursor.setPosition(inside);
    }
}

void typeBrace(QTextCursor &cursor, Highlighter &highlighter, QChar brace)
{
    const QTextBlock block = cursor.block();
    const bool startsLine = !cursor.hasSelection() && cursor.positionInBlock() <= indentLength(block.text());
    const QTextBlock owner = startsLine ? ownerOfBrace(highlighter, cursor, brace) : QTextBlock();
    if (owner.isValid())
        cursor.movePosition(QTextCursor::StartOfBlock, QTextCursor::KeepAnchor);
    cursor.insertText((owner.isValid() ? indentOf(owner) : QString()) + brace);
}

void indent(QTextCursor &cursor)
{
    const QString unit = indentUnit(*cursor.document());
    if (!cursor.hasSelection()) {
        cursor.insertText(unit.mid(cursor.positionInBlock() % unit.size()));
        return;
    }
    const UndoStep step(cursor);
    for (const QTextBlock &line : selectedLines(cursor)) {
        if (line.length() > 1)
            QTextCursor(line).insertText(unit);
    }
}

void unindent(QTextCursor &cursor)
{
    const qsizetype width = indentUnit(*cursor.document()).size();
    const UndoStep step(cursor);
    for (const QTextBlock &line : selectedLines(cursor)) {
        const QString blanks = indentOf(line);
        spanOf(line, 0, blanks.startsWith('\t') ? 1 : std::min(width, blanks.size())).removeSelectedText();
    }
}

bool eraseIndent(QTextCursor &cursor)
{
    const int offset = cursor.positionInBlock();
    if (cursor.hasSelection() || offset == 0 || cursor.block().text().left(offset).count(' ') != offset)
        return false;
    const qsizetype count = (offset - 1) % indentUnit(*cursor.document()).size() + 1;
    spanOf(cursor.block(), offset - count, count).removeSelectedText();
    return true;
}

void moveHome(QTextCursor &cursor, QTextCursor::MoveMode mode)
{
    const int code = indentLength(cursor.block().text());
    cursor.setPosition(cursor.block().position() + (cursor.positionInBlock() == code ? 0 : code), mode);
}

void toggleComment(QTextCursor &cursor)
{
    std::vector<QTextBlock> lines = selectedLines(cursor);
    if (lines.size() > 1)
        std::erase_if(lines, [](const QTextBlock &line) { return line.text().trimmed().isEmpty(); });
    const bool commented =
        std::ranges::all_of(lines, [](const QTextBlock &line) { return line.text().trimmed().startsWith("//"); });
    int column = std::numeric_limits<int>::max();
    for (const QTextBlock &line : lines)
        column = std::min(column, indentLength(line.text()));

    const UndoStep step(cursor);
    for (const QTextBlock &line : lines) {
        const QString text = line.text();
        if (const qsizetype slashes = text.indexOf("//"); commented)
            spanOf(line, slashes, text.mid(slashes).startsWith("// ") ? 3 : 2).removeSelectedText();
        else
            spanOf(line, column, 0).insertText("// ");
    }
}

void duplicateLines(QTextCursor &cursor)
{
    const QTextCursor lines = wholeLines(cursor);
    const UndoStep step(cursor);
    // The copy goes above, which leaves the cursor in the lower of the two.
    QTextCursor(cursor.document()->findBlock(lines.selectionStart())).insertText(lines.selectedText() + '\n');
}

void moveLines(QTextCursor &cursor, bool up)
{
    const std::vector<QTextBlock> lines = selectedLines(cursor);
    const QTextBlock neighbour = up ? lines.front().previous() : lines.back().next();
    if (!neighbour.isValid())
        return;
    const QString moved = wholeLines(cursor).selectedText();
    const QString passed = neighbour.text();
    const int shift = up ? -neighbour.length() : neighbour.length();
    const int anchor = cursor.anchor() + shift;
    const int position = cursor.position() + shift;

    const UndoStep step(cursor);
    spanOf(up ? neighbour : lines.front(), 0, moved.size() + 1 + passed.size())
        .insertText(up ? moved + '\n' + passed : passed + '\n' + moved);
    selectRange(cursor, anchor, position);
}

void deleteLines(QTextCursor &cursor)
{
    const QTextCursor lines = wholeLines(cursor);
    const UndoStep step(cursor);
    selectRange(cursor, std::max(0, lines.selectionStart() - (lines.atEnd() ? 1 : 0)), lines.selectionEnd() + 1);
    cursor.removeSelectedText();
}

} // namespace kernelpad::ui
