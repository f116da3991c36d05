#pragma once

#include "ui/results/views/ArrayView.h"

namespace kernelpad::ui {

// The mouse and keys that zoom, move and pick in a picture or a plot.
class ZoomableView : public ArrayView {
    Q_OBJECT
signals:
    void movedByHand();

protected:
    ZoomableView(const QString &objectName, const QString &accessibleName);

    virtual void zoomAt(QPointF point, double factor) = 0;
    virtual void drag(QPointF from, QPointF to) = 0;
    virtual void fit() = 0;
    virtual std::optional<std::uint64_t> indexAt(QPointF point) const = 0;
    virtual QPointF focusPoint() const = 0; // which stays in place when a key zooms

    void wheelEvent(QWheelEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void mouseReleaseEvent(QMouseEvent *event) override;
    void mouseDoubleClickEvent(QMouseEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;

private:
    QPointF m_dragFrom;
    bool m_isClick = false;
};

} // namespace kernelpad::ui
