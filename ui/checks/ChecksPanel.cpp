#include "ui/checks/ChecksPanel.h"

#include "engine/data/DataFile.h"
#include "ui/buffers/ContentsEditor.h"
#include "ui/buffers/FileImporter.h"
#include "ui/checks/ChecksModel.h"
#include "ui/common/FileDrops.h"
#include "ui/common/Strings.h"
#include "ui/session/Workspace.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QTableView>
#include <QToolButton>
#include <algorithm>
#include <utility>

namespace kernelpad::ui {
namespace {

// A larger result is pinned in a file of its own, to keep the project readable.
constexpr std::uint64_t maxPinnedInlineBytes = 16384;

} // namespace

ChecksPanel::ChecksPanel(Workspace &workspace, FileImporter &importer)
    : m_workspace(workspace)
    , m_importer(importer)
    , m_model(new ChecksModel(workspace, this))
    , m_table(new ProjectTable(
          m_model, "check",
          tr("A check compares a buffer after the run with values, a formula, a file or a pinned result.")))
    , m_expected(new ContentsEditor(workspace, ContentsEditor::Purpose::Check))
    , m_pin(m_table->addButton("pinResult", "pin", tr("Pin the last result"),
                               tr("Expect what the buffer held after the last run")))
{
    auto *layout = new QVBoxLayout(this);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_expected);

    connect(m_expected, &ContentsEditor::edited, this, [this](const Contents &contents, const QString &part) {
        m_model->setExpected(m_table->currentRow(), contents, part);
    });
    connect(m_expected, &ContentsEditor::fileWanted, this,
            [this] { m_importer.browse(this, {.check = m_table->currentRow()}); });
    acceptFileDrops(m_table->view()->viewport(), [this](const std::filesystem::path &file, QPoint at) {
        if (m_model->rowCount() == 0)
            m_model->appendEntry();
        const int row = m_table->view()->rowAt(at.y());
        m_importer.import(file, {.check = row >= 0 ? row : m_table->currentRow()});
    });
    connect(m_pin, &QToolButton::clicked, this, &ChecksPanel::pin);
    connect(m_table, &ProjectTable::currentRowChanged, this, &ChecksPanel::showCurrent);
    connect(&workspace.session, &Session::scopeChanged, this, &ChecksPanel::refresh);
    connect(&workspace.session, &Session::resultChanged, this, &ChecksPanel::refresh);
    connect(&workspace.session, &Session::stateChanged, this, [this, stale = false]() mutable {
        if (std::exchange(stale, m_workspace.session.isResultStale()) != m_workspace.session.isResultStale())
            refresh();
    });
    connect(&workspace.document, &Document::aboutToReset, &m_writer, &LatestJob::cancel);
    refresh();
}

void ChecksPanel::refresh()
{
    m_model->refresh();
    showCurrent();
}

void ChecksPanel::showCurrent()
{
    const auto &checks = m_workspace.document.project().checks;
    const int row = m_table->currentRow();
    const bool any = row >= 0 && row < std::ssize(checks);
    m_expected->setVisible(any);
    m_pin->setEnabled(any && lastContents());
    if (any)
        m_expected->display(checks[row].buffer, expectedContents(checks[row]));
}

const HostArray *ChecksPanel::lastContents() const
{
    const auto &result = m_workspace.session.result();
    if (!result)
        return nullptr;
    const std::string &name = m_workspace.document.project().checks.at(m_table->currentRow()).buffer;
    const auto found = std::ranges::find(result->buffers, name, &BufferResult::name);
    return found == result->buffers.end() ? nullptr : &found->contents;
}

void ChecksPanel::pinResultOf(const std::string &buffer)
{
    const std::vector<CheckSpec> &checks = m_workspace.document.project().checks;
    const auto replaceable = [&](const CheckSpec &check) {
        return check.buffer == buffer && !std::holds_alternative<Formula>(check.expected);
    };
    const auto row = std::ranges::find_if(checks, replaceable) - checks.begin();
    m_workspace.document.history().beginMacro(tr("pinned result"));
    if (row == std::ssize(checks))
        m_workspace.document.edit({}, [&](Project &project) { project.checks.push_back({buffer}); });
    m_model->refresh();
    m_table->setCurrentRow(static_cast<int>(row));
    if (lastContents())
        pin();
    m_workspace.document.history().endMacro();
}

void ChecksPanel::pin()
{
    const HostArray array = *lastContents();
    const int row = m_table->currentRow();
    if (array.data.bytes.size() <= maxPinnedInlineBytes && array.data.complete())
        return m_model->setExpected(row, valuesFrom(array));

    const std::string name = m_workspace.document.project().checks[row].buffer + ".expected.npy";
    auto *dialog =
        new QFileDialog(this, tr("Keep the pinned result in"),
                        toQt(m_workspace.store.suggestedFile().replace_filename(name).string()), tr("NumPy (*.npy)"));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix("npy");
    connect(dialog, &QFileDialog::fileSelected, this,
            [this, array, row](const QString &file) { pinInFile(array, file, row); });
    dialog->open();
}

void ChecksPanel::pinInFile(const HostArray &array, const QString &file, std::size_t row)
{
    m_writer.start(
        [array, path = file.toStdString()](const Job &job) -> Result<> {
            KP_TRY(array.data.fetchAll(job));
            return writeDataFile(path, array, job);
        },
        [this, file, row](const Result<> &written) {
            if (written)
                m_importer.import(file.toStdString(), {.check = row});
            else
                m_workspace.notices.postError(toQt(written.error().message));
        });
}

} // namespace kernelpad::ui
