#include "ui/program/TimelinePanel.h"

namespace kernelpad::ui {

TimelinePanel::TimelinePanel(const Document &document, const ProgramRunner &runner, Selection &selection)
    : m_document(document)
    , m_runner(runner)
    , m_selection(selection)
{
    describeControl(
        m_launch, "programLaunch", tr("Launch to look at"),
        tr("The launch that Results, Threads, Counters and the listings show. Clicking its row chooses it too."));
    m_launch->setKeyboardTracking(false);
    QPushButton *makeProject =
        pushButton("makeLaunchProject", tr("Make This Launch a Project…"), tr("Make this launch a project"),
                   tr("Save the kernel with this launch and its real data, to edit and tune without the host code"));
    QBoxLayout *row = layOutRow(m_chooser, {new QLabel(tr("Look at launch")), m_launch, makeProject});
    row->insertStretch(2, 1);
    row->setContentsMargins(6, 3, 6, 3);
    layOutColumn(this, {{m_tree, 1}, m_chooser}, Gaps::None);
    setFocusProxy(m_tree);

    connect(m_tree, &TimelineTree::rowChosen, this,
            [this](const SourceLocation &location, std::optional<std::uint64_t> launch) {
                if (location.line > 0)
                    m_selection.revealLocation(location);
                if (launch)
                    m_selection.revealLaunch(static_cast<std::uint32_t>(*launch));
            });
    connect(m_launch, &QSpinBox::valueChanged, this, [this](int number) { m_selection.revealLaunch(number); });
    connect(makeProject, &QPushButton::clicked, this, &TimelinePanel::projectWanted);
    connect(&runner, &ProgramRunner::cleared, this, &TimelinePanel::refresh);
    connect(&runner, &ProgramRunner::timelineChanged, this, &TimelinePanel::refresh);
    connect(&runner.job(), &LatestJob::busyChanged, this, &TimelinePanel::followLaunch);
    connect(&selection, &Selection::launchChanged, this, &TimelinePanel::followLaunch);
    connect(&selection, &Selection::locationChanged, this, &TimelinePanel::followLine);
    refresh();
}

void TimelinePanel::refresh()
{
    m_tree->setTimeline(m_runner.timeline(), m_runner.isOnGpu());
    followLaunch();
}

void TimelinePanel::followLaunch()
{
    const int launches = static_cast<int>(std::min<std::uint64_t>(m_runner.timeline().launches, INT32_MAX));
    const QSignalBlocker quiet(m_launch);
    m_launch->setRange(0, std::max(launches - 1, 0));
    m_launch->setSuffix(launches > 1 ? tr(" (0 to %L1)").arg(launches - 1) : QString());
    m_launch->setValue(static_cast<int>(m_selection.launch()));
    m_chooser->setVisible(launches > 0);
    m_chooser->setEnabled(!m_runner.job().isBusy());
    if (!m_runner.job().isBusy())
        m_tree->markLaunch(m_selection.launch());
}

void TimelinePanel::followLine()
{
    const SourceLocation &selected = m_selection.location();
    m_tree->goToLine([&](const SourceLocation &location) {
        return location.line > 0 && location.line == selected.line
            && m_document.findFile(location.file) == m_document.findFile(selected.file);
    });
}

} // namespace kernelpad::ui
