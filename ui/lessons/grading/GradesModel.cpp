#include "ui/lessons/grading/GradesModel.h"

#include "engine/base/Printable.h"
#include "engine/workflows/grading/Reports.h"
#include "ui/common/Strings.h"
#include "ui/common/Theme.h"

#include <QApplication>

namespace kernelpad::ui {

GradesModel::GradesModel(const Document &document, QObject *parent)
    : QAbstractTableModel(parent)
    , m_document(document)
{
}

void GradesModel::grade(const std::filesystem::path &folderOrZip, const GradingOptions &options)
{
    const Project lesson = m_document.project();
    m_job.start(
        [lesson, folderOrZip, options](const Job &job) { return gradeClass(lesson, folderOrZip, options, job); },
        [this, lesson, folderOrZip](Result<Grading> graded) {
            if (!graded)
                return emit failed(toQt(graded.error().message));
            beginResetModel();
            m_grading = std::make_shared<const Grading>(*std::move(graded));
            m_lesson = lesson;
            m_source = folderOrZip;
            endResetModel();
        });
}

int GradesModel::rowCount(const QModelIndex &parent) const
{
    return parent.isValid() || !m_grading ? 0 : static_cast<int>(m_grading->grades.size());
}

QVariant GradesModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole)
        return {};
    return QStringList{tr("Student"), tr("Points"), tr("First cause")}.value(section);
}

QVariant GradesModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    const Grade &grade = m_grading->grades.at(index.row());
    const Mark &mark = grade.mark;
    if (role == Qt::ForegroundRole && index.column() == Points)
        return toneColor(mark.passed()            ? Tone::Success
                             : mark.needsReview() ? Tone::Warning
                                                  : Tone::Error,
                         QApplication::palette());
    if (role == SortRole && index.column() == Points)
        return mark.points();
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole && role != SortRole)
        return {};
    const std::string text = index.column() == Name ? (role == Qt::ToolTipRole ? grade.submission : grade.student.name)
        : index.column() == Points
        ? fmt::format("{} of {}", formatPoints(mark.points()), formatPoints(mark.maxPoints()))
        : remarkOn(mark);
    return role == Qt::ToolTipRole ? plainToolTip(toQt(printable(text))) : toQt(printable(text));
}

} // namespace kernelpad::ui
