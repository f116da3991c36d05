#include "ui/common/Icons.h"

#include "engine/base/Files.h"
#include "engine/base/Installation.h"

#include <QApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QSvgRenderer>

namespace kernelpad::ui {
namespace {

class ToneIconEngine : public QIconEngine {
public:
    ToneIconEngine(QByteArray svg, Tone tone)
        : m_svg(std::move(svg))
        , m_tone(tone)
    {
    }

    QIconEngine *clone() const override { return new ToneIconEngine(m_svg, m_tone); }

    void paint(QPainter *painter, const QRect &rect, QIcon::Mode mode, QIcon::State) override
    {
        const QPalette palette = QApplication::palette();
        const QColor color =
            mode == QIcon::Disabled ? palette.color(QPalette::Disabled, QPalette::Text) : toneColor(m_tone, palette);
        QSvgRenderer renderer(QByteArray(m_svg).replace("currentColor", color.name().toLatin1()));
        renderer.setAspectRatioMode(Qt::KeepAspectRatio);
        renderer.render(painter, rect);
    }

    QPixmap pixmap(const QSize &size, QIcon::Mode mode, QIcon::State state) override
    {
        QPixmap pixmap(size);
        pixmap.fill(Qt::transparent);
        if (QPainter painter; !size.isEmpty() && painter.begin(&pixmap))
            paint(&painter, pixmap.rect(), mode, state);
        return pixmap;
    }

private:
    QByteArray m_svg;
    Tone m_tone;
};

} // namespace

QIcon icon(std::string_view name, Tone tone)
{
    const auto svg = readFile(resourceFolder() / "icons" / (std::string(name) + ".svg"));
    return svg ? QIcon(new ToneIconEngine(QByteArray::fromStdString(*svg), tone)) : QIcon();
}

} // namespace kernelpad::ui
