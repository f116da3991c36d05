#include "ui/common/Widgets.h"

#include "ui/common/Strings.h"

#include <QAbstractItemView>
#include <QApplication>
#include <QBoxLayout>
#include <QKeyEvent>

namespace kernelpad::ui {
namespace {

class UndoKeyFilter : public QObject {
public:
    using QObject::QObject;

    bool eventFilter(QObject *, QEvent *event) override
    {
        if (event->type() != QEvent::ShortcutOverride && event->type() != QEvent::KeyPress)
            return false;
        const auto *key = static_cast<QKeyEvent *>(event);
        return key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo);
    }
};

} // namespace

void describeControl(QWidget *control, const QString &objectName, const QString &accessibleName, const QString &toolTip)
{
    control->setObjectName(objectName);
    control->setAccessibleName(accessibleName);
    control->setToolTip(plainToolTip(toolTip));
}

void leaveUndoToWindow(QWidget *editor)
{
    editor->installEventFilter(new UndoKeyFilter(editor));
}

void showHintWhenEmpty(QAbstractItemView *view, const QString &hint)
{
    auto *label = new ToneLabel(hint);
    label->setAlignment(Qt::AlignCenter);
    label->setAttribute(Qt::WA_TransparentForMouseEvents);
    (new QVBoxLayout(view->viewport()))->addWidget(label);
    const QAbstractItemModel *model = view->model();
    const auto refresh = [label, model] { label->setVisible(model->rowCount() == 0); };
    QObject::connect(model, &QAbstractItemModel::modelReset, label, refresh);
    QObject::connect(model, &QAbstractItemModel::rowsInserted, label, refresh);
    QObject::connect(model, &QAbstractItemModel::rowsRemoved, label, refresh);
    refresh();
}

ToneLabel::ToneLabel(const QString &text, Tone tone, QWidget *parent)
    : QLabel(parent)
    , m_tone(tone)
{
    setTextFormat(Qt::PlainText);
    setWordWrap(true);
    setText(text);
    recolor();
}

void ToneLabel::say(const QString &text, Tone tone)
{
    m_tone = tone;
    recolor();
    setText(text);
    setVisible(!text.isEmpty());
}

bool ToneLabel::event(QEvent *event)
{
    if (event->type() == QEvent::PaletteChange)
        recolor();
    return QLabel::event(event);
}

void ToneLabel::recolor()
{
    const QColor color = toneColor(m_tone, QApplication::palette());
    if (palette().color(QPalette::WindowText) == color)
        return;
    QPalette own;
    own.setColor(QPalette::WindowText, color);
    own.setColor(QPalette::Text, color);
    setPalette(own);
}

} // namespace kernelpad::ui
