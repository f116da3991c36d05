#include "tests/support/SshServer.h"

#include <QStandardPaths>
#include <algorithm>
#include <arpa/inet.h>
#include <csignal>
#include <fmt/format.h>
#include <fstream>
#include <unistd.h>

namespace kernelpad::test {
namespace {

std::string programNamed(const char *name)
{
    QStringList folders = qEnvironmentVariable("PATH").split(':');
    for (const QString &folder : QStringList(folders))
        folders << folder + "/../sbin";
    const QString found = QStandardPaths::findExecutable(name, folders);
    if (found.isEmpty())
        throw std::runtime_error(fmt::format("This test needs OpenSSH's {}", name));
    return found.toStdString();
}

int freeLoopbackPort()
{
    const int probe = ::socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const bool bound = ::bind(probe, reinterpret_cast<sockaddr *>(&address), size) == 0
        && ::getsockname(probe, reinterpret_cast<sockaddr *>(&address), &size) == 0;
    ::close(probe);
    if (!bound)
        throw std::runtime_error("There is no free port on loopback");
    return ntohs(address.sin_port);
}

// Of the processes whose /proc/PID/`file` holds `text`.
std::vector<int> processesWith(const char *file, const std::string &text)
{
    std::vector<int> found;
    for (const auto &entry : std::filesystem::directory_iterator("/proc")) {
        std::ifstream stream(entry.path() / file);
        std::string contents;
        if (const int process = std::atoi(entry.path().filename().c_str());
            process > 0 && std::getline(stream, contents, '\1') && contents.contains(text))
            found.push_back(process);
    }
    return found;
}

} // namespace

SshServer::SshServer()
{
    const std::string folder = m_scratch.path();
    const int port = freeLoopbackPort();
    for (const char *key : {"host_key", "user_key"})
        QProcess::execute(programNamed("ssh-keygen").c_str(),
                          {"-q", "-t", "ed25519", "-N", "", "-f", m_scratch.path(key).c_str()});
    std::filesystem::create_directory(home());
    m_scratch.write(
        "sshd_config",
        fmt::format(
            "ListenAddress 127.0.0.1:{1}\nHostKey {0}/host_key\nAuthorizedKeysFile {0}/user_key.pub\nPidFile none\n"
            "StrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            "ForceCommand echo Welcome to the lab; export HOME={2} XDG_CACHE_HOME=; eval \"$SSH_ORIGINAL_COMMAND\"\n",
            folder, port, home().string()));
    m_scratch.write(
        "ssh_config",
        fmt::format("HostName 127.0.0.1\nPort {1}\nIdentityFile {0}/user_key\nIdentitiesOnly yes\n"
                    "{2}UserKnownHostsFile {0}/known_hosts\nStrictHostKeyChecking accept-new\nLogLevel error\n",
                    folder, port, ::geteuid() == 0 ? "User tester\n" : ""));
    const auto wrapper = m_scratch.write(
        "bin/ssh", fmt::format("#!/bin/sh\nexec '{}' -F {}/ssh_config \"$@\"\n", programNamed("ssh"), folder));
    std::filesystem::permissions(wrapper, std::filesystem::perms::owner_all);

    // As root, sshd wants an account and a folder on the system for dropping privileges. In namespaces of its own it
    // is an ordinary user instead, and the system stays as it is.
    QStringList command{programNamed("sshd").c_str(), "-D", "-e", "-f", m_scratch.path("sshd_config").c_str()};
    if (::geteuid() == 0) {
        const auto accounts =
            m_scratch.write("passwd", fmt::format("tester:*:4242:4242::{}:/bin/sh\n", home().string()));
        const QString script = R"(mount --bind "$0" /etc/passwd && exec unshare --map-user=4242 --map-group=4242 "$@")";
        command = QStringList{"unshare", "--map-root-user", "--mount", "sh", "-c", script, accounts.c_str()} + command;
    }
    m_daemon.setProcessChannelMode(QProcess::MergedChannels);
    m_daemon.start(command.takeFirst(), command);
    QByteArray log;
    while (!log.contains("Server listening") && m_daemon.waitForReadyRead())
        log += m_daemon.readAll();
    if (!log.contains("Server listening"))
        throw std::runtime_error("sshd did not start: " + log.toStdString());
    qputenv("PATH", QByteArray(m_scratch.path("bin").c_str()) + ':' + m_path);
}

SshServer::~SshServer()
{
    qputenv("PATH", m_path);
    m_daemon.terminate();
    m_daemon.waitForFinished();
}

std::vector<int> SshServer::workers() const
{
    using namespace std::string_literals;
    std::vector<int> workers = processesWith("cmdline", "kernelpad-cli\0worker"s);
    const std::vector<int> ours = processesWith("environ", "HOME=" + home().string());
    std::erase_if(workers, [&](int process) { return !std::ranges::contains(ours, process); });
    return workers;
}

void SshServer::cutConnections() const
{
    for (const int client : processesWith("cmdline", m_scratch.path().string() + "/ssh_config"))
        ::kill(client, SIGKILL);
}

} // namespace kernelpad::test
