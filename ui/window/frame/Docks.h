#pragma once

#include <QMainWindow>
#include <map>

namespace kernelpad::ui {

// Where a panel starts, as a tab: top right, bottom right, and below the editor.
enum class DockArea : std::uint8_t { Setup, Results, Messages };

// The window's panels as tabbed docks, with a first layout and a remembered one.
class Docks : public QObject {
    Q_OBJECT
public:
    explicit Docks(QMainWindow &window);

    void addTo(QMenu &viewMenu);
    void add(DockArea area, const QString &name, const QString &title, QWidget *panel);
    void reveal(const QString &name);
    // Gives a panel the height that its column can spare, or what it had before.
    void setEnlarged(const QString &name, bool isEnlarged);
    // Takes these panels out of the window and its menu, and brings back those that were taken out before.
    void setUnavailable(const QStringList &names);
    // Once the window has its size.
    void arrangeOnce();
    void remember();

private:
    void resetLayout();
    void giveFirstSizes();
    QList<QDockWidget *> available(QList<QDockWidget *> docks) const;
    void applyAvailability();
    void bringBackTakenOut();
    void refreshTitleBars();
    void focusPanel(QDockWidget *dock);
    void cycleFocus(int step);
    int layoutVersion() const;

    QMainWindow &m_window;
    QMenu *m_panelMenu = nullptr;
    std::map<DockArea, QList<QDockWidget *>> m_docks;
    QList<QDockWidget *> m_inOrder;
    std::map<QDockWidget *, QAction *> m_actions;
    QStringList m_unavailable;
    QList<QDockWidget *> m_takenOut; // the unavailable ones that the user had not closed
    std::map<QString, int> m_heightsBeforeEnlarging;
    bool m_arranged = false;
};

} // namespace kernelpad::ui
