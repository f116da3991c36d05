#pragma once

#include "tests/support/Support.h"
#include "ui/document/Examples.h"
#include "ui/window/MainWindow.h"
#include "ui/window/Workspace.h"
#include "ui/window/frame/FileCommands.h"

#include <QAbstractButton>
#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QDropEvent>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QSettings>
#include <QTableView>
#include <QTimer>

namespace kernelpad::test {

// Long enough for a compile on a busy machine.
constexpr int patience = 90'000;

// Gives a test settings and recovery files of its own, which start empty.
struct PrivateSettings {
    Scratch folder;

    PrivateSettings()
    {
        qputenv("XDG_STATE_HOME", folder.path("state").c_str());
        QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder.path("settings").c_str());
        QCoreApplication::setOrganizationName("kernelpad-tests");
    }
};

// The real window, shown and active, on the default device.
struct Window {
    PrivateSettings settings;
    ui::Workspace workspace;
    ui::MainWindow window{workspace};
    ui::Document &document = workspace.document;
    ui::DeviceManager &devices = workspace.devices;
    ui::Builder &builder = workspace.builder;
    ui::Planner &planner = workspace.planner;
    ui::LatestRun &latestRun = workspace.latestRun;
    ui::Scheduler &scheduler = workspace.scheduler;

    Window()
    {
        QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
        window.resize(1366, 720);
        window.show();
        window.activateWindow();
        waitUntil([this] { return window.isActiveWindow(); });
    }

    template <class Widget>
    Widget *child(const QString &name) const
    {
        auto *found = window.findChild<Widget *>(name);
        if (!found)
            throw std::runtime_error("The window has no " + name.toStdString());
        return found;
    }

    static void waitUntil(const std::function<bool()> &condition)
    {
        if (!QTest::qWaitFor(condition, patience))
            throw std::runtime_error("The window did not get there in time");
    }

    void settle()
    {
        waitUntil([this] { return !builder.isCompiling() && !scheduler.isRunning(); });
    }

    // Also for the search for bugs, and for the arrays of a program's launch.
    void settleWholly()
    {
        settle();
        waitUntil([this] {
            return !latestRun.awaitedLaunch() && workspace.analyser.state() != ui::Analyser::State::Working;
        });
    }

    void paste(const QString &code) const
    {
        QApplication::clipboard()->setText(code);
        child<QWidget>("editor")->setFocus();
        press(Qt::Key_A, Qt::ControlModifier);
        press(Qt::Key_V, Qt::ControlModifier);
    }

    // Selects the first `part` of the source, and types over it.
    void retype(const QString &part, const QString &text) const
    {
        auto *editor = child<QPlainTextEdit>("editor");
        editor->setFocus();
        press(Qt::Key_Home, Qt::ControlModifier);
        if (!editor->find(part, QTextDocument::FindCaseSensitively))
            throw std::runtime_error("The source has no " + part.toStdString());
        QTest::keyClicks(editor, text);
    }

    // Gives this name to the file dialog that is about to open, and agrees to replace the file.
    static void answerFileDialog(const std::filesystem::path &file)
    {
        QTimer::singleShot(0, [file] {
            const QWidget *chooser = QApplication::activeModalWidget();
            chooser->findChild<QAbstractItemView *>("listView")->clearSelection(); // it would outrank the name
            auto *name = chooser->findChild<QLineEdit *>("fileNameEdit");
            name->setText(file.c_str());
            QTimer::singleShot(0, [] {
                if (const auto *question = qobject_cast<QMessageBox *>(QApplication::activeModalWidget()))
                    QTest::mouseClick(question->button(QMessageBox::Yes), Qt::LeftButton);
            });
            QTest::keyClick(name, Qt::Key_Return);
        });
    }

    // With no window manager, a dialog does not give the activation back.
    void reactivate()
    {
        QApplication::processEvents();
        window.activateWindow();
        waitUntil([this] { return QApplication::activeWindow() == &window; });
    }

