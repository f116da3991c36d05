#pragma once

#include "ui/buffers/DataImport.h"
#include "ui/common/LatestJob.h"

namespace kernelpad::ui {

struct Workspace;

// Brings a data file into the project as one undoable step, reading it off the window's thread.
class FileImporter : public QObject {
    Q_OBJECT
public:
    FileImporter(Workspace &workspace, QObject *parent);

    void import(const std::filesystem::path &file, const ImportTarget &target = {});
    // Asks which file.
    void browse(QWidget *parent, const ImportTarget &target);

signals:
    void pictureImported();

private:
    void start(const std::filesystem::path &file, const ImportTarget &target);
    void finish(const std::filesystem::path &file, const Result<Import> &imported);

    Workspace &m_workspace;
    LatestJob m_job;
};

} // namespace kernelpad::ui
