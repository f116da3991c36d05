#pragma once

#include "engine/device/LaunchCapture.h"

namespace kernelpad::listener {

// Room on the host for copies of a GPU's memory. They are made in the order of a stream, so that the program never
// waits for them. The bytes are our own, and outlive a context that a kernel has broken.
class Snapshots {
public:
    // Set once a stream or a graph has got to a place.
    struct Marker {
        const volatile std::uint32_t *word = nullptr;

        bool isSet() const { return word && *word != 0; }
    };

    // These may wait for the device. The bytes are empty, and the word is null, when there is no room.
    SharedBytes take(std::uint64_t bytes);
    Marker takeMarker();
    // The context is gone, and has unpinned the memory.
    void reset() { m_free = {}; }

private:
    std::span<std::byte> m_free;
};

} // namespace kernelpad::listener
