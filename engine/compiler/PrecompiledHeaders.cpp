#include "engine/compiler/PrecompiledHeaders.h"

#include "engine/base/Installation.h"

#include <fcntl.h>
#include <sys/file.h>

namespace kernelpad {
namespace {

Descriptor lockFolder(const std::filesystem::path &folder, int mode)
{
    Descriptor lock(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    return lock && ::flock(lock.get(), mode) == 0 ? std::move(lock) : Descriptor();
}

} // namespace

PrecompiledHeaders::~PrecompiledHeaders()
{
    std::error_code ignored;
    if (m_lock)
        std::filesystem::remove_all(m_root, ignored);
}

bool PrecompiledHeaders::claimRoot()
{
    const std::filesystem::path all = cacheFolder("precompiled");
    const Descriptor turn = lockFolder(all, LOCK_EX); // No sweep may see our folder before it is locked.
    std::error_code ignored;
    for (const auto &entry : std::filesystem::directory_iterator(all, ignored))
        if (lockFolder(entry.path(), LOCK_EX | LOCK_NB))
            std::filesystem::remove_all(entry.path(), ignored);
    std::string name = all / "XXXXXX";
    if (::mkdtemp(name.data())) {
        m_root = name;
        m_lock = lockFolder(m_root, LOCK_EX);
    }
    return bool(m_lock);
}

std::optional<std::filesystem::path> PrecompiledHeaders::folderFor(const std::string &key)
{
    constexpr std::size_t maxFolders = 4; // the optimised and the -G build of two sources
    const std::lock_guard lock(m_mutex);
    if (!m_lock && !claimRoot())
        return std::nullopt;
    std::error_code error;
    std::erase(m_keys, key);
    m_keys.push_back(key);
    if (m_keys.size() > maxFolders) {
        std::filesystem::remove_all(m_root / m_keys.front(), error);
        m_keys.pop_front();
    }
    std::filesystem::create_directories(m_root / key, error);
    return error ? std::nullopt : std::optional(m_root / key);
}

} // namespace kernelpad
