#include "ui/tuning/SweepModel.h"

#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "engine/estimate/Wording.h"
#include "ui/common/Strings.h"

#include <algorithm>

namespace kernelpad::ui {
namespace {

enum SweepColumn : std::uint8_t { TimeColumn, SpreadColumn, RegistersColumn, ResultColumn, FixedColumns };

QString constantsOf(const SweepRow &row)
{
    return toQt(describeVariant(row.constants));
}

QString timeTextOf(const SweepRow &row)
{
    return toQt(row.estimate ? estimate::formatEstimate(*row.estimate) : formatDuration(row.milliseconds.value_or(0)));
}

} // namespace

SweepModel::SweepModel(Document &document, const DeviceManager &devices, ProjectRunner &runner, Scheduler &scheduler,
                       Theme &theme)
    : m_document(document)
    , m_devices(devices)
    , m_runner(runner)
    , m_scheduler(scheduler)
    , m_theme(theme)
{
    scheduler.offerToStop(m_job);
    m_ranking.setInterval(100);
    connect(&m_ranking, &QTimer::timeout, this, &SweepModel::rank);
    connect(&m_job, &LatestJob::busyChanged, this, &SweepModel::changed);
    connect(&document, &Document::wasReset, this, &SweepModel::clear);
}

void SweepModel::clear()
{
    m_job.cancel();
    beginResetModel();
    m_space = {};
    m_sweep = {};
    m_best.reset();
    m_hasEnded = false;
    m_problem.clear();
    endResetModel();
    emit changed();
}

// A part that is not NAME = VALUES is a constraint.
Result<SweepSpace> SweepModel::parseSpace(const std::string &text) const
{
    std::vector<SweepAxis> swept;
    std::vector<std::string> constraints;
    for (const std::string_view part : split(text, ';')) {
        const std::size_t sign = part.find_first_of("=<>!");
        if (sign != part.npos && part[sign] == '=' && !part.substr(sign).starts_with("=="))
            swept.push_back(KP_TRY(parseSweepAxis(m_document.project(), std::string(trimmed(part.substr(0, sign))),
                                                  part.substr(sign + 1))));
        else if (sign != part.npos)
            constraints.emplace_back(trimmed(part));
        else if (!trimmed(part).empty())
            return fail("\"{}\" has no =. Write it as TILE = 8, 16, 32, or as a constraint: TILE <= 16.",
                        trimmed(part));
    }
    if (swept.empty())
        return fail("Name a constant of the project and its values, such as TILE = 8, 16, 32.");
    return SweepSpace::create(m_document.project(), std::move(swept), std::move(constraints));
}

QString SweepModel::suggestedAxes() const
{
    const Project &project = m_document.project();
    const auto shapesCode = [&](const Constant &constant) {
        const auto names = [&](const std::string &text) { return mentions(text, constant.name); };
        if (!std::holds_alternative<std::int64_t>(constant.value))
            return false;
        return std::ranges::any_of(project.compile.defines, names)
            || std::ranges::any_of(project.launches, [&](const LaunchSpec &launch) {
                   return names(launch.kernel) || std::ranges::any_of(launch.block, names);
               });
    };
    auto constant = std::ranges::find_if(project.constants, shapesCode);
    if (constant == project.constants.end())
        constant = project.constants.begin();
    const auto *value = constant == project.constants.end() ? nullptr : std::get_if<std::int64_t>(&constant->value);
    if (!value || *value < 1 || *value > INT32_MAX)
        return {};
    return QString("%1 = %2..%3*2")
        .arg(toQt(constant->name))
        .arg(std::max<std::int64_t>(1, *value / 4))
        .arg(2 * *value);
}

void SweepModel::start(const QString &space, SweepOptions options)
{
    auto parsed = parseSpace(space.toStdString());
    if (!parsed) {
        m_problem = toQt(parsed.error().message);
        emit changed();
        return;
    }
    clear();
    beginResetModel();
    m_space = *std::move(parsed);
    endResetModel();

    m_gpu = options.gpu = m_devices.estimateGpu();
    options.run = m_runner.runOptions();
    options.run.search = Search::AfterRun;
    m_job.start(
        [this, worker = m_devices.worker(), project = m_document.project(), swept = m_space, options](const Job &job) {
            WorkerPool pool(*worker);
            return runSweep(pool, project, swept, options, job, [&](const SweepRow &row) {
                QMetaObject::invokeMethod(this, [this, stop = job.stop, row] {
                    if (!stop.stop_requested())
                        append(row);
                });
            });
        },
        [this](const Result<Sweep> &sweep) { finish(sweep); });
}

void SweepModel::append(SweepRow row)
{
    if (const auto known = std::ranges::find(m_sweep.rows, row.id, &SweepRow::id); known != m_sweep.rows.end()) {
        *known = std::move(row);
        const auto place = static_cast<int>(known - m_sweep.rows.begin());
        emit dataChanged(index(place, 0), index(place, columnCount() - 1));
    } else {
        beginInsertRows({}, rowCount(), rowCount());
        m_sweep.rows.push_back(std::move(row));
        endInsertRows();
    }
    if (!m_ranking.isActive())
        m_ranking.start();
}

void SweepModel::rank()
{
    m_ranking.stop();
    m_best = m_sweep.best();
    if (columnCount() > 0)
        emit headerDataChanged(Qt::Horizontal, 0, columnCount() - 1);
    emit changed();
}

void SweepModel::finish(const Result<Sweep> &sweep)
{
    m_hasEnded = true;
    m_sweep.isComplete = sweep && sweep->isComplete;
    if (!sweep || sweep->error)
        m_problem = toQt((sweep ? *sweep->error : sweep.error()).message);
    rank();
}

void SweepModel::adopt(std::size_t row)
{
    m_document.edit(tr("variant of the sweep"),
                    [&](Project &project) { setConstants(project, m_sweep.rows[row].constants); });
    m_scheduler.run();
}

int SweepModel::rowCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_sweep.rows.size());
}

