#include "ui/threads/ThreadsPanel.h"

#include "engine/base/Fail.h"
#include "engine/base/Files.h"
#include "ui/common/Icons.h"
#include "ui/common/Strings.h"
#include "ui/common/Widgets.h"
#include "ui/document/SaveDialog.h"
#include "ui/threads/SharedViewsDialog.h"
#include "ui/threads/ThreadsView.h"
#include "ui/threads/export/Animation.h"
#include "ui/threads/export/Still.h"
#include "ui/threads/layout/LayoutPane.h"
#include "ui/threads/scene/SceneNotes.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QGuiApplication>

namespace kernelpad::ui {
namespace {

constexpr std::chrono::milliseconds noticeablySlow{500};

} // namespace

ThreadsPanel::ThreadsPanel(Document &document, ProjectStore &store, const Planner &planner, Selection &selection,
                           LineDecorations &decorations, Notices &notices, Theme &theme, SceneLoader &loader)
    : m_document(document)
    , m_store(store)
    , m_selection(selection)
    , m_decorations(decorations)
    , m_notices(notices)
    , m_theme(theme)
    , m_loader(loader)
    , m_focus(selection, notices, m_settings, m_loader)
    , m_options(new OptionsBar(document, planner, selection, m_settings, m_loader))
    , m_view(new ThreadsView(theme, m_loader, m_focus))
    , m_time(new TimeBar(selection, m_loader, m_focus))
{
    setObjectName("threadsPanel");
    setFocusProxy(m_view);
    auto *layouts = new LayoutPane(theme, selection, m_loader, m_focus);
    addButton(layouts->toggle());
    connect(layouts->toggle(), &QAction::toggled, this, &ThreadsPanel::needsRoomChanged);
    layOutColumn(this, {m_options, {m_view, 1}, {layouts, 1}, m_time}, Gaps::None);
    // It floats over the picture's corner, which would otherwise be laid out again whenever a replay is slow.
    auto *overlay = new QVBoxLayout(m_view);
    overlay->setContentsMargins(4, 2, 4, 0);
    overlay->addWidget(makeProgressRow(), 0, Qt::AlignBottom | Qt::AlignRight);
    addCommands();

    m_slowness.setSingleShot(true);
    m_slowness.setInterval(noticeablySlow);
    connect(&m_slowness, &QTimer::timeout, this, &ThreadsPanel::refreshProgressRow);
    connect(&m_loader, &SceneLoader::busyChanged, this, [this] {
        showProgress({tr("Tracing").toStdString()});
        m_slowness.start();
        refreshProgressRow();
    });
    noticeProgressOf(m_animating, notices, "animation");
    connect(&document, &Document::aboutToReset, &m_focus, &Focus::reset);
    connect(&m_loader, &SceneLoader::progressed, this, &ThreadsPanel::showProgress);
    connect(&m_loader, &SceneLoader::changed, this, &ThreadsPanel::followScene);
    followScene();
}

// The controls refer to the feed and the focus, which as members would go before them.
ThreadsPanel::~ThreadsPanel()
{
    m_loader.disconnect();
    qDeleteAll(findChildren<QWidget *>(Qt::FindDirectChildrenOnly));
}

void ThreadsPanel::addCommands()
{
    const auto command = [this](const QString &name, std::string_view iconName, const QString &title,
                                const QString &help, auto act) {
        QAction *action = withName(m_view->addAction(icon(iconName), title, this, act), name);
        action->setToolTip(help);
        return action;
    };
    m_views = command("sharedViews", "shared-views", tr("&Views of Shared Memory…"),
                      tr("Give parts of a flat or dynamic __shared__ array names and shapes"), [this] { editViews(); });
    addButton(m_views);
    addButton(command("zoomToSelection", "zoom-selection", tr("&Zoom to the Selection"),
                      tr("Zoom every pane to what is selected and lit (Z, or a double click)"),
                      [this] { m_view->zoomToSelection(); }));
    addButton(command("fitPicture", "zoom-fit", tr("Show &Everything"), tr("Zoom every pane out to the whole (Home)"),
                      [this] { m_view->fitAll(); }));
    m_export = command("exportThreads", "picture", tr("Export &Threads Picture…"),
                       tr("Save this picture as a PNG or SVG file"), [this] { chooseExportFile(); });
    m_exportAnimation =
        command("exportAnimation", "play", tr("Export Ste&pping as an Animation…"),
                tr("Save the selected block's run, from this step on, as a GIF for slides"), [this] {
                    askWhereToSave(this, m_store, tr("Export Stepping as an Animation"), "steps.gif",
                                   {tr("Animated GIF (*.gif)")}, std::bind_front(&ThreadsPanel::exportAnimation, this));
                });
    addButton(m_export);
    QAction *copy = command("copyThreads", "picture", tr("&Copy Picture"), tr("Copy this picture"), [this] {
        if (m_loader.scene())
            QGuiApplication::clipboard()->setImage(m_view->picture().toImage(exportPixelRatio));
    });
    copy->setShortcut(QKeySequence::Copy);
    copy->setShortcutContext(Qt::WidgetShortcut);
    m_view->setContextMenuPolicy(Qt::ActionsContextMenu);
}

bool ThreadsPanel::isZoomed() const
{
    return !std::ranges::all_of(m_view->picture().panes(), &Pane::isFitted);
}

void ThreadsPanel::addPictureAction(QAction *action)
{
    m_view->addAction(action);
}

QWidget *ThreadsPanel::makeProgressRow()
{
    describeControl(m_progress, "traceProgress", tr("Progress of the trace"),
                    tr("The kernel is being run on the CPU device"));
    describeControl(m_stop, "stopTracing", tr("Stop tracing"), tr("Stop tracing"));
    describeControl(m_traceAll, "traceAll", m_traceAll->text(),
                    tr("Trace the whole launch, however long it takes. Any block can be pointed at without this."));
    connect(m_stop, &QPushButton::clicked, &m_loader, &SceneLoader::stop);
    connect(m_traceAll, &QPushButton::clicked, &m_loader, &SceneLoader::traceEverything);
    m_progressRow = sideBySide({m_progress, m_stop, m_traceAll});
    return m_progressRow;
}

void ThreadsPanel::setWatched(bool watched)
{
    m_watched = watched;
    if (!watched)
        m_focus.setPlaying(false);
    m_loader.setWatched(watched);
    refreshNotes();
}

void ThreadsPanel::followScene()
{
    const ScenePointer &scene = m_loader.scene();
    m_export->setEnabled(scene != nullptr);
    m_exportAnimation->setEnabled(scene != nullptr);
    m_views->setVisible(
        scene && std::ranges::contains(scene->launch->storages, trace::Memory::Shared, &trace::Storage::memory));
    refreshNotes();
    refreshProgressRow();
    const auto step =
        scene && scene->blockStep ? std::optional(std::pair(scene->firstThread(), *scene->blockStep)) : std::nullopt;
    if (std::exchange(m_revealedStep, step) != step && step && m_loader.matchesSource())
        m_selection.revealLocation(scene->launch->locationOf(scene->currentLine()));
}

void ThreadsPanel::refreshNotes()
{
    const bool apply = m_watched && m_loader.problem().isEmpty() && m_loader.matchesSource();
    m_decorations.set("threads", apply ? decorationsFor(*m_loader.scene()) : std::vector<Decoration>());
}

void ThreadsPanel::showProgress(const Progress &progress)
{
    m_progress->setMaximum(progress.fraction < 0 ? 0 : 100);
    m_progress->setValue(qRound(progress.fraction * 100));
    m_progress->setFormat(progress.secondsLeft < 0 ? "%p%" : tr("%p%, %1 s left").arg(std::ceil(progress.secondsLeft)));
    m_progress->setToolTip(plainToolTip(toQt(progress.activity)));
}

void ThreadsPanel::refreshProgressRow()
{
    const bool isSlow = m_loader.isBusy() && !m_slowness.isActive();
    const bool canGoOn =
        !isSlow && m_loader.scene() && m_loader.scene()->launch->ranOutOfTime && m_loader.problem().isEmpty();
    m_progress->setVisible(isSlow);
    m_stop->setVisible(isSlow);
    m_traceAll->setVisible(canGoOn);
    m_progressRow->setVisible(isSlow || canGoOn);
}

Result<> ThreadsPanel::exportPicture(const std::filesystem::path &file)
{
    if (!m_loader.scene())
        return fail("There is no picture to export.");
    return saveStill(m_view->picture(), file);
}

void ThreadsPanel::exportAnimation(const std::filesystem::path &file)
{
    if (!m_loader.scene())
        return;
    m_animating.start(
        [animation = std::make_shared<Animation>(m_view->picture(), m_theme), interval = m_focus.stepInterval(),
         file](const Job &job) { return animation->save(file, interval, job); },
        [this, file](const Result<AnimatedSteps> &steps) {
            if (!steps)
                return m_notices.post({"export", Tone::Error, toQt(steps.error().message)});
            const bool isCut = steps->last < steps->total;
            m_notices.post({"export", isCut ? Tone::Warning : Tone::Success,
                            tr("Wrote steps %1 to %2 of %3 to %4.%5")
                                .arg(steps->first)
                                .arg(steps->last)
                                .arg(steps->total)
                                .arg(toQt(file.filename().string()),
                                     isCut ? tr(" An animation has at most %1.").arg(Animation::maxFrames) : "")});
        });
}

void ThreadsPanel::chooseExportFile()
{
    askWhereToSave(this, m_store, tr("Export Threads Picture"), "threads.png",
                   {tr("PNG image (*.png)"), tr("SVG drawing (*.svg)")}, [this](const std::filesystem::path &file) {
                       if (const Result<> saved = exportPicture(file); !saved)
                           m_notices.postError(toQt(saved.error().message));
                   });
}

void ThreadsPanel::editViews()
{
    if (!m_viewsDialog)
        m_viewsDialog = new SharedViewsDialog(m_document, m_theme, m_loader, this);
    m_viewsDialog->show();
    m_viewsDialog->activateWindow();
}

} // namespace kernelpad::ui
