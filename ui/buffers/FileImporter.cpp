#include "ui/buffers/FileImporter.h"

#include "engine/data/DataFile.h"
#include "ui/common/Strings.h"
#include "ui/document/Examples.h"
#include "ui/session/Workspace.h"

#include <QFileDialog>

namespace kernelpad::ui {

FileImporter::FileImporter(Workspace &workspace, QObject *parent)
    : QObject(parent)
    , m_workspace(workspace)
{
    connect(&workspace.document, &Document::aboutToReset, &m_job, &LatestJob::cancel);
    workspace.session.offerToStop(m_job);
    connect(&m_job, &LatestJob::busyChanged, this, [this] {
        if (!m_job.isBusy())
            m_workspace.notices.withdraw("reading");
    });
    connect(&m_job, &LatestJob::progressed, this, [this](const Progress &progress) {
        const QString share = progress.fraction > 0 ? tr(" (%1%)").arg(qRound(progress.fraction * 100)) : QString();
        m_workspace.notices.post(
            {"reading", Tone::Accent, toQt(progress.activity) + share, {{tr("Cancel"), [this] { m_job.cancel(); }}}});
    });
}

void FileImporter::import(const std::filesystem::path &file, const ImportTarget &target)
{
    const auto project = std::make_shared<const Project>(m_workspace.document.project());
    const auto &working = m_workspace.session.workingProgram();
    m_job.start([=, program = working ? working : std::make_shared<const Program>()](
                    const Job &job) { return importDataFile(*project, *program, file, target, job); },
                [=, this](const Result<Import> &imported) {
                    // Taking the outcome now would undo whatever was edited in the meantime.
                    if (imported && *project != m_workspace.document.project())
                        import(file, target);
                    else
                        finish(file, imported);
                });
}

void FileImporter::finish(const std::filesystem::path &file, const Result<Import> &imported)
{
    Notices &notices = m_workspace.notices;
    notices.withdraw("import");
    if (!imported)
        return notices.post(
            {"import", Tone::Error, tr("%1 The project is as it was.").arg(toQt(imported.error().message))});
    m_workspace.document.replace(tr("import of %1").arg(toQt(file.filename().string())), imported->project);
    if (!imported->warnings.empty())
        notices.post({"import", Tone::Warning, toQt(imported->warnings.front().message)});
    if (isImage(formatOf(file))) {
        m_workspace.session.run();
        emit pictureImported();
    }
}

void FileImporter::browse(QWidget *parent, const ImportTarget &target)
{
    const std::string &folder = m_workspace.document.project().folder;
    auto *dialog =
        new QFileDialog(parent, tr("Choose a data file"), isBundled(folder) ? QDir::homePath() : toQt(folder),
                        tr("Data (*.npy *.csv *.tsv *.txt *.png *.jpg *.jpeg *.pgm *.ppm *.bin *.raw);;All files (*)"));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::ExistingFile);
    connect(dialog, &QFileDialog::fileSelected, this,
            [this, target](const QString &file) { import(file.toStdString(), target); });
    dialog->open();
}

} // namespace kernelpad::ui
