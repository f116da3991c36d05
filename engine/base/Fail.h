#pragma once

#include "engine/base/Error.h"

#include <fmt/format.h>

namespace kernelpad {

template <class... Values>
[[nodiscard]] std::unexpected<Error> fail(ErrorKind kind, fmt::format_string<Values...> format, Values &&...values)
{
    return std::unexpected(Error{kind, fmt::format(format, std::forward<Values>(values)...)});
}

// Bad input, the commonest kind.
template <class... Values>
[[nodiscard]] std::unexpected<Error> fail(fmt::format_string<Values...> format, Values &&...values)
{
    return fail(ErrorKind::Input, format, std::forward<Values>(values)...);
}

// Puts the place in front of an error's message: "buffer A: ...".
template <class T>
[[nodiscard]] Result<T> within(std::string_view place, Result<T> result)
{
    if (!result)
        result.error().message = fmt::format("{}: {}", place, result.error().message);
    return result;
}

} // namespace kernelpad
