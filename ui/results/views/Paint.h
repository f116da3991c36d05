#pragma once

#include <QBrush>
#include <QRectF>
#include <algorithm>

class QPainter;
class QPalette;

namespace kernelpad::ui {

// Viridis, for a fraction from 0 to 1: even to the eye, also in grey and to the colour-blind.
QRgb heatColor(double fraction);
// These stand apart from every heatColor().
constexpr QRgb notFiniteColor = qRgb(255, 64, 224);
constexpr QRgb mismatchColor = qRgb(240, 40, 40);
constexpr QRgb unwrittenColor = qRgb(150, 154, 162);

QBrush unwrittenHatch(const QPalette &palette);
void paintCornerFlag(QPainter &painter, const QRectF &cell, const QColor &color);

struct Interval {
    double low = 0;
    double high = 1;

    // Halved first, because the length itself may exceed the largest double.
    double fractionOf(double value) const { return high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5; }
    double at(double fraction) const { return std::lerp(low, high, fraction); }
    bool operator==(const Interval &) const = default;
};

// The axes of a plot, and where values fall between them.
class ChartFrame {
public:
    ChartFrame(const QWidget &widget, Interval x, Interval y, bool wholeX, bool wholeY);

    const QRectF &area() const { return m_area; }
    double xAt(double value) const { return m_area.left() + m_x.fractionOf(value) * m_area.width(); }
    double yAt(double value) const
    {
        return m_area.bottom() - std::clamp(m_y.fractionOf(value), -1.0, 2.0) * m_area.height();
    }
    double valueAtX(double x) const { return m_x.at((x - m_area.left()) / m_area.width()); }
    void paint(QPainter &painter) const;

private:
    const QWidget &m_widget;
    Interval m_x;
    Interval m_y;
    std::vector<double> m_xTicks;
    std::vector<double> m_yTicks;
    QRectF m_area;
};

} // namespace kernelpad::ui
