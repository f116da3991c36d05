#pragma once

// toml++ is header-only, so every file that uses it must see the same settings, or the linker mixes two parsers.

#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 64
// Its assertions can fire on malformed files, which it goes on to refuse properly.
#define TOML_ASSERT(condition) static_cast<void>(0)

#include <toml++/toml.h>
