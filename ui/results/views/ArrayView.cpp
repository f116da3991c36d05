#include "ui/results/views/ArrayView.h"

#include "ui/common/Widgets.h"

#include <QApplication>
#include <QClipboard>
#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

namespace kernelpad::ui {

ArrayView::ArrayView(const QString &objectName, const QString &accessibleName, const QString &help)
{
    describeControl(this, objectName, accessibleName, help);
    setFocusPolicy(Qt::StrongFocus);
}

void ArrayView::setDisplay(const Display &display, std::optional<std::uint64_t> current)
{
    m_display = display;
    m_current = current;
    displayChanged();
    update();
}

void ArrayView::release()
{
    m_job.cancel();
    m_display = {};
}

void ArrayView::setCurrent(std::optional<std::uint64_t> index, bool reveal)
{
    m_current = index;
    if (m_display.buffer)
        currentChanged(reveal && index);
}

Result<> ArrayView::copy()
{
    QApplication::clipboard()->setPixmap(grab());
    return {};
}

bool ArrayView::event(QEvent *event)
{
    if (event->type() == QEvent::ToolTip && m_display.buffer) {
        const auto *help = static_cast<QHelpEvent *>(event);
        if (const QString text = toolTipAt(help->pos()); !text.isEmpty()) {
            QToolTip::showText(help->globalPos(), text, this);
            return true;
        }
    }
    return QWidget::event(event);
}

bool ArrayView::paintBackdrop(QPainter &painter, bool ready) const
{
    painter.fillRect(rect(), palette().base());
    painter.setPen(toneColor(hasFocus() ? Tone::Accent : Tone::Border, palette()));
    painter.drawRect(rect().adjusted(0, 0, -1, -1));
    if (!m_display.buffer)
        return false;
    if (ready && m_display.array().count() > 0)
        return true;
    const QString excuse = m_display.array().count() == 0           ? tr("This buffer has no elements.")
        : m_display.statistics && m_display.statistics->finite == 0 ? tr("There are no finite values to draw.")
                                                                    : tr("Not drawn yet.");
    painter.setPen(toneColor(Tone::Muted, palette()));
    painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap, excuse);
    return false;
}

} // namespace kernelpad::ui
