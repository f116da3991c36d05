#include "ui/common/Theme.h"

#include "ui/common/FlatStyle.h"

#include <QApplication>
#include <QFontDatabase>
#include <QPalette>
#include <QSettings>
#include <QStyleHints>
#include <QToolTip>
#include <algorithm>
#include <array>
#include <cmath>

namespace kernelpad::ui {
namespace {

constexpr double minZoom = 0.6;
constexpr double maxZoom = 3;
constexpr double zoomStep = 1.1;

// In the order of Tone. Reads and writes are blue and orange, which colour-blind eyes also tell apart.
constexpr std::array<QRgb, 9> lightTones{0x1f2430, 0x646d7c, 0x1a66d6, 0xc62828, 0x946200,
                                         0x1b7a3d, 0xd5d9e0, 0x0072b2, 0xc25400};
constexpr std::array<QRgb, 9> darkTones{0xdfe3ea, 0x98a1b0, 0x5ea2ff, 0xff7b72, 0xe3b341,
                                        0x56c97a, 0x3b404a, 0x56b4e9, 0xffa347};

QColor themeTone(Tone tone, bool dark)
{
    return QColor::fromRgb((dark ? darkTones : lightTones)[static_cast<std::size_t>(tone)]);
}

QColor blend(const QColor &under, const QColor &over, float share)
{
    return QColor::fromRgbF(std::lerp(under.redF(), over.redF(), share),
                            std::lerp(under.greenF(), over.greenF(), share),
                            std::lerp(under.blueF(), over.blueF(), share));
}

QPalette themePalette(bool dark)
{
    const QColor base = QColor::fromRgb(dark ? 0x1c1f24 : 0xffffff);
    const QColor window = QColor::fromRgb(dark ? 0x262a31 : 0xf3f4f7);
    const QColor text = themeTone(Tone::Text, dark);
    const QColor accent = themeTone(Tone::Accent, dark);
    QPalette palette(dark ? QColor::fromRgb(0x323741) : base, window);
    palette.setColor(QPalette::Base, base);
    palette.setColor(QPalette::AlternateBase, blend(base, window, 0.6f));
    palette.setColor(QPalette::ToolTipBase, base);
    palette.setColor(QPalette::Mid, themeTone(Tone::Border, dark));
    palette.setColor(QPalette::PlaceholderText, themeTone(Tone::Muted, dark));
    palette.setColor(QPalette::Highlight, blend(base, accent, dark ? 0.36f : 0.22f));
    for (const auto role : {QPalette::Accent, QPalette::Link, QPalette::LinkVisited})
        palette.setColor(role, accent);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText,
                            QPalette::HighlightedText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, blend(window, text, 0.4f));
    }
    return palette;
}

} // namespace

QColor toneColor(Tone tone, const QPalette &palette)
{
    return themeTone(tone, palette.color(QPalette::Base).lightness() < 128);
}

QColor toneTint(Tone tone, const QPalette &palette)
{
    return blend(palette.color(QPalette::Base), toneColor(tone, palette), 0.15f);
}

Theme::Theme()
    : m_baseFont(QFontDatabase::systemFont(QFontDatabase::GeneralFont))
{
    const QSettings settings;
    m_mode = static_cast<Mode>(std::clamp(settings.value("theme/mode").toInt(), 0, 2));
    m_zoom = std::clamp(settings.value("theme/zoom", 1).toDouble(), minZoom, maxZoom);
    QApplication::setStyle(new FlatStyle);
    connect(QApplication::styleHints(), &QStyleHints::colorSchemeChanged, this, &Theme::apply);
    apply();
}

void Theme::setMode(Mode mode)
{
    m_mode = mode;
    QSettings().setValue("theme/mode", static_cast<int>(mode));
    apply();
}

bool Theme::isDark() const
{
    return m_mode == Mode::System ? QApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark
                                  : m_mode == Mode::Dark;
}

void Theme::setZoom(double zoom)
{
    m_zoom = std::clamp(zoom, minZoom, maxZoom);
    QSettings().setValue("theme/zoom", m_zoom);
    apply();
}

void Theme::zoomBy(int steps)
{
    setZoom(m_zoom * std::pow(zoomStep, steps));
}

QFont Theme::codeFont() const
{
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setFamilies({"Source Code Pro", font.family()});
    font.setStyleHint(QFont::Monospace);
    font.setPointSizeF((m_baseFont.pointSizeF() + 1) * m_zoom);
    return font;
}

QColor Theme::color(Tone tone) const
{
    return themeTone(tone, isDark());
}

void Theme::apply()
{
    QFont font = m_baseFont;
    font.setPointSizeF(m_baseFont.pointSizeF() * m_zoom);
    QApplication::setFont(font);
    QApplication::setPalette(themePalette(isDark()));
    QToolTip::setFont(font);
    QToolTip::setPalette(QApplication::palette());
    emit changed();
}

} // namespace kernelpad::ui
