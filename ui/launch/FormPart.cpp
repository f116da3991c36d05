#include "ui/launch/FormPart.h"

#include <QEvent>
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
    fitCaptions();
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
        item->widget()->deleteLater();
    }
    m_rows = 0;
}

void FormPart::changeEvent(QEvent *event)
{
    if (event->type() == QEvent::FontChange)
        fitCaptions();
}

void FormPart::fitCaptions()
{
    m_grid->setColumnMinimumWidth(0, fontMetrics().horizontalAdvance("Shared bytes"));
}

} // namespace kernelpad::ui
