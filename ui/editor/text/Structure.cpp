#include "ui/editor/text/Structure.h"

#include "ui/editor/text/Highlighter.h"

#include <QAbstractTextDocumentLayout>
#include <algorithm>
#include <ranges>

namespace kernelpad::ui {

namespace {

using Region = KSyntaxHighlighting::FoldingRegion;

constexpr QStringView bracketPairs = u"()[]{}";

// This runs at each move of the cursor, so a bracket with no partner must not cost a pass over a huge file.
constexpr int bracketSearchMilliseconds = 25;
constexpr int bracketSearchLines = 1000;

// The line on which the region that `start` opens ends.
QTextBlock endOfRegion(Highlighter &highlighter, const QTextBlock &start)
{
    if (!canFold(highlighter, start))
        return {};
    const int id = highlighter.syntaxOf(start)->regions.back().id();
    int depth = 1;
    for (QTextBlock block = start.next(); block.isValid(); block = block.next()) {
        const LineSyntax *syntax = highlighter.syntaxOf(block, QDeadlineTimer::Forever);
        for (const Region &region : syntax->regions) {
            if (region.id() == id && (depth += region.type() == Region::Begin ? 1 : -1) == 0)
                return block;
        }
    }
    return {};
}

QTextBlock startOfEnclosingRegion(Highlighter &highlighter, const QTextBlock &inside)
{
    int depth = 0;
    for (QTextBlock block = inside.previous(); block.isValid(); block = block.previous()) {
        for (const Region &region :
             highlighter.syntaxOf(block, QDeadlineTimer::Forever)->regions | std::views::reverse) {
            if ((depth += region.type() == Region::End ? 1 : -1) < 0)
                return block;
        }
    }
    return {};
}

// For the lines between these two.
void setLinesVisible(QTextDocument &document, const QTextBlock &before, const QTextBlock &after, bool visible)
{
    for (QTextBlock block = before.next(); block.isValid() && block != after; block = block.next()) {
        block.setVisible(visible);
        block.setLineCount(visible ? 1 : 0);
    }
    const int end = after.isValid() ? after.position() + 1 : document.characterCount();
    document.markContentsDirty(before.position(), end - before.position());
    auto *layout = document.documentLayout();
    emit layout->documentSizeChanged(layout->documentSize());
}

} // namespace

QString codeOf(Highlighter &highlighter, const QTextBlock &block)
{
    QString text = block.text();
    if (const LineSyntax *syntax = highlighter.syntaxOf(block)) {
        for (const LineSyntax::Token &token : syntax->tokens) {
            if (!syntax->isCode(token.start))
                std::fill_n(text.begin() + token.start, token.length, u' ');
        }
    }
    while (!text.isEmpty() && text.back().isSpace())
        text.chop(1);
    return text;
}

std::optional<int> partnerOf(Highlighter &highlighter, const QTextDocument &document, QChar bracket, int position)
{
    const auto kind = bracketPairs.indexOf(bracket);
    const QChar partner = bracketPairs[kind ^ 1];
    const int step = kind % 2 == 0 ? 1 : -1;

    const QDeadlineTimer deadline(bracketSearchMilliseconds);
    QTextBlock block = document.findBlock(position);
    int depth = 1;
    for (int line = 0; line < bracketSearchLines && block.isValid(); ++line) {
        const LineSyntax *syntax = highlighter.syntaxOf(block, deadline);
        if (!syntax)
            break;
        const QString text = block.text();
        int offset = line == 0 ? position - block.position() + step : step > 0 ? 0 : block.length() - 2;
        for (; offset >= 0 && offset < text.size(); offset += step) {
            if ((text[offset] != bracket && text[offset] != partner) || !syntax->isCode(offset))
                continue;
            if ((depth += text[offset] == bracket ? 1 : -1) == 0)
                return block.position() + offset;
        }
        block = step > 0 ? block.next() : block.previous();
    }
    return std::nullopt;
}

std::optional<int> matchingBracket(Highlighter &highlighter, const QTextDocument &document, int position)
{
    const QChar bracket = document.characterAt(position);
    if (!bracketPairs.contains(bracket))
        return std::nullopt;
    const QTextBlock block = document.findBlock(position);
    const LineSyntax *syntax = highlighter.syntaxOf(block, QDeadlineTimer(bracketSearchMilliseconds));
    if (!syntax || !syntax->isCode(position - block.position()))
        return std::nullopt;
    return partnerOf(highlighter, document, bracket, position);
}

bool canFold(Highlighter &highlighter, const QTextBlock &block)
{
    const LineSyntax *syntax = highlighter.syntaxOf(block, QDeadlineTimer(1));
    return syntax && !syntax->regions.empty() && syntax->regions.back().type() == Region::Begin;
}

bool isFolded(const QTextBlock &block)
{
    return block.next().isValid() && !block.next().isVisible();
}

QTextBlock fold(Highlighter &highlighter, QTextDocument &document, const QTextBlock &block)
{
    highlighter.syntaxOf(block, QDeadlineTimer::Forever);
    const QTextBlock start =
        canFold(highlighter, block) && !isFolded(block) ? block : startOfEnclosingRegion(highlighter, block);
    const QTextBlock end = start.isValid() ? endOfRegion(highlighter, start) : QTextBlock();
    if (!end.isValid())
        return {};
    setLinesVisible(document, start, end, false);
    return start;
}

void unfold(QTextDocument &document, const QTextBlock &block)
{
    if (block.isVisible() && !isFolded(block))
        return;
    QTextBlock before = block;
    while (!before.isVisible() && before.previous().isValid())
        before = before.previous();
    before.setVisible(true);
    QTextBlock after = block.next();
    while (after.isValid() && !after.isVisible())
        after = after.next();
    setLinesVisible(document, before, after, true);
}

void unfoldAll(QTextDocument &document)
{
    setLinesVisible(document, document.begin(), {}, true);
}

} // namespace kernelpad::ui
