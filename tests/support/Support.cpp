#include "tests/support/Support.h"

#include "engine/base/Files.h"

namespace kernelpad::test {

std::filesystem::path testFile(std::string_view relative)
{
    return std::filesystem::path(qEnvironmentVariable("KERNELPAD_TESTS", "tests").toStdString()) / relative;
}

std::filesystem::path Scratch::path(std::string_view name) const
{
    return m_folder.filePath(QString::fromUtf8(name)).toStdString();
}

std::filesystem::path Scratch::write(std::string_view name, std::string_view contents) const
{
    const auto file = path(name);
    std::filesystem::create_directories(file.parent_path());
    must(writeFileAtomically(file, contents));
    return file;
}

} // namespace kernelpad::test
