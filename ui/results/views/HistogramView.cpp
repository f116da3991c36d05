#include "ui/results/views/HistogramView.h"

#include "engine/base/Text.h"
#include "ui/common/Strings.h"
#include "ui/common/Theme.h"

#include <QApplication>
#include <QClipboard>
#include <QPainter>
#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <limits>

namespace kernelpad::ui {

HistogramView::HistogramView()
    : ArrayView("histogramView", tr("Histogram"), tr("How many finite values lie in each range"))
{
}

void HistogramView::displayChanged()
{
    job().cancel();
    if (!display().statistics)
        return;
    const auto bins = static_cast<std::size_t>(
        std::clamp(2 * std::sqrt(static_cast<double>(display().statistics->finite)), 16.0, 128.0));
    computeSoon(
        job(), display().array().count(),
        [display = display(), bins](const Job &job) {
            return histogramOf(display.array(), display.leaf(), *display.statistics, bins, display.skipped(), job);
        },
        [this](Result<Histogram> histogram) {
            m_histogram = std::move(histogram).value_or(Histogram{});
            update();
        });
}

Result<> HistogramView::copy()
{
    QString text = tr("from\tbelow\tcount\n");
    for (std::size_t bin = 0; bin < m_histogram.counts.size(); ++bin)
        text += toQt(fmt::format("{}\t{}\t{}\n", edge(bin), edge(bin + 1), m_histogram.counts[bin]));
    QApplication::clipboard()->setText(text);
    return {};
}

ChartFrame HistogramView::frame() const
{
    // A whole number stands in the middle of its bar.
    const double shift = isWhole() || m_histogram.counts.size() == 1 ? 0.5 : 0;
    const Interval values{edge(0) - shift,
                          std::min(edge(m_histogram.counts.size()) - shift, std::numeric_limits<double>::max())};
    return {*this, values, {0, static_cast<double>(std::ranges::max(m_histogram.counts))}, isWhole(), true};
}

QString HistogramView::toolTipAt(QPointF point) const
{
    if (m_histogram.counts.empty() || !frame().area().contains(point))
        return {};
    const QRectF area = frame().area();
    const std::size_t bins = m_histogram.counts.size();
    const auto bin = std::min(
        bins - 1, static_cast<std::size_t>((point.x() - area.left()) / area.width() * static_cast<double>(bins)));
    const QString count = toQt(counted(m_histogram.counts[bin], "value"));
    if (m_histogram.binWidth == 1 && (isWhole() || bins == 1))
        return tr("%1 equal to %2").arg(count, briefNumber(edge(bin)));
    return tr("%1 from %2 to %3").arg(count, briefNumber(edge(bin)), briefNumber(edge(bin + 1) - isWhole()));
}

void HistogramView::paintEvent(QPaintEvent *)
{
    QPainter painter(this);
    if (!paintBackdrop(painter, !m_histogram.counts.empty()))
        return;
    const ChartFrame axes = frame();
    const QRectF &area = axes.area();
    axes.paint(painter);
    const double pitch = area.width() / static_cast<double>(m_histogram.counts.size());
    for (std::size_t bin = 0; bin < m_histogram.counts.size(); ++bin) {
        if (m_histogram.counts[bin] == 0)
            continue;
        // One stray value in millions still gets a bar.
        const double top = std::min(axes.yAt(static_cast<double>(m_histogram.counts[bin])), area.bottom() - 2);
        const double left = std::round(area.left() + pitch * static_cast<double>(bin));
        const double right = std::round(area.left() + pitch * static_cast<double>(bin + 1)) - (pitch > 3 ? 1 : 0);
        painter.fillRect(QRectF(QPointF(left, top), QPointF(right, area.bottom())), toneColor(Tone::Accent, palette()));
    }
}

} // namespace kernelpad::ui
