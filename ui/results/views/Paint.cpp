#include "ui/results/views/Paint.h"

#include "ui/common/Theme.h"

#include <QLocale>
#include <QPainter>
#include <QWidget>
#include <cmath>

namespace kernelpad::ui {
namespace {

// Multiples of 1, 2 or 5 times a power of ten.
std::vector<double> roundTicks(Interval interval, double wanted, bool whole)
{
    wanted = std::max(wanted, 2.0);
    const double rough = interval.high / wanted - interval.low / wanted;
    if (!std::isnormal(rough) || rough < std::abs(interval.high) * 1e-13)
        return {interval.at(0.5)};
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double step = std::max(power
                                     * (rough / power > 5       ? 10
                                            : rough / power > 2 ? 5
                                            : rough / power > 1 ? 2
                                                                : 1),
                                 whole ? 1.0 : 0.0);
    std::vector<double> ticks;
    for (double multiple = std::ceil(interval.low / step); multiple * step <= interval.high && std::isfinite(step);
         ++multiple)
        ticks.push_back(multiple * step + 0.0);
    return ticks;
}

QString tickLabel(double value)
{
    const bool plain = value == std::trunc(value) && std::abs(value) < 1e10;
    return plain ? QLocale(QLocale::English).toString(static_cast<qint64>(value)) : QString::number(value, 'g', 10);
}

} // namespace

QRgb heatColor(double fraction)
{
    static const auto ramp = [] {
        constexpr std::array<QRgb, 9> stops{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                            0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
        std::array<QRgb, 256> colors{};
        for (std::size_t i = 0; i < colors.size(); ++i) {
            const double place = static_cast<double>(i) * 8 / 255;
            const std::size_t stop = std::min<std::size_t>(static_cast<std::size_t>(place), 7);
            const auto mix = [&](int (*part)(QRgb)) {
                return qRound(std::lerp(part(stops[stop]), part(stops[stop + 1]), place - static_cast<double>(stop)));
            };
            colors[i] = qRgb(mix(qRed), mix(qGreen), mix(qBlue));
        }
        return colors;
    }();
    return ramp[fraction > 0 ? static_cast<std::size_t>(std::min(fraction, 1.0) * 255) : 0];
}

QBrush unwrittenHatch(const QPalette &palette)
{
    QColor color = toneColor(Tone::Muted, palette);
    color.setAlphaF(0.35F);
    return {color, Qt::BDiagPattern};
}

void paintCornerFlag(QPainter &painter, const QRectF &cell, const QColor &color)
{
    const double side = std::min(cell.height(), cell.width()) * 0.36;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawPolygon(
        QPolygonF{cell.topLeft(), cell.topLeft() + QPointF(side, 0), cell.topLeft() + QPointF(0, side)});
    painter.restore();
}

ChartFrame::ChartFrame(const QWidget &widget, Interval x, Interval y, bool wholeX, bool wholeY)
    : m_widget(widget)
    , m_x(x)
    , m_y(y)
{
    const QFontMetrics metrics = widget.fontMetrics();
    const double line = metrics.height();
    m_area = QRectF(widget.rect()).adjusted(0, line * 0.8, -line, -line * 1.6);
    m_yTicks = roundTicks(y, m_area.height() / (line * 1.8), wholeY);
    int widest = 0;
    for (const double tick : m_yTicks)
        widest = std::max(widest, metrics.horizontalAdvance(tickLabel(tick)));
    m_area.setLeft(std::min(widest + line, m_area.right() - 1));
    m_xTicks = roundTicks(x, m_area.width() / (line * 6), wholeX);
}

void ChartFrame::paint(QPainter &painter) const
{
    const QFontMetrics metrics = m_widget.fontMetrics();
    const double line = metrics.height();
    const QColor grid = toneColor(Tone::Border, m_widget.palette());
    const QColor text = toneColor(Tone::Muted, m_widget.palette());
    for (const double tick : m_yTicks) {
        const double y = std::round(yAt(tick));
        painter.fillRect(QRectF(m_area.left(), y, m_area.width(), 1), grid);
        painter.setPen(text);
        painter.drawText(QRectF(0, y - line / 2, m_area.left() - line / 3, line), Qt::AlignRight | Qt::AlignVCenter,
                         tickLabel(tick));
    }
    painter.fillRect(QRectF(m_area.left(), std::round(m_area.bottom()), m_area.width(), 1), text);
    painter.setPen(text);
    for (const double tick : m_xTicks) {
        const QString label = tickLabel(tick);
        const double x = std::round(xAt(tick));
        const double width = metrics.horizontalAdvance(label);
        painter.fillRect(QRectF(x, m_area.bottom(), 1, line / 4), text);
        painter.drawText(QPointF(std::min(x - width / 2, m_widget.width() - width - 3),
                                 m_area.bottom() + line / 4 + metrics.ascent()),
                         label);
    }
}

} // namespace kernelpad::ui
