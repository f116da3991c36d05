#pragma once

#include <QTextBlock>
#include <optional>

namespace kernelpad::ui {

class Highlighter;

// The line with its comments and literals blanked, and no blanks at its end.
QString codeOf(Highlighter &highlighter, const QTextBlock &block);

// The position of the bracket that pairs with the one at `position`. Brackets in comments and literals do not count.
std::optional<int> matchingBracket(Highlighter &highlighter, const QTextDocument &document, int position);
// The same for a bracket that is about to be typed there.
std::optional<int> partnerOf(Highlighter &highlighter, const QTextDocument &document, QChar bracket, int position);

// Braces, block comments and #if fold. A line is folded when the next one is hidden, so no edit can strand text.
bool canFold(Highlighter &highlighter, const QTextBlock &block);
bool isFolded(const QTextBlock &block);
// Folds the region that starts on this line, or else the innermost one around it. Gives the line that it starts on.
QTextBlock fold(Highlighter &highlighter, QTextDocument &document, const QTextBlock &block);
// Shows what is hidden after this line, and the line itself if it is hidden.
void unfold(QTextDocument &document, const QTextBlock &block);
void unfoldAll(QTextDocument &document);

} // namespace kernelpad::ui
