#pragma once

#include <QPlainTextEdit>
#include <optional>

class QAction;
class QMainWindow;

namespace kernelpad::ui {

class Theme;

// Fills the screen with the editor and one panel, in larger type, and puts everything back afterwards.
class Presentation : public QObject {
    Q_OBJECT
public:
    Presentation(QMainWindow &window, QWidget &panel, Theme &theme);

    QAction *action() const { return m_action; } // checked while presenting

protected:
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    void enter();
    void leave();
    void wrapSource(QPlainTextEdit::LineWrapMode mode) const;

    QMainWindow &m_window;
    QWidget &m_panel;
    Theme &m_theme;
    QAction *m_action;
    QByteArray m_layout;
    Qt::WindowStates m_windowState;
    double m_zoom = 1;
    std::optional<double> m_presentingZoom; // as it was left the last time
};

} // namespace kernelpad::ui
