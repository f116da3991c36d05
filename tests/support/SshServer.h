#pragma once

#include "tests/support/Support.h"

#include <QProcess>

namespace kernelpad::test {

// A real sshd on loopback with keys and a home folder of its own. While it lives, `ssh testbox` on this process's
// PATH reaches it, and greets with a login banner.
class SshServer {
public:
    SshServer();
    ~SshServer();

    std::filesystem::path home() const { return m_scratch.path("home"); }
    // The workers that run on the server.
    std::vector<int> workers() const;
    // Kills the client's end, as a dropped network would leave it.
    void cutConnections() const;

private:
    Scratch m_scratch;
    QByteArray m_path = qgetenv("PATH");
    QProcess m_daemon;
};

} // namespace kernelpad::test
