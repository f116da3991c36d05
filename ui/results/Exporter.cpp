#include "ui/results/Exporter.h"

#include "engine/data/DataFile.h"
#include "engine/data/Pixels.h"
#include "ui/common/ProgressNotice.h"
#include "ui/common/Strings.h"
#include "ui/session/Workspace.h"

#include <QFileDialog>

namespace kernelpad::ui {

Exporter::Exporter(Workspace &workspace)
    : m_workspace(workspace)
{
    noticeProgressOf(m_job, workspace.notices, "exporting");
}

void Exporter::browse(QWidget *parent, const std::string &name, const HostArray &array)
{
    QStringList formats{tr("NumPy (*.npy)"), tr("Comma-separated values (*.csv)"), tr("Tab-separated values (*.tsv)")};
    if (pixelLayoutOf(array.type, array.shape))
        formats << tr("PNG image (*.png)") << tr("JPEG image (*.jpg)") << tr("PGM image (*.pgm)")
                << tr("PPM image (*.ppm)");
    formats << tr("Raw bytes (*.bin)");

    const std::filesystem::path suggestion = m_workspace.store.suggestedFile().replace_filename(name);
    auto *dialog =
        new QFileDialog(parent, tr("Export %1").arg(toQt(name)), toQt(suggestion.string()), formats.join(";;"));
    dialog->setObjectName("exportDialog");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix("npy");
    connect(dialog, &QFileDialog::filterSelected, dialog,
            [dialog](const QString &format) { dialog->setDefaultSuffix(format.section('.', -1).chopped(1)); });
    connect(dialog, &QFileDialog::fileSelected, this, [this, array](const QString &file) { write(file, array); });
    dialog->open();
}

void Exporter::write(const QString &file, const HostArray &array)
{
    m_job.start([array, path = file.toStdString()](const Job &job) { return writeDataFile(path, array, job); },
                [this, file](const Result<> &written) {
                    m_workspace.notices.post(written ? Notice{"export", Tone::Success, tr("Exported to %1.").arg(file)}
                                                     : Notice{"export", Tone::Error, toQt(written.error().message)});
                });
}

} // namespace kernelpad::ui
