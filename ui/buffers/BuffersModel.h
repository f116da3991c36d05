#pragma once

#include "ui/common/ProjectTable.h"

namespace kernelpad {
struct BufferSpec;
}

namespace kernelpad::ui {

struct Workspace;

class BuffersModel : public ProjectTableModel {
    Q_OBJECT
public:
    enum Columns : std::uint8_t { NameColumn, TypeColumn, ShapeColumn, SizeColumn, ContentsColumn };

    BuffersModel(Workspace &workspace, QObject *parent);

    void appendEntry() override;
    void removeEntry(int row) override;
    // The buffer is the person's from then on, and no longer a guess.
    void editBuffer(int row, const QString &description, const std::function<void(BufferSpec &)> &change,
                    const QString &part = {});

protected:
    std::vector<Row> currentRows() const override;
    Result<> assign(int row, int column, const std::string &text) override;
    QStringList choices(int column) const override;

private:
    Workspace &m_workspace;
};

} // namespace kernelpad::ui
