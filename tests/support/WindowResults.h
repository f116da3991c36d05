#pragma once

#include "engine/data/Number.h"
#include "tests/support/Window.h"

namespace kernelpad::test {

using Numbers = std::vector<double>;

inline const HostArray &contentsOf(const Window &window, const std::string &name)
{
    const auto &result = window.latestRun.result();
    if (!result || result->error)
        throw std::runtime_error(result ? result->error->message : "Nothing ran");
    const auto found = std::ranges::find(result->buffers, name, &BufferResult::name);
    if (found == result->buffers.end())
        throw std::runtime_error("The result has no " + name);
    return found->contents;
}

inline Numbers numbersOf(const Window &window, const std::string &name, std::size_t limit = 8)
{
    const HostArray &array = contentsOf(window, name);
    Numbers numbers(std::min(array.count(), limit));
    readDoubles(array.type.scalar, array.element(0), array.type.size, numbers);
    return numbers;
}

} // namespace kernelpad::test
