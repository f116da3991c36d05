#include "ui/results/Caption.h"

#include "ui/common/Strings.h"

#include <QPainter>

namespace kernelpad::ui {

Caption::Caption(const QString &objectName, Tone tone)
    : m_tone(tone)
{
    setObjectName(objectName);
    setTextFormat(Qt::PlainText);
}

void Caption::say(const QString &text, Tone tone)
{
    m_tone = tone;
    setText(text);
    setToolTip(text.isEmpty() ? QString() : plainToolTip(text));
    update();
}

void Caption::paintEvent(QPaintEvent *)
{
    QPainter painter(this);
    painter.setPen(toneColor(m_tone, palette()));
    painter.drawText(rect(), Qt::AlignVCenter, fontMetrics().elidedText(text(), Qt::ElideRight, width() + 1));
}

} // namespace kernelpad::ui
