#include "ui/window/frame/Docks.h"

#include <QApplication>
#include <QDockWidget>
#include <QMenu>
#include <QSettings>
#include <QTabBar>
#include <algorithm>
#include <ranges>
#include <utility>

namespace kernelpad::ui {
namespace {

Qt::DockWidgetArea sideOf(DockArea area)
{
    return area == DockArea::Messages ? Qt::BottomDockWidgetArea : Qt::RightDockWidgetArea;
}

} // namespace

Docks::Docks(QMainWindow &window)
    : QObject(&window)
    , m_window(window)
{
    window.setDockOptions(QMainWindow::AllowNestedDocks | QMainWindow::AllowTabbedDocks | QMainWindow::GroupedDragging);
    window.setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    window.setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
}

void Docks::addTo(QMenu &viewMenu)
{
    m_panelMenu = viewMenu.addMenu(tr("&Panels"));
    viewMenu.addAction(tr("&Next Panel"), Qt::Key_F6, this, [this] { cycleFocus(1); });
    viewMenu.addAction(tr("Pre&vious Panel"), Qt::SHIFT | Qt::Key_F6, this, [this] { cycleFocus(-1); });
    viewMenu.addAction(tr("&Reset Layout"), this, &Docks::resetLayout)->setObjectName("resetLayout");
    viewMenu.addSeparator();
}

void Docks::add(DockArea area, const QString &name, const QString &title, QWidget *panel)
{
    auto *dock = new QDockWidget(panel->windowTitle().isEmpty() ? title : panel->windowTitle(), &m_window);
    dock->setObjectName(name + "Dock");
    dock->setWidget(panel);
    if (panel->accessibleName().isEmpty())
        panel->setAccessibleName(title);
    m_window.addDockWidget(sideOf(area), dock);
    if (!m_docks[area].isEmpty())
        m_window.tabifyDockWidget(m_docks[area].last(), dock);
    m_docks[area] << dock;
    m_inOrder << dock;

    QAction *action = m_panelMenu->addAction(title, this, [this, dock] { focusPanel(dock); });
    action->setObjectName("show_" + name);
    m_actions[dock] = action;

    connect(panel, &QWidget::windowTitleChanged, dock, &QWidget::setWindowTitle);
    connect(dock, &QDockWidget::dockLocationChanged, this, &Docks::refreshTitleBars, Qt::QueuedConnection);
    connect(dock, &QDockWidget::visibilityChanged, this, &Docks::refreshTitleBars, Qt::QueuedConnection);
}

void Docks::reveal(const QString &name)
{
    if (auto *dock = m_window.findChild<QDockWidget *>(name + "Dock"); dock && !m_unavailable.contains(name)) {
        dock->show();
        dock->raise();
    }
}

void Docks::setUnavailable(const QStringList &names)
{
    m_unavailable = names;
    applyAvailability();
}

QList<QDockWidget *> Docks::available(QList<QDockWidget *> docks) const
{
    docks.removeIf([this](const QDockWidget *dock) { return m_unavailable.contains(dock->objectName().chopped(4)); });
    return docks;
}

void Docks::applyAvailability()
{
    const QList<QDockWidget *> usable = available(m_inOrder);
    for (const auto &[dock, action] : m_actions) {
        const qsizetype number = usable.indexOf(dock) + 1;
        action->setVisible(number > 0);
        action->setShortcut(number > 0 && number <= 9 ? QKeySequence(QString("Alt+%1").arg(number))
                                : dock == m_docks[DockArea::Messages].first() ? QKeySequence("Alt+0")
                                                                              : QKeySequence());
    }
    if (!m_arranged)
        return;
    // Shown first, so that no area is ever empty and loses its size.
    for (QDockWidget *dock : available(m_takenOut)) {
        dock->show();
        m_takenOut.removeOne(dock);
    }
    for (QDockWidget *dock : std::as_const(m_inOrder)) {
        if (!usable.contains(dock) && !dock->isHidden()) {
            dock->hide();
            m_takenOut << dock;
        }
    }
    refreshTitleBars();
}

void Docks::bringBackTakenOut()
{
    for (QDockWidget *dock : std::exchange(m_takenOut, {}))
        dock->show();
}

void Docks::arrangeOnce()
{
    if (std::exchange(m_arranged, true))
        return;
    const bool restored = m_window.restoreState(QSettings().value("window/layout").toByteArray(), layoutVersion());
    applyAvailability();
    if (!restored)
        giveFirstSizes();
}

void Docks::remember()
{
    bringBackTakenOut(); // or they would be remembered as closed
    QSettings().setValue("window/layout", m_window.saveState(layoutVersion()));
    applyAvailability();
}

// A layout from a release with other panels would leave the new ones stranded.
int Docks::layoutVersion() const
{
    return static_cast<int>(m_inOrder.size());
}

void Docks::resetLayout()
{
    for (QDockWidget *dock : std::as_const(m_inOrder)) {
        dock->setFloating(false);
        m_window.removeDockWidget(dock);
    }
    for (const auto &[area, docks] : m_docks)
        for (const auto [index, dock] : std::views::enumerate(docks)) {
            m_window.addDockWidget(sideOf(area), dock);
            if (index > 0)
                m_window.tabifyDockWidget(docks[index - 1], dock);
            dock->show();
        }
    m_takenOut.clear();
    applyAvailability();
    giveFirstSizes();
}

void Docks::setEnlarged(const QString &name, bool isEnlarged)
{
    auto *dock = m_window.findChild<QDockWidget *>(name + "Dock");
    if (!dock || isEnlarged == m_heightsBeforeEnlarging.contains(name))
        return;
    const int present = dock->height();
    if (isEnlarged)
        m_heightsBeforeEnlarging[name] = present;
    const int wanted =
        isEnlarged ? std::max(present, m_window.height() * 3 / 4) : m_heightsBeforeEnlarging.extract(name).mapped();
    // Qt scales all heights to fit, so the panel above must be told to give the room.
    QList<QDockWidget *> docks{dock};
    QList<int> heights{wanted};
    for (QDockWidget *other : std::as_const(m_inOrder)) {
        if (other != dock && other->isVisible() && !other->isFloating() && other->x() == dock->x()) {
            docks << other;
            heights << std::max(other->height() + present - wanted, 1);
        }
    }
    m_window.resizeDocks(docks, heights, Qt::Vertical);
}

void Docks::giveFirstSizes()
{
    const std::map<DockArea, double> heightShares{
        {DockArea::Setup, 0.40}, {DockArea::Results, 0.48}, {DockArea::Messages, 0.22}};
    QList<QDockWidget *> fronts;
    QList<int> heights;
    for (const auto &[area, docks] : m_docks) {
        fronts << available(docks).first();
        fronts.last()->raise();
        heights << qRound(m_window.height() * heightShares.at(area));
    }
    m_window.resizeDocks(fronts, heights, Qt::Vertical);
    m_window.resizeDocks({fronts.first()}, {qRound(m_window.width() * 0.5)}, Qt::Horizontal);
}

// A dock among tabs is named and dragged by its tab, so a title bar would only take room.
void Docks::refreshTitleBars()
{
    for (QDockWidget *dock : std::as_const(m_inOrder)) {
        const bool tabbed = !dock->isFloating()
            && std::ranges::any_of(m_window.tabifiedDockWidgets(dock),
                                   [](const QDockWidget *other) { return !other->isHidden(); });
        if (QWidget *blank = dock->titleBarWidget(); tabbed != (blank != nullptr)) {
            dock->setTitleBarWidget(tabbed ? new QWidget : nullptr);
            delete blank;
        }
    }
    for (QTabBar *tabs : m_window.findChildren<QTabBar *>(Qt::FindDirectChildrenOnly)) {
        tabs->setElideMode(Qt::ElideNone);
        tabs->setAccessibleName(tr("Panels"));
    }
}

void Docks::focusPanel(QDockWidget *dock)
{
    dock->show();
    dock->raise();
    dock->activateWindow();
    QWidget *panel = dock->widget();
    if (panel->focusProxy() || panel->focusPolicy() & Qt::TabFocus)
        return panel->setFocus();
    for (QWidget *next = panel->nextInFocusChain(); next != panel; next = next->nextInFocusChain())
        if (panel->isAncestorOf(next) && next->focusPolicy() & Qt::TabFocus && next->isEnabled()
            && next->isVisibleTo(panel))
            return next->setFocus(Qt::ShortcutFocusReason);
    panel->setFocus();
}

// The editor comes after the last panel.
void Docks::cycleFocus(int step)
{
    const QList<QDockWidget *> docks = available(m_inOrder);
    const auto current = std::ranges::find_if(
        docks, [](const QDockWidget *dock) { return dock->isAncestorOf(QApplication::focusWidget()); });
    const qsizetype stops = docks.size() + 1;
    const qsizetype next = (current - docks.begin() + step + stops) % stops;
    if (next < docks.size())
        focusPanel(docks[next]);
    else
        m_window.centralWidget()->setFocus();
}

} // namespace kernelpad::ui
