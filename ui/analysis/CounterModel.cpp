#include "ui/analysis/CounterModel.h"

#include "ui/common/Strings.h"
#include "ui/common/Theme.h"

#include <QApplication>

namespace kernelpad::ui {

void CounterModel::show(const LaunchCounters *counters)
{
    beginResetModel();
    m_rows.clear();
    m_columns.clear();
    if (counters) {
        m_rows.push_back({{}, counters->total});
        m_rows.insert(m_rows.end(), counters->lines.begin(), counters->lines.end());
        m_spansFiles = m_rows.size() > 1 && m_rows[1].location.file != m_rows.back().location.file;
        for (const Metric &metric : metrics()) {
            if (!metric.figure(counters->total).empty())
                m_columns.push_back(&metric);
        }
    }
    endResetModel();
}

int CounterModel::rowCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
}

int CounterModel::columnCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_columns.size());
}

QVariant CounterModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    const Metric &metric = *m_columns[index.column()];
    const Counters &counters = m_rows[index.row()].counters;
    switch (role) {
    case Qt::DisplayRole: return toQt(metric.figure(counters));
    case Qt::TextAlignmentRole: return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
    case Qt::ToolTipRole: return metric.figure(counters).empty() ? QVariant() : plainToolTip(explain(metric, counters));
    case Qt::BackgroundRole:
        return metric.isWasteful(counters) ? toneTint(Tone::Warning, QApplication::palette()) : QVariant();
    default: return {};
    }
}

QString CounterModel::nameOfRow(int row) const
{
    const SourceLocation &location = m_rows[row].location;
    if (row == 0)
        return tr("Launch");
    if (!m_spansFiles)
        return tr("Line %1").arg(location.line);
    return toQt(std::filesystem::path(location.file).filename().string()) + ':' + QString::number(location.line);
}

QVariant CounterModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation == Qt::Vertical)
        return role == Qt::DisplayRole && section >= 0 && section < rowCount() ? nameOfRow(section) : QVariant();
    if (section < 0 || section >= columnCount())
        return {};
    if (role == Qt::DisplayRole)
        return toQt(m_columns[section]->name).replace(' ', '\n');
    return role == Qt::ToolTipRole ? plainToolTip(toQt(m_columns[section]->meaning)) : QVariant();
}

QString explain(const Metric &metric, const Counters &counters)
{
    const bool isWaste = &metric == &wasteMetric();
    QString text = toQt(metric.name) + (isWaste ? ":\n" : ": ") + toQt(metric.sentence(counters));
    if (metric.isWasteful(counters))
        text += '\n' + toQt(adviceOnWaste(counters));
    return text;
}

} // namespace kernelpad::ui