int SweepModel::columnCount(const QModelIndex &parent) const
{
    return parent.isValid() || axes().empty() ? 0 : static_cast<int>(axes().size()) + FixedColumns;
}

int SweepModel::spreadColumn() const
{
    return static_cast<int>(axes().size()) + SpreadColumn;
}

QVariant SweepModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole || section < 0)
        return {};
    if (section < std::ssize(axes()))
        return toQt(axes()[section].front().name);
    const QString time = m_sweep.hasEstimates()          ? tr("Estimate")
        : m_sweep.isSimulated() && !m_sweep.rows.empty() ? tr("Simulation")
                                                         : tr("Time");
    return QStringList{time, tr("Spread"), tr("Registers"), tr("Result")}.value(section - std::ssize(axes()));
}

QVariant SweepModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    const SweepRow &row = m_sweep.rows[index.row()];
    if (role == Qt::ToolTipRole)
        return plainToolTip(toQt(row.problem));
    if (role == Qt::ForegroundRole && !row.passed)
        return m_theme.color(Tone::Error);
    if (role != Qt::DisplayRole && role != SortRole)
        return {};
    const auto choose = [&](std::optional<double> number, const QString &text) {
        return role == SortRole ? QVariant(number.value_or(qInf())) : QVariant(number ? text : QString());
    };
    if (index.column() < std::ssize(axes())) {
        const Constant &constant = row.constants[index.column()];
        const QString text = toQt(formatConstant(constant));
        return std::holds_alternative<std::string>(constant.value) ? text : choose(text.toDouble(), text);
    }
    switch (index.column() - std::ssize(axes())) {
    case TimeColumn: return choose(shownTime(row), timeTextOf(row));
    case SpreadColumn: return choose(row.spread, QString("%1%").arg(100 * row.spread.value_or(0), 0, 'f', 1));
    case RegistersColumn:
        return choose(row.milliseconds ? std::optional<double>(row.registers) : std::nullopt,
                      QString::number(row.registers));
    default: return row.passed ? tr("passed") : toQt(row.problem);
    }
}

