#pragma once

#include "engine/data/Value.h"
#include "engine/device/TensorMap.h"
#include "engine/device/Texture.h"

namespace kernelpad {

// How a project spells a texture, a surface or a tensor map that a program made.
struct SpelledObject {
    std::string key; // whose value is the buffer's name
    Value::Table otherKeys;
    DeviceAddress address = 0; // of the buffer
    Type element;
    Shape shape;
};

// These fail for what a project's tables lack. The message names that: "a mipmap".
Result<SpelledObject> spellObject(const Texture &texture);
Result<SpelledObject> spellObject(const TensorMap &map);

} // namespace kernelpad
