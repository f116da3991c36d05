#pragma once

#include "engine/compiler/Program.h"

#include <QTextCursor>

class QTextDocument;

namespace kernelpad::ui {

// The engine counts bytes of UTF-8 and a QTextDocument counts UTF-16. These translate.

// Lines and columns start at 1, and are clamped to the text. Column 0 is the line's first non-blank character.
QTextCursor cursorAt(QTextDocument &document, int line, int byteColumn);

// Selects each range of `text`, which is what the document holds, though perhaps with other line ends.
std::vector<QTextCursor> selectionsOf(QTextDocument &document, std::string_view text, std::vector<TextRange> ranges);

// Makes the edits as one undo step. Their places are all in the text as it is before any of them.
void applyEdits(QTextDocument &document, const std::vector<TextEdit> &edits);

bool isWordCharacter(QChar character);
// Selects the identifier or number that the cursor is in or beside, if there is one.
QTextCursor wordAt(QTextCursor cursor);
// The number of blank characters that a line starts with.
int indentLength(QStringView line);

} // namespace kernelpad::ui