    // Every row of Problems, with the notes under them.
    std::string problemText(const QModelIndex &parent = {}) const
    {
        const QAbstractItemModel &model = *child<QAbstractItemView>("problems")->model();
        std::string text;
        for (int row = 0; row < model.rowCount(parent); ++row) {
            const QModelIndex index = model.index(row, 0, parent);
            text += index.data(Qt::AccessibleTextRole).toString().toStdString() + '\n' + problemText(index);
        }
        return text;
    }

    // Opens a file as the File menu does, and waits for whatever that starts.
    void open(const std::filesystem::path &file)
    {
        document.history().setClean();
        if (!window.files().open(file))
            throw std::runtime_error(noticeText());
        settle();
    }

    void openExample(const std::string &name) { open(ui::exampleFile(name)); }

    // Of every notice that is showing.
    std::string noticeText() const
    {
        std::string text;
        for (const QLabel *label : window.findChildren<QLabel *>("noticeText"))
            text += label->text().toStdString() + '\n';
        return text;
    }

    std::string textOf(const QString &label) const { return child<QLabel>(label)->text().toStdString(); }
    void click(const QString &button) const { QTest::mouseClick(child<QAbstractButton>(button), Qt::LeftButton); }

    // Sends a key to the widget that has the focus.
    static void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {})
    {
        if (!QApplication::focusWidget())
            throw std::runtime_error("Nothing has the focus");
        QTest::keyClick(QApplication::focusWidget(), key, modifiers);
    }

    static void undo() { press(Qt::Key_Z, Qt::ControlModifier); }

    // Types over what a field holds.
    void type(const QString &field, const QString &text) const
    {
        QApplication::processEvents();
        auto *widget = child<QWidget>(field);
        if (!widget->isVisible())
            throw std::runtime_error(field.toStdString() + " is hidden");
        widget->setFocus();
        press(Qt::Key_A, Qt::ControlModifier);
        if (text.isEmpty())
            press(Qt::Key_Delete);
        QTest::keyClicks(widget, text);
    }

    void clickCell(const QString &table, int row, int column = 0) const
    {
        const auto *view = child<QTableView>(table);
        QTest::mouseClick(view->viewport(), Qt::LeftButton, {},
                          view->visualRect(view->model()->index(row, column)).center());
    }

    // Without `commit`, the cell's editor is left open.
    void typeInCell(const QString &table, int row, int column, const QString &text, bool commit = true) const
    {
        clickCell(table, row, column);
        child<QTableView>(table)->setFocus();
        press(Qt::Key_F2);
        QTest::keyClicks(QApplication::focusWidget(), text);
        if (commit)
            press(Qt::Key_Return);
        QApplication::processEvents();
    }

    // Picks an entry from a combo box's list.
    void choose(const QString &name, const QString &entry) const
    {
        auto *box = child<QComboBox>(name);
        const int row = box->findText(entry, Qt::MatchContains);
        if (row < 0)
            throw std::runtime_error(name.toStdString() + " does not offer " + entry.toStdString());
        box->showPopup();
        box->view()->setCurrentIndex(box->model()->index(row, 0));
        QTest::keyClick(box->view(), Qt::Key_Return);
        // With no window manager, the list keeps the activation that it took.
        QApplication::processEvents();
        box->activateWindow();
        waitUntil([box] { return QGuiApplication::focusWindow() == box->window()->windowHandle(); });
    }

    static void drop(QWidget *target, const std::filesystem::path &file, QPoint at = {5, 5})
    {
        QMimeData mime;
        mime.setUrls({QUrl::fromLocalFile(file.c_str())});
        QDragEnterEvent enter(at, Qt::CopyAction, &mime, Qt::LeftButton, {});
        QApplication::sendEvent(target, &enter);
        QDropEvent release(at, Qt::CopyAction, &mime, Qt::LeftButton, {});
        QApplication::sendEvent(target, &release);
    }

    // Presses Ctrl+Enter and waits for the result.
    std::shared_ptr<const RunResult> run()
    {
        QTest::keyClick(&window, Qt::Key_Return, Qt::ControlModifier);
        settle();
        return latestRun.result();
    }
};

} // namespace kernelpad::test
