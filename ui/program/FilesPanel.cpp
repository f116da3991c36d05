#include "ui/program/FilesPanel.h"

#include "engine/base/Fail.h"
#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/data/DataFile.h"
#include "ui/common/Strings.h"
#include "ui/document/SaveDialog.h"
#include "ui/editor/text/CodeView.h"
#include "ui/editor/text/IncrementalText.h"
#include "ui/results/DefaultView.h"

#include <QFileDialog>
#include <QTemporaryDir>

namespace kernelpad::ui {
namespace {

Result<SharedBytes> contentsOf(const program::WrittenFile &file, const Job &job)
{
    if (!file.contents)
        return fail("{} is too large to be opened here. It is at {}, on the computer where the program ran.", file.name,
                    file.path);
    KP_TRY(file.contents->fetchAll(job));
    return *file.contents;
}

// The readers take a path, and the file may be on another computer.
Result<HostArray> arrayIn(const std::filesystem::path &name, const SharedBytes &contents, const Job &job)
{
    const QTemporaryDir folder;
    if (!folder.isValid())
        return fail(ErrorKind::Io, "Cannot make a temporary folder: {}.", folder.errorString().toStdString());
    const std::filesystem::path copy = folder.path().toStdString() / name.filename();
    KP_TRY(writeFileAtomically(copy, asText(contents.bytes)));
    return KP_TRY(readDataFile(copy, KP_TRY(describeDataFile(copy)), job)).array;
}

Result<std::variant<QString, HostArray>> openWritten(const program::WrittenFile &file, const Job &job)
{
    constexpr std::size_t maxTextBytes = std::size_t{16} << 20;
    const SharedBytes contents = KP_TRY(contentsOf(file, job));
    const std::string_view bytes = asText(contents.bytes);
    const bool isText = bytes.size() <= maxTextBytes && !bytes.contains('\0');
    if (const DataFormat format = formatOf(file.name);
        format != DataFormat::Raw && !isArchive(format) && !lowercase(file.name).ends_with(".txt")) {
        const Result<HostArray> array = arrayIn(file.name, contents, job);
        if (!isText || (array && array->count() > 0))
            return array;
    }
    if (isText)
        return toQt(bytes);
    return HostArray{builtinType("unsigned char").value(), {bytes.size()}, contents};
}

} // namespace

FilesPanel::FilesPanel(const LatestRun &latestRun, const Planner &planner, Scheduler &scheduler, ProjectStore &store,
                       Notices &notices, const Theme &theme)
    : m_latestRun(latestRun)
    , m_planner(planner)
    , m_scheduler(scheduler)
    , m_store(store)
    , m_notices(notices)
    , m_textView(new CodeView(theme))
    , m_text(new IncrementalText(*m_textView))
{
    describeControl(m_list, "writtenFiles", tr("Files that the program wrote"), {});
    m_list->setFrameShape(QFrame::NoFrame);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    describeControl(m_textView, "writtenText", tr("Text of the file"), {});
    m_textView->setPlaceholderText(tr("The file is empty."));
    m_hint->setAlignment(Qt::AlignCenter);
    m_hint->setMargin(8);
    m_viewers->addWidget(m_hint);
    m_viewers->addWidget(m_textView);
    QPushButton *save = pushButton("saveWrittenFile", tr("Save a Copy…"), tr("Save a copy"),
                                   tr("A program writes only in a folder of that run, which is not kept"));
    layOutColumn(m_side, {{m_list, 1}, save}, Gaps::Between);
    m_side->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    layOutRow(this, {{m_side, 1}, {m_viewers, 3}})->setContentsMargins(4, 2, 6, 4);

    connect(&latestRun, &LatestRun::resultChanged, this, &FilesPanel::takeRun);
    connect(m_list, &QListWidget::currentRowChanged, this, &FilesPanel::openCurrent);
    connect(save, &QPushButton::clicked, this, &FilesPanel::saveCopy);
    takeRun();
}

const program::WrittenFile *FilesPanel::currentFile() const
{
    const auto &run = m_latestRun.programRun();
    const int row = m_list->currentRow();
    return run && row >= 0 && row < std::ssize(run->result.files) ? &run->result.files[row] : nullptr;
}

void FilesPanel::takeRun()
{
    {
        const QSignalBlocker quiet(m_list);
        const int row = std::max(m_list->currentRow(), 0);
        m_list->clear();
        if (const auto &run = m_latestRun.programRun())
            for (const program::WrittenFile &file : run->result.files)
                (new QListWidgetItem(toQt(file.name), m_list))
                    ->setToolTip(plainToolTip(toQt(file.name + ", " + byteCount(file.size))));
        m_list->setCurrentRow(std::min(row, m_list->count() - 1));
    }
    m_side->setVisible(m_list->count() > 0);
    setWindowTitle(m_list->count() > 0 ? tr("Files (%1)").arg(m_list->count()) : tr("Files"));
    openCurrent();
}

void FilesPanel::openCurrent()
{
    const program::WrittenFile *file = currentFile();
    m_reader.cancel();
    m_viewers->setCurrentWidget(m_hint);
    const auto &run = m_latestRun.programRun();
    m_hint->say(file                         ? tr("Opening…")
                    : !run                   ? tr("Files that the program writes appear here once it has ended.")
                    : run->result.exitStatus ? tr("The program wrote no files.")
                                             : tr("Files appear here only when the program runs to its end."),
                Tone::Muted);
    if (file)
        m_reader.start(std::bind_front(openWritten, *file),
                       [this, name = file->name](const Result<Opened> &opened) { present(opened, name); });
}

void FilesPanel::present(const Result<Opened> &opened, const std::string &name)
{
    if (!opened)
        return m_hint->say(toQt(opened.error().message), Tone::Error);
    if (const auto *text = std::get_if<QString>(&*opened)) {
        m_text->show(*text);
        return m_viewers->setCurrentWidget(m_textView);
    }
    const auto &array = std::get<HostArray>(*opened);
    delete m_pane;
    m_pane = new BufferPane(m_planner, m_scheduler, m_selection, m_notices, name);
    m_pane->findChild<QAction *>("pinBuffer")->setVisible(false);
    m_pane->setBuffer(BufferData::of({name, array, array}, {}), defaultViewOf(array, isImage(formatOf(name))));
    connect(m_pane, &BufferPane::exportWanted, this, &FilesPanel::saveCopy);
    m_viewers->setCurrentIndex(m_viewers->addWidget(m_pane));
}

void FilesPanel::saveCopy()
{
    const program::WrittenFile file = *currentFile();
    const auto write = [this, file](const std::filesystem::path &path) {
        m_saver.start(
            [file, path](const Job &job) -> Result<> {
                const SharedBytes contents = KP_TRY(contentsOf(file, job));
                return writeFileAtomically(path, asText(contents.bytes));
            },
            [this, path](const Result<> &written) {
                m_notices.post(written ? Notice{"export", Tone::Success, tr("Saved as %1.").arg(toQt(path.string()))}
                                       : Notice{"export", Tone::Error, toQt(written.error().message)});
            });
    };
    askWhereToSave(this, m_store, tr("Save a Copy"), std::filesystem::path(file.name).filename().string(),
                   {tr("All files (*)")}, write)
        ->setDefaultSuffix({});
}

} // namespace kernelpad::ui
