#pragma once

#include "engine/analysis/counters/Metrics.h"

#include <QAbstractTableModel>

namespace kernelpad::ui {

// A launch's counters: a row for all of it, then one for each line; a column for each metric that applies.
class CounterModel : public QAbstractTableModel {
    Q_OBJECT
public:
    using QAbstractTableModel::QAbstractTableModel;

    void show(const LaunchCounters *counters);
    // Has no line for the first row.
    SourceLocation locationAt(int row) const { return m_rows[row].location; }

    int rowCount(const QModelIndex &parent = {}) const override;
    int columnCount(const QModelIndex &parent = {}) const override;
    QVariant data(const QModelIndex &index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QString nameOfRow(int row) const;

    std::vector<LineCounters> m_rows;
    std::vector<const Metric *> m_columns;
    bool m_spansFiles = false;
};

// "Load sectors: 32 sectors a request where 4 would do", with the usual fix where there is waste.
QString explain(const Metric &metric, const Counters &counters);

} // namespace kernelpad::ui
