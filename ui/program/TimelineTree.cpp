#include "ui/program/TimelineTree.h"

#include "engine/base/Text.h"
#include "engine/estimate/Wording.h"
#include "engine/program/Names.h"
#include "engine/program/TimelineBuilder.h"
#include "engine/runner/timing/Timing.h"
#include "engine/trace/explain/Wording.h"
#include "ui/common/Icons.h"
#include "ui/common/Strings.h"
#include "ui/common/Widgets.h"

#include <QHeaderView>
#include <QScrollBar>
#include <QStyledItemDelegate>

namespace kernelpad::ui {
namespace {

using program::EntryKind;
using program::TimelineEntry;
using program::TimelineRow;

enum TimelineColumn : std::uint8_t { CallColumn, DetailColumn, TimeColumn, LineColumn, FirstLane };
constexpr int maxLanes = 6;

std::uint32_t lastStreamOf(const std::vector<TimelineRow> &rows)
{
    std::uint32_t last = 0;
    for (const TimelineRow &row : rows)
        last = std::max(last, row.body.empty() ? row.entry.stream : lastStreamOf(row.body));
    return last;
}

bool hasEstimate(const TimelineRow &row)
{
    return row.entry.estimateMilliseconds > 0 || std::ranges::any_of(row.body, hasEstimate);
}

std::optional<std::uint64_t> firstLaunchOf(const TimelineRow &row)
{
    if (row.body.empty())
        return row.entry.kind == EntryKind::Launch ? std::optional(row.entry.launch) : std::nullopt;
    for (const TimelineRow &inner : row.body)
        if (const auto launch = firstLaunchOf(inner))
            return launch;
    return std::nullopt;
}

QIcon iconOfEntry(const TimelineEntry &entry)
{
    if (!entry.error.empty())
        return icon("warning", Tone::Error);
    switch (entry.kind) {
    case EntryKind::Allocate: return icon("add", Tone::Muted);
    case EntryKind::Free: return icon("remove", Tone::Muted);
    case EntryKind::Copy: return icon("copy", Tone::Read);
    case EntryKind::Fill: return icon("table", Tone::Write);
    case EntryKind::Launch: return icon("run", Tone::Success);
    case EntryKind::Wait: return icon("pause", Tone::Muted);
    case EntryKind::Library: return icon("run", Tone::Muted);
    default: return icon("more", Tone::Muted);
    }
}

QString detailsOf(const TimelineEntry &entry)
{
    QStringList parts{toQt(entry.error), toQt(entry.detail)};
    if (entry.kind == EntryKind::Launch)
        parts.insert(1, toQt(trace::describeShape(entry.shape)));
    else if (entry.bytes > 0)
        parts << toQt(byteCount(entry.bytes));
    parts.removeAll(QString());
    return parts.join(" · ");
}

// Leaves a gap after the longest call, which would otherwise run into its details.
class RoomyDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem &option, const QModelIndex &index) const override
    {
        return QStyledItemDelegate::sizeHint(option, index) + QSize(option.fontMetrics.height() / 2, 0);
    }
};

} // namespace

class TimelineTree::Item : public QTreeWidgetItem {
public:
    explicit Item(const TimelineRow &shown)
        : QTreeWidgetItem(UserType)
        , row(shown)
    {
    }

    // Null for the row that says what was left out.
    static Item *of(QTreeWidgetItem *item)
    {
        return item && item->type() == UserType ? static_cast<Item *>(item) : nullptr;
    }

    void setBold(bool bold)
    {
        QFont weight;
        weight.setBold(bold);
        setFont(CallColumn, weight);
    }

    const TimelineRow &row;
};

TimelineTree::TimelineTree()
{
    describeControl(this, "timeline", tr("Timeline"), {});
    setFrameShape(NoFrame);
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    header()->setStretchLastSection(false);
    header()->setSectionsMovable(false);
    header()->setMinimumSectionSize(1);
    setItemDelegateForColumn(CallColumn, new RoomyDelegate(this));
    showHintWhenEmpty(this,
                      tr("Run the program (Ctrl+Enter), and its allocations, copies, launches and waits appear here."));
    connect(this, &QTreeWidget::currentItemChanged, this, &TimelineTree::choose);
    connect(this, &QTreeWidget::itemClicked, this, &TimelineTree::choose);
    setTimeline({}, false);
}

