#pragma once

#include <QTextCursor>

namespace kernelpad::ui {

class Highlighter;

// Edits of code at a cursor. Each is one undo step, and leaves the cursor where the user should go on.

// One level of indentation as this file writes it: a tab, or two, three or four spaces.
QString indentUnit(const QTextDocument &document);

void breakLine(QTextCursor &cursor, Highlighter &highlighter);
// Lines up a brace that is the first thing on its line with the statement that it belongs to.
void typeBrace(QTextCursor &cursor, Highlighter &highlighter, QChar brace);
// Inserts up to the next stop, or with a selection indents its lines.
void indent(QTextCursor &cursor);
void unindent(QTextCursor &cursor);
// False unless the cursor is within the spaces that start a line.
bool eraseIndent(QTextCursor &cursor);
// To the first non-blank character, or from there to the start of the line.
void moveHome(QTextCursor &cursor, QTextCursor::MoveMode mode);

void toggleComment(QTextCursor &cursor);
void duplicateLines(QTextCursor &cursor);
void moveLines(QTextCursor &cursor, bool up);
void deleteLines(QTextCursor &cursor);

} // namespace kernelpad::ui
