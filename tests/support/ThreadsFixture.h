#pragma once

#include "tests/support/Threads.h"

namespace kernelpad::test {

// The base of tests that share one window, so that its workers stay warm. They include its moc file too.
class ThreadsFixture : public QObject {
    Q_OBJECT

protected:
    std::optional<ThreadsWindow> m_window;
    Scratch m_folder;

private slots:
    void initTestCase()
    {
        m_window.emplace();
        m_window->devices.chooseDevice({DeviceKind::Cpu});
    }

    void init() { m_window->reactivate(); }
    void cleanupTestCase() { m_window.reset(); }
};

} // namespace kernelpad::test
