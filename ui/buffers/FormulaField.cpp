#include "ui/buffers/FormulaField.h"

#include "ui/common/Widgets.h"

#include <QScopedValueRollback>
#include <QTextBlock>
#include <algorithm>
#include <utility>

namespace kernelpad::ui {

FormulaField::FormulaField(const Theme &theme)
{
    leaveUndoToWindow(this);
    setUndoRedoEnabled(false);
    setTabChangesFocus(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff); // Lines wrap, and a bar would cover the last.
    document()->setDocumentMargin(2);
    const auto restyle = [this, &theme] {
        setFont(theme.codeFont());
        fitLines();
    };
    restyle();
    connect(&theme, &Theme::changed, this, restyle);
    connect(this, &QPlainTextEdit::updateRequest, this, &FormulaField::fitLines, Qt::QueuedConnection);
    connect(this, &QPlainTextEdit::textChanged, this, [this] {
        if (m_busy)
            return;
        const QScopedValueRollback committing(m_busy, true);
        emit edited(toPlainText().toStdString());
    });
}

void FormulaField::display(const QString &value)
{
    if (std::exchange(m_value, value) == value || m_busy)
        return;
    const QScopedValueRollback displaying(m_busy, true);
    setPlainText(value.trimmed());
    if (hasFocus())
        moveCursor(QTextCursor::End);
}

void FormulaField::fitLines()
{
    constexpr int maxLines = 5;
    int lines = 0;
    for (QTextBlock block = document()->begin(); block.isValid() && lines < maxLines; block = block.next()) {
        blockBoundingRect(block); // wraps it, which is otherwise put off until it is painted
        lines = std::min(lines + std::max(block.layout()->lineCount(), 1), maxLines);
    }
    setVerticalScrollBarPolicy(lines < maxLines ? Qt::ScrollBarAlwaysOff : Qt::ScrollBarAsNeeded);
    setFixedHeight(lines * (fontMetrics().lineSpacing() + 1) + 2 * frameWidth() + 5);
}

} // namespace kernelpad::ui