// Estimates and a simulation's times never share the column or the plot.
std::optional<double> SweepModel::shownTime(const SweepRow &row) const
{
    return m_best && m_sweep.rows[*m_best].estimate ? row.estimate : row.time();
}

QString SweepModel::describe(const SweepRow &row) const
{
    return constantsOf(row) + ": " + timeTextOf(row);
}

QString SweepModel::status() const
{
    if (failed() || axes().empty())
        return m_problem;
    const std::size_t done = m_sweep.rows.size();
    const auto passed = std::ranges::count(m_sweep.rows, true, &SweepRow::passed);
    QString text = m_job.isBusy() ? tr("Variant %1…").arg(done + 1)
        : !m_hasEnded             ? tr("Stopped after %1.").arg(toQt(counted(done, "variant")))
                                  : tr("%1 of %2 variants passed.").arg(passed).arg(done);
    if (m_hasEnded && !m_sweep.isComplete)
        text += tr(" They are the search's choice of %1 combinations.").arg(toQt(grouped(m_space.size())));
    if (const auto reused = std::ranges::count(m_sweep.rows, true, &SweepRow::isReused))
        text += tr(" %1 came from an earlier sweep.").arg(reused);
    if (const auto failure = std::ranges::find(m_sweep.rows, false, &SweepRow::passed); failure != m_sweep.rows.end())
        text += tr(" With %1: %2")
                    .arg(constantsOf(*failure),
                         toQt(failure->problem).left(200) + (failure->problem.ends_with('.') ? "" : "."));
    const bool isPartial = m_best && m_sweep.rows[*m_best].analysis == Coverage::Partial;
    const QString fastest = isPartial ? tr("fastest that passed") : tr("fastest correct one");
    if (m_best && m_sweep.rows[*m_best].estimate)
        text += tr(" By the estimate for the %1, the %2 is %3.")
                    .arg(toQt(m_gpu.label()), fastest, describe(m_sweep.rows[*m_best]));
    else if (m_best && !m_sweep.isSimulated())
        text += tr(" The %1 is %2.").arg(fastest, describe(m_sweep.rows[*m_best]));
    else if (!m_best && passed > 0)
        text += tr(" They ran on unlike GPUs, whose times are not ranked together.");
    else if (m_best)
        text += tr(" These are the simulation's times, which say nothing about a GPU's.");
    if (isPartial)
        text += tr(" It was searched for bugs only in part.");
    return text;
}

// The first constant runs along the bottom, and each combination of the others is a line.
PlotData SweepModel::plot() const
{
    if (m_sweep.rows.empty())
        return {.caption = tr("Each variant's time is plotted here.")};
    PlotData data{.caption = tr("By %1; large: best, hollow: wrong").arg(toQt(axes().front().front().name))};
    for (const Constant &value : axes().front())
        data.categories << toQt(formatConstant(value));
    const std::uint64_t lines = m_space.size() / axes().front().size();
    std::map<VariantId, std::size_t> inOrder;
    for (std::size_t index = 0; index < m_sweep.rows.size(); ++index)
        inOrder[m_sweep.rows[index].id] = index;
    std::map<VariantId, int> series;
    for (const auto &[id, index] : inOrder) {
        const std::uint64_t category = id / lines;
        if (const SweepRow &row = m_sweep.rows[index]; shownTime(row))
            data.points.push_back({static_cast<double>(category), *shownTime(row),
                                   index == m_best  ? Tone::Success
                                       : row.passed ? Tone::Accent
                                                    : Tone::Error,
                                   series.try_emplace(id % lines, series.size()).first->second, describe(row)});
    }
    return data;
}

} // namespace kernelpad::ui
