#pragma once

#include "ui/results/views/ArrayView.h"
#include "ui/results/views/Tile.h"

#include <QTimer>

namespace kernelpad::ui {

// A heat map or an image that can be zoomed down to single elements.
class PictureView : public ArrayView {
    Q_OBJECT
public:
    explicit PictureView(bool heat);

    // The whole plane, at about the size that it is shown; null until it has been drawn.
    const QImage &overview() const { return m_overview.image; }
    QRectF rectOf(Cell cell) const;

protected:
    void displayChanged() override;
    void currentChanged(bool reveal) override;
    QString toolTipAt(QPointF point) const override;

    void paintEvent(QPaintEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;
    void wheelEvent(QWheelEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void mouseReleaseEvent(QMouseEvent *event) override;
    void mouseDoubleClickEvent(QMouseEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;

private:
    QRectF canvas() const;
    QSizeF fittedCell() const;
    std::optional<Cell> cellAt(QPointF point) const;
    TileArea visibleArea() const;
    void moveView(double zoom, QPointF centre);
    void zoomAt(QPointF point, double factor);
    void renderOverview();
    void renderDetail();

    void paintTile(QPainter &painter, const Tile &tile) const;
    void paintCells(QPainter &painter) const;
    void paintScale(QPainter &painter) const;

    Picture m_picture;
    Tile m_overview;
    Tile m_detail; // of what is visible when zoomed in
    bool m_overviewIsCurrent = false;
    double m_zoom = 1;
    QPointF m_centre; // in cells
    QPointF m_dragFrom;
    bool m_dragged = false;
    QTimer m_settle;
};

} // namespace kernelpad::ui
