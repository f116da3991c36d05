#pragma once

#include <span>
#include <string>
#include <vector>

namespace kernelpad {

// An entry of resources/embedded/messages/explanations.toml, which says what each field means.
struct KnownMessage {
    std::vector<std::string> patterns;
    std::vector<std::string> sourcePatterns;
    std::string explanation;
    std::string fixTitle;
    std::string fixProcedure;
    std::string example;
    bool exampleIsStrict = false;
};

std::span<const KnownMessage> knownMessages();

} // namespace kernelpad
