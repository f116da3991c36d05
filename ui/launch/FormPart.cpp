#include "ui/launch/FormPart.h"

#include <QGridLayout>
#include <QLabel>

namespace kernelpad::ui {

FormPart::FormPart(CurrentLaunch launch)
    : m_launch(launch)
    , m_grid(new QGridLayout(this))
{
    m_grid->setContentsMargins({});
    m_grid->setVerticalSpacing(4);
    m_grid->setColumnStretch(1, 1);
}

void FormPart::addRow(const QString &caption, QWidget *control)
{
    auto *label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(caption);
    m_grid->addWidget(label, m_rows, 0);
    m_grid->addWidget(control, m_rows++, 1);
}

void FormPart::clearRows()
{
    // A row may be replaced from inside one of its own signals.
    while (const std::unique_ptr<QLayoutItem> item{m_grid->takeAt(0)}) {
        item->widget()->setParent(nullptr);
        item->widget()->hide(); // or the layout's pending show would make a window of it
        item->widget()->deleteLater();
    }
    m_rows = 0;
}

int FormPart::widestCaption() const
{
    int width = 0;
    for (int row = 0; row < m_rows; ++row)
        width = std::max(width, m_grid->itemAtPosition(row, 0)->widget()->sizeHint().width());
    return width;
}

void FormPart::setCaptionWidth(int width)
{
    m_grid->setColumnMinimumWidth(0, width);
}

} // namespace kernelpad::ui
