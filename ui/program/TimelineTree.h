#pragma once

#include "engine/program/Timeline.h"

#include <QTreeWidget>

namespace kernelpad::ui {

// A program's calls in order, with a narrow column for each stream. Rows that repeat are the children of one row.
class TimelineTree : public QTreeWidget {
    Q_OBJECT
public:
    TimelineTree();

    // A GPU measures its times, and the CPU device estimates them.
    void setTimeline(const program::Timeline &timeline, bool isMeasured);
    // Shows the row of this launch in bold.
    void markLaunch(std::uint64_t launch);
    // Makes the first row that matches current, unless the current one matches.
    void goToLine(const std::function<bool(const SourceLocation &)> &matches);

signals:
    // `launch` is the marked one where the row stands for that too, and otherwise the row's first.
    void rowChosen(const kernelpad::SourceLocation &location, std::optional<std::uint64_t> launch);

private:
    class Item;

    void addRows(QTreeWidgetItem *parent, const std::vector<program::TimelineRow> &rows);
    void describeEntry(Item &item) const;
    Item *itemOfLaunch(const QTreeWidgetItem *parent, std::uint64_t launch) const;
    void choose(QTreeWidgetItem *chosen);

    program::Timeline m_timeline;
    bool m_isMeasured = false;
    int m_lanes = 0; // columns for streams; the last also takes all later streams
    std::uint64_t m_launch = 0;
    Item *m_marked = nullptr;
};

} // namespace kernelpad::ui
