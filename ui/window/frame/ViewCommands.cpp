#include "ui/window/frame/ViewCommands.h"

#include "ui/common/Theme.h"

#include <QActionGroup>
#include <QApplication>
#include <QMenu>
#include <QWheelEvent>

namespace kernelpad::ui {
namespace {

class WheelZoom : public QObject {
public:
    WheelZoom(QWidget &window, Theme &theme)
        : QObject(&window)
        , m_theme(theme)
    {
    }

    bool eventFilter(QObject *target, QEvent *event) override
    {
        if (event->type() != QEvent::Wheel || !target->isWidgetType()
            || static_cast<QWidget *>(target)->window() != parent())
            return false;
        const auto *wheel = static_cast<QWheelEvent *>(event);
        if (wheel->modifiers() != Qt::ControlModifier)
            return false;
        // A touchpad sends a notch in many small parts.
        m_turned += wheel->angleDelta().y();
        if (const int notches = m_turned / QWheelEvent::DefaultDeltasPerStep; notches != 0) {
            m_turned = 0;
            m_theme.zoomBy(notches);
        }
        return true;
    }

private:
    Theme &m_theme;
    int m_turned = 0;
};

} // namespace

void addViewCommands(QWidget &window, Theme &theme, QMenu &menu)
{
    menu.addAction(QObject::tr("Zoom &In"), &theme, [&theme] { theme.zoomBy(1); })
        ->setShortcuts({Qt::CTRL | Qt::Key_Plus, Qt::CTRL | Qt::Key_Equal});
    menu.addAction(QObject::tr("Zoom &Out"), Qt::CTRL | Qt::Key_Minus, &theme, [&theme] { theme.zoomBy(-1); });
    menu.addAction(QObject::tr("&Actual Size"), Qt::CTRL | Qt::Key_0, &theme, [&theme] { theme.setZoom(1); });
    qApp->installEventFilter(new WheelZoom(window, theme));

    QMenu *colours = menu.addMenu(QObject::tr("&Colours"));
    auto *modes = new QActionGroup(colours);
    for (const auto &[mode, title] : {std::pair{Theme::Mode::System, QObject::tr("As the &Desktop")},
                                      {Theme::Mode::Light, QObject::tr("&Light")},
                                      {Theme::Mode::Dark, QObject::tr("Dar&k")}}) {
        QAction *action = modes->addAction(colours->addAction(title, &theme, [&theme, mode] { theme.setMode(mode); }));
        action->setCheckable(true);
        QObject::connect(colours, &QMenu::aboutToShow, action,
                         [&theme, action, mode] { action->setChecked(theme.mode() == mode); });
    }
    menu.addSeparator();
}

} // namespace kernelpad::ui
