#pragma once

#include "engine/data/HostArray.h"
#include "ui/common/LatestJob.h"

#include <QWidget>

class QToolButton;

namespace kernelpad::ui {

struct Workspace;
class ChecksModel;
class ContentsEditor;
class FileImporter;
class ProjectTable;

// The table of checks with their verdicts, and what the selected one expects.
class ChecksPanel : public QWidget {
    Q_OBJECT
public:
    ChecksPanel(Workspace &workspace, FileImporter &importer);

    // Pins into the buffer's check that has no formula, or else into a new one.
    void pinResultOf(const std::string &buffer);

private:
    void refresh();
    void showCurrent();
    const HostArray *lastContents() const;
    void pin();
    void pinInFile(const HostArray &array, const QString &file, std::size_t row);

    Workspace &m_workspace;
    FileImporter &m_importer;
    ChecksModel *m_model;
    ProjectTable *m_table;
    ContentsEditor *m_expected;
    QToolButton *m_pin;
    LatestJob m_writer;
};

} // namespace kernelpad::ui
