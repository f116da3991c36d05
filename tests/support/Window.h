#pragma once

#include "tests/support/Support.h"
#include "ui/session/Workspace.h"
#include "ui/window/MainWindow.h"

#include <QSettings>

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
    ui::Session &session = workspace.session;

    Window()
    {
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
        waitUntil([this] { return !session.isCompiling() && !session.isRunning(); });
    }

    // Presses Ctrl+Enter and waits for the result.
    std::shared_ptr<const RunResult> run()
    {
        QTest::keyClick(&window, Qt::Key_Return, Qt::ControlModifier);
        settle();
        return session.result();
    }
};

} // namespace kernelpad::test
