#pragma once

#include "engine/base/Error.h"

#include <QTemporaryDir>
#include <QTest>
#include <filesystem>
#include <stdexcept>

namespace kernelpad::test {

// A file or folder below tests/.
std::filesystem::path testFile(std::string_view relative);

// The value of a Result. An error ends the test with its message.
template <class T>
T must(Result<T> result)
{
    if (!result)
        throw std::runtime_error(result.error().message);
    return *std::move(result);
}

// The message of a Result that should have failed.
template <class T>
std::string messageOf(const Result<T> &result)
{
    return result ? "(no error)" : result.error().message;
}

// A temporary folder for one test.
class Scratch {
public:
    std::filesystem::path path(std::string_view name = {}) const;
    std::filesystem::path write(std::string_view name, std::string_view contents) const;

private:
    QTemporaryDir m_folder;
};

} // namespace kernelpad::test

#define KP_VERIFY_CONTAINS(text, part)                                                                                 \
    do {                                                                                                               \
        const std::string verifiedText{std::string_view(text)};                                                        \
        QVERIFY2(verifiedText.contains(part), verifiedText.c_str());                                                   \
    } while (false)
