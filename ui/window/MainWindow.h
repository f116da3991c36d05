#pragma once

#include "ui/window/frame/Docks.h"

#include <filesystem>
#include <map>

namespace kernelpad::ui {

struct Workspace;
class FileCommands;
class FileImporter;

// The frame: menus, tool bar and docks. Panels.cpp says what goes in it.
class MainWindow : public QMainWindow {
    Q_OBJECT
public:
    enum class Menu : std::uint8_t { File, Edit, View, Run, Help };

    explicit MainWindow(Workspace &workspace);
    ~MainWindow() override;

    // The dock is called `name` + "Dock", and the View menu lists it. The panel's windowTitle(), once set, is shown
    // in place of `title`: "Problems (2)".
    void addPanel(DockArea area, const QString &name, const QString &title, QWidget *panel);
    // Brings the panel to the front, without taking the keyboard focus.
    void showPanel(const QString &name) { m_docks->reveal(name); }
    void setPanelEnlarged(const QString &name, bool isEnlarged) { m_docks->setEnlarged(name, isEnlarged); }
    // Hides the panels that mean nothing for what is open.
    void setUnavailablePanels(const QStringList &names) { m_docks->setUnavailable(names); }
    QMenu *menu(Menu which) const { return m_menus.at(which); }
    QToolBar *toolBar() const { return m_toolBar; }
    // Opening, with the question about unsaved work, and the recent files.
    FileCommands &files() const { return *m_files; }
    FileImporter &importer() const { return *m_importer; }

protected:
    void closeEvent(QCloseEvent *event) override;
    void showEvent(QShowEvent *event) override;

private:
    void addEditCommands();
    void addHelpCommands();
    void putNoticesAboveEditor();
    void takeDroppedFile(const std::filesystem::path &file);
    void refreshTitle();

    Workspace &m_workspace;
    std::map<Menu, QMenu *> m_menus;
    QToolBar *m_toolBar;
    FileCommands *m_files;
    FileImporter *m_importer;
    Docks *m_docks = new Docks(*this);
};

} // namespace kernelpad::ui