void TimelineTree::setTimeline(const program::Timeline &timeline, bool isMeasured)
{
    const QSignalBlocker quiet(this);
    const int scrolled = verticalScrollBar()->value();
    m_marked = nullptr;
    clear();
    m_timeline = timeline;
    m_isMeasured = isMeasured;

    const std::uint32_t lastStream = lastStreamOf(m_timeline.rows);
    m_lanes = lastStream == 0 ? 0 : static_cast<int>(std::min<std::uint32_t>(lastStream + 1, maxLanes));
    QStringList titles{tr("Call"), tr("Details"), isMeasured ? tr("Time") : tr("Estimate"), tr("Line")};
    for (int lane = 0; lane < m_lanes; ++lane)
        titles << (lane == 0 ? tr("Stream 0")
                             : QString::number(lane) + (lane == m_lanes - 1 && lastStream >= maxLanes ? "…" : ""));
    setColumnCount(static_cast<int>(titles.size()));
    setHeaderLabels(titles);
    headerItem()->setToolTip(
        TimeColumn,
        plainToolTip(isMeasured ? tr("How long all rounds of a row took on the GPU, by events.")
                                : tr("How long all rounds of a row would take on the GPU that is chosen in the "
                                     "Estimate panel, by a model. It is not measured.")));
    setColumnHidden(TimeColumn, !isMeasured && std::ranges::none_of(m_timeline.rows, hasEstimate));
    setHeaderHidden(m_timeline.rows.empty());
    header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    header()->setSectionResizeMode(DetailColumn, QHeaderView::Stretch);

    addRows(invisibleRootItem(), m_timeline.rows);
    if (m_timeline.omittedEntries > 0)
        (new QTreeWidgetItem(this, {tr("%1 not listed").arg(toQt(counted(m_timeline.omittedEntries, "later call")))}))
            ->setFirstColumnSpanned(true);
    setRootIsDecorated(std::ranges::any_of(m_timeline.rows, [](const TimelineRow &row) { return !row.body.empty(); }));
    expandAll();
    doItemsLayout();
    verticalScrollBar()->setValue(scrolled);
}

void TimelineTree::addRows(QTreeWidgetItem *parent, const std::vector<TimelineRow> &rows)
{
    QList<QTreeWidgetItem *> items;
    for (const TimelineRow &row : rows) {
        auto *item = new Item(row);
        items << item;
        if (row.body.empty()) {
            describeEntry(*item);
            continue;
        }
        item->setIcon(CallColumn, icon("loop", Tone::Accent));
        item->setText(CallColumn, tr("%L1 times").arg(row.repeats));
        addRows(item, row.body);
    }
    parent->addChildren(items);
}

void TimelineTree::describeEntry(Item &item) const
{
    constexpr std::size_t longestName = 32;
    const TimelineEntry &entry = item.row.entry;
    const QString call = toQt(entry.call);
    item.setIcon(CallColumn, iconOfEntry(entry));
    item.setText(CallColumn,
                 toQt(program::shortKernelName(entry.call, longestName))
                     + (item.row.repeats > 1 ? tr("  × %L1").arg(item.row.repeats) : QString()));
    item.setText(DetailColumn, detailsOf(entry));
    item.setToolTip(DetailColumn, plainToolTip(call + '\n' + detailsOf(entry)));
    if (m_isMeasured && program::isTimedOnGpu(entry))
        item.setText(TimeColumn, toQt(formatDuration(entry.milliseconds)));
    else if (entry.estimateMilliseconds > 0)
        item.setText(TimeColumn, toQt(estimate::formatEstimate(entry.estimateMilliseconds)));
    item.setTextAlignment(TimeColumn, Qt::AlignRight | Qt::AlignVCenter);
    if (entry.location.line > 0) {
        item.setText(LineColumn, QString::number(entry.location.line));
        item.setToolTip(LineColumn, plainToolTip(toQt(entry.location.file)));
    }
    item.setTextAlignment(LineColumn, Qt::AlignRight | Qt::AlignVCenter);
    if (m_lanes > 0) {
        const int lane = FirstLane + static_cast<int>(std::min<std::uint32_t>(entry.stream, m_lanes - 1));
        item.setText(lane, entry.stream < maxLanes - 1 ? QString("●") : QString::number(entry.stream));
        item.setData(lane, Qt::AccessibleTextRole, tr("Stream %1").arg(entry.stream));
        item.setTextAlignment(lane, Qt::AlignCenter);
    }
}

TimelineTree::Item *TimelineTree::itemOfLaunch(const QTreeWidgetItem *parent, std::uint64_t launch) const
{
    for (int child = 0; child < parent->childCount(); ++child) {
        Item *item = Item::of(parent->child(child));
        const std::optional<std::uint64_t> first = item ? firstLaunchOf(item->row) : std::nullopt;
        if (!first || launch < *first)
            continue;
        const std::uint64_t perRound = std::max<std::uint64_t>(item->row.launchesPerRound, 1);
        if ((launch - *first) / perRound < item->row.repeats)
            return item->row.body.empty() ? item : itemOfLaunch(item, *first + (launch - *first) % perRound);
    }
    return nullptr;
}

void TimelineTree::markLaunch(std::uint64_t launch)
{
    const bool moved = std::exchange(m_launch, launch) != launch;
    if (m_marked)
        m_marked->setBold(false);
    m_marked = itemOfLaunch(invisibleRootItem(), launch);
    if (m_marked)
        m_marked->setBold(true);
    if (m_marked && (moved || !currentItem()))
        scrollToItem(m_marked);
}

void TimelineTree::goToLine(const std::function<bool(const SourceLocation &)> &matches)
{
    const auto isOnLine = [&](QTreeWidgetItem *item) {
        return Item::of(item) && matches(Item::of(item)->row.entry.location);
    };
    if (isOnLine(currentItem()))
        return;
    QTreeWidgetItemIterator item(this);
    while (*item && !isOnLine(*item))
        ++item;
    const QSignalBlocker quiet(this);
    setCurrentItem(*item);
}

void TimelineTree::choose(QTreeWidgetItem *chosen)
{
    const Item *item = Item::of(chosen);
    if (item && item->row.body.empty())
        emit rowChosen(item->row.entry.location, item == m_marked ? m_launch : firstLaunchOf(item->row));
}

} // namespace kernelpad::ui
