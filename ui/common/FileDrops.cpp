#include "ui/common/FileDrops.h"

#include <QApplication>
#include <QDropEvent>
#include <QMimeData>
#include <QWidget>

namespace kernelpad::ui {
namespace {

constexpr const char *dropAreaProperty = "takesDroppedFiles";

class FileDropFilter : public QObject {
public:
    FileDropFilter(QWidget *area, std::function<void(const std::filesystem::path &, QPoint)> take)
        : QObject(area)
        , m_take(std::move(take))
    {
    }

    bool eventFilter(QObject *target, QEvent *event) override
    {
        const QEvent::Type type = event->type();
        if ((type != QEvent::DragEnter && type != QEvent::DragMove && type != QEvent::Drop) || !target->isWidgetType())
            return false;
        const auto *widget = static_cast<QWidget *>(target);
        const QWidget *area = widget;
        while (area && !area->property(dropAreaProperty).toBool())
            area = area->parentWidget();
        auto *drop = static_cast<QDropEvent *>(event);
        const QUrl url = drop->mimeData()->urls().value(0);
        if (area != parent() || !url.isLocalFile())
            return false;
        // Never a move, which would have the file manager delete the original.
        drop->setDropAction(Qt::CopyAction);
        drop->accept();
        // Later, so that the program it came from does not wait while we ask something.
        if (type == QEvent::Drop)
            QMetaObject::invokeMethod(
                this,
                [this, url, at = widget->mapTo(area, drop->position().toPoint())] {
                    m_take(url.toLocalFile().toStdString(), at);
                },
                Qt::QueuedConnection);
        return true;
    }

private:
    std::function<void(const std::filesystem::path &, QPoint)> m_take;
};

} // namespace

void acceptFileDrops(QWidget *area, std::function<void(const std::filesystem::path &file, QPoint at)> take)
{
    area->setAcceptDrops(true);
    area->setProperty(dropAreaProperty, true);
    qApp->installEventFilter(new FileDropFilter(area, std::move(take)));
}

} // namespace kernelpad::ui
