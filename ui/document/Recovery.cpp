#include "ui/document/Recovery.h"

#include "engine/base/Files.h"
#include "engine/project/ProjectFile.h"
#include "ui/common/Notices.h"
#include "ui/common/Strings.h"
#include "ui/document/Document.h"
#include "ui/document/ProjectStore.h"

#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QUuid>
#include <algorithm>
#include <utility>

namespace kernelpad::ui {
namespace {

constexpr std::uint64_t maxCopyBytes = 4 * maxTextFileBytes;

std::unique_ptr<QLockFile> lockCopy(const std::filesystem::path &copy)
{
    auto lock = std::make_unique<QLockFile>(toQt(copy.string() + ".lock"));
    lock->setStaleLockTime(0); // stale only when its process is gone
    return lock->tryLock() ? std::move(lock) : nullptr;
}

QFileInfoList copiesNewestFirst()
{
    return QDir(stateFolder("recovery")).entryInfoList({"*.json"}, QDir::Files, QDir::Time);
}

Result<> storeCopy(const std::filesystem::path &file, const std::optional<std::string> &copy)
{
    if (copy)
        return writeFileAtomically(file, *copy);
    std::error_code ignored;
    remove(file, ignored);
    return {};
}

} // namespace

Recovery::Recovery(Document &document, ProjectStore &store, Notices &notices)
    : m_document(document)
    , m_store(store)
    , m_notices(notices)
    , m_file(stateFolder("recovery") / (QUuid::createUuid().toString(QUuid::Id128).toStdString() + ".json"))
{
    m_delay.setSingleShot(true);
    m_delay.setInterval(std::chrono::milliseconds(400));
    connect(&m_delay, &QTimer::timeout, this, &Recovery::update);
    connect(&document, &Document::changed, this, &Recovery::schedule);
    connect(&document.history(), &QUndoStack::cleanChanged, this, &Recovery::schedule);
}

Recovery::~Recovery()
{
    m_writer.reset();
    std::ignore = storeCopy(m_file, m_discarded ? std::nullopt : currentCopy());
}

void Recovery::schedule()
{
    // Not restarted, or steady typing would never be copied.
    if (!m_delay.isActive())
        m_delay.start();
}

void Recovery::update()
{
    if (!m_lock && m_document.isModified())
        m_lock = lockCopy(m_file);
    m_writer->start([file = m_file, copy = currentCopy()](const Job &) { return storeCopy(file, copy); },
                    [this](const Result<> &stored) {
                        if (std::exchange(m_failing, !stored) == !stored)
                            return;
                        if (stored)
                            return m_notices.withdraw("recovery");
                        m_notices.post({"recovery", Tone::Warning,
                                        tr("Unsaved work would not survive a crash just now, so save it soon. %1")
                                            .arg(toQt(stored.error().message))});
                    });
}

std::optional<std::string> Recovery::currentCopy() const
{
    if (!m_document.isModified())
        return std::nullopt;
    Project project = m_document.project();
    QJsonObject headers;
    for (const auto &[path, text] : project.openFiles)
        headers[toQt(path)] = toQt(text);
    QJsonObject copy{{"file", toQt(m_store.file().string())},
                     {"folder", toQt(project.folder)},
                     {"source", toQt(std::exchange(project.sourcePath, {}))},
                     {"headers", headers}};
    // A source that was not edited here must not undo what others did to it since.
    const SourceFile &source = m_document.mainSource();
    copy["edited"] = source.isModified() || source.path().empty();
    if (source.isBinary())
        project.code.clear();
    copy["project"] = toQt(formatProject(project));
    return QJsonDocument(copy).toJson().toStdString();
}

bool Recovery::restore(const std::filesystem::path &file)
{
    for (const QFileInfo &candidate : copiesNewestFirst()) {
        const std::filesystem::path path = candidate.filesystemFilePath();
        auto lock = lockCopy(path);
        if (!lock)
            continue;
        const std::string text = readFile(path, maxCopyBytes).value_or("");
        const QJsonObject copy = QJsonDocument::fromJson(QByteArray::fromStdString(text)).object();
        if (!file.empty() && copy["file"].toString().toStdString() != file)
            continue;
        if (const Result<> applied = apply(copy); !applied) {
            const QString kept = candidate.filePath() + ".unreadable";
            QFile::rename(candidate.filePath(), kept);
            m_notices.postError(tr("Unsaved work was found but could not be read; it is kept in %1. %2")
                                    .arg(kept, toQt(applied.error().message)));
            continue;
        }
        m_file = path;
        m_lock = std::move(lock);
        m_notices.post({"recovered", Tone::Success,
                        tr("Kernelpad did not close properly. Your unsaved work is back; Undo sets it aside.")});
        return true;
    }
    return false;
}

Result<> Recovery::apply(const QJsonObject &copy)
{
    const auto text = [&](const char *key) { return copy[key].toString().toStdString(); };
    Project work =
        KP_TRY(parseProject(text("project"), std::filesystem::path(text("folder")) / "recovered.kpad")).project;
    const QJsonObject headers = copy["headers"].toObject();
    for (const auto &path : headers.keys())
        work.openFiles[path.toStdString()] = headers[path].toString().toStdString();

    const bool reopened = !text("file").empty() && m_store.open(text("file"));
    if (!reopened)
        m_document.reset({.folder = work.folder, .sourcePath = text("source")});
    else if (!copy["edited"].toBool())
        work.code = m_document.project().code;
    work.folder = m_document.project().folder;
    work.sourcePath = m_document.project().sourcePath;
    m_document.replace(tr("recovery"), work);
    return {};
}

int Recovery::abandonedCount() const
{
    return static_cast<int>(std::ranges::count_if(
        copiesNewestFirst(), [](const QFileInfo &copy) { return lockCopy(copy.filesystemFilePath()) != nullptr; }));
}

} // namespace kernelpad::ui
