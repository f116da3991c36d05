#pragma once

#include <QFileSystemWatcher>
#include <QTimer>
#include <filesystem>
#include <map>
#include <optional>

namespace kernelpad::ui {

// Notices when other programs change or delete files, by their contents, since times and inodes mislead.
class DiskWatch : public QObject {
    Q_OBJECT
public:
    DiskWatch();

    // Takes what the file holds now as known.
    void track(const std::filesystem::path &file);
    void clear();
    // As last seen; nothing for a file that is gone or not tracked.
    std::optional<std::string> contents(const std::filesystem::path &file) const;
    // Looks now, without waiting to be told. Network file systems never tell.
    void poll();

signals:
    void changed(const std::filesystem::path &file);

private:
    void watch(const std::filesystem::path &file);

    std::map<std::filesystem::path, std::optional<std::string>> m_known;
    QFileSystemWatcher m_watcher;
    QTimer m_settle;
};

} // namespace kernelpad::ui
