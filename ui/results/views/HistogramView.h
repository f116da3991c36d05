#pragma once

#include "ui/results/views/ArrayView.h"
#include "ui/results/views/Paint.h"

namespace kernelpad::ui {

class HistogramView : public ArrayView {
    Q_OBJECT
public:
    HistogramView();

    const Histogram &histogram() const { return m_histogram; }
    // As rows of from, to and count.
    Result<> copy() override;

protected:
    void displayChanged() override;
    QString toolTipAt(QPointF point) const override;
    void paintEvent(QPaintEvent *event) override;

private:
    bool isWhole() const { return !isFloating(display().leaf().scalar); }
    double edge(std::size_t bin) const { return m_histogram.low + static_cast<double>(bin) * m_histogram.binWidth; }
    ChartFrame frame() const;

    Histogram m_histogram;
};

} // namespace kernelpad::ui
