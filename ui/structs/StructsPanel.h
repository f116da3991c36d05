#pragma once

#include "engine/data/Layout.h"

#include <QWidget>

class QComboBox;
class QLineEdit;
class QPushButton;
class QToolButton;

namespace kernelpad::ui {

class ByteMap;
class FieldsModel;
class ProjectTable;
class ToneLabel;
struct Workspace;

// The layouts of the table's structs, which can be edited, and of the source's.
class StructsPanel : public QWidget {
    Q_OBJECT
public:
    explicit StructsPanel(Workspace &workspace);

private:
    QLayout *makeHeader();
    void refresh();
    void presentChoices();
    void presentVerdict();
    void presentButtons();
    std::optional<FieldOrder> betterOrder() const;

    void addStruct();
    void removeStruct();
    void rename();
    void realign();
    void moveField(int by);
    void reorder();

    Workspace &m_workspace;
    FieldsModel *m_fields;
    QComboBox *m_chooser;
    QLineEdit *m_name;
    QLineEdit *m_alignment;
    QToolButton *m_remove;
    QToolButton *m_copy;
    ProjectTable *m_table;
    QToolButton *m_up;
    QToolButton *m_down;
    ByteMap *m_map;
    ToneLabel *m_verdict;
    QPushButton *m_reorder;
    ToneLabel *m_hint;
};

} // namespace kernelpad::ui
