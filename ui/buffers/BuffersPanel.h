#pragma once

#include <QWidget>

namespace kernelpad::ui {

struct Workspace;
class BufferPreview;
class BuffersModel;
class ContentsEditor;
class FileImporter;
class ProjectTable;

// The table of buffers, and the contents of the selected one.
class BuffersPanel : public QWidget {
    Q_OBJECT
public:
    BuffersPanel(Workspace &workspace, FileImporter &importer);

private:
    std::string nameAt(int row) const;
    void showCurrent();

    Workspace &m_workspace;
    BuffersModel *m_model;
    ProjectTable *m_table;
    ContentsEditor *m_contents;
    BufferPreview *m_preview;
};

} // namespace kernelpad::ui
