#include "ui/results/views/ZoomableView.h"

#include <QApplication>
#include <QKeyEvent>
#include <cmath>
#include <utility>

namespace kernelpad::ui {

ZoomableView::ZoomableView(const QString &objectName, const QString &accessibleName)
    : ArrayView(
          objectName, accessibleName,
          tr("Click or use the arrow keys to select. The wheel, + and - zoom; drag to move; 0 or a double click fits."))
{
}

void ZoomableView::wheelEvent(QWheelEvent *event)
{
    zoomAt(event->position(), std::pow(1.4, event->angleDelta().y() / 120.0));
    emit movedByHand();
}

void ZoomableView::mousePressEvent(QMouseEvent *event)
{
    m_dragFrom = event->position();
    m_isClick = true;
}

void ZoomableView::mouseMoveEvent(QMouseEvent *event)
{
    if (m_isClick && (event->position() - m_dragFrom).manhattanLength() < QApplication::startDragDistance())
        return;
    m_isClick = false;
    drag(std::exchange(m_dragFrom, event->position()), event->position());
    emit movedByHand();
}

void ZoomableView::mouseReleaseEvent(QMouseEvent *event)
{
    if (const auto index = m_isClick ? indexAt(event->position()) : std::nullopt)
        emit picked(*index);
}

void ZoomableView::mouseDoubleClickEvent(QMouseEvent *)
{
    m_isClick = false;
    fit();
    emit movedByHand();
}

void ZoomableView::keyPressEvent(QKeyEvent *event)
{
    switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal: zoomAt(focusPoint(), 2); break;
    case Qt::Key_Minus: zoomAt(focusPoint(), 0.5); break;
    case Qt::Key_0: fit(); break;
    default: return ArrayView::keyPressEvent(event);
    }
    emit movedByHand();
}

} // namespace kernelpad::ui
