#pragma once

#include "ui/checks/ResultPinner.h"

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

    void pinResult(const std::string &buffer, const HostArray &array);

private:
    void refresh();
    void showCurrent();
    const HostArray *lastContents() const;

    Workspace &m_workspace;
    FileImporter &m_importer;
    ChecksModel *m_model;
    ProjectTable *m_table;
    ContentsEditor *m_expected;
    QToolButton *m_pin;
    ResultPinner m_pinner;
};

} // namespace kernelpad::ui
