#pragma once

#include "engine/project/Project.h"
#include "ui/common/ProjectTable.h"

namespace kernelpad::ui {

struct Workspace;

Contents expectedContents(const CheckSpec &check);

class ChecksModel : public ProjectTableModel {
    Q_OBJECT
public:
    enum Columns : std::uint8_t { BufferColumn, ExpectedColumn, RelativeColumn, AbsoluteColumn, VerdictColumn };

    ChecksModel(Workspace &workspace, QObject *parent);

    void appendEntry() override;
    void removeEntry(int row) override;
    // Values, a formula or a file.
    void setExpected(int row, const Contents &contents, const QString &part = {});

protected:
    std::vector<Row> currentRows() const override;
    Result<> assign(int row, int column, const std::string &text) override;
    QStringList choices(int column) const override;

private:
    Cell verdictOf(std::size_t row) const;

    Workspace &m_workspace;
};

} // namespace kernelpad::ui
