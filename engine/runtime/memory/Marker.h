#pragma once

#include "engine/device/Device.h"

namespace kernelpad::runtime {

// Some of the host's stores have no hook, such as a library's. An unwritten word that holds this shows such a store.
using Word [[gnu::may_alias]] = std::uint32_t;
// Drawn anew for each run, so that no program's data is made of it. It is no text, and as a float it is nearly 0.
[[gnu::visibility("hidden")]] extern const std::uint32_t unwrittenMarker;
constexpr std::uint64_t wordBytes = sizeof(Word);

inline Word &wordAt(DeviceAddress address)
{
    return *reinterpret_cast<Word *>(address);
}

// Only a marker goes, since another thread may be storing there.
inline void clearMarkers(DeviceAddress begin, DeviceAddress end)
{
    for (DeviceAddress word = begin; word < end; word += wordBytes)
        __sync_bool_compare_and_swap(&wordAt(word), unwrittenMarker, 0);
}

// The markers around the one at `word`, between two addresses.
inline std::pair<DeviceAddress, DeviceAddress> markersAround(DeviceAddress word, DeviceAddress begin, DeviceAddress end)
{
    std::pair run(word, word);
    while (run.first >= begin + wordBytes && wordAt(run.first - wordBytes) == unwrittenMarker)
        run.first -= wordBytes;
    while (run.second + wordBytes <= end && wordAt(run.second) == unwrittenMarker)
        run.second += wordBytes;
    return run;
}

} // namespace kernelpad::runtime
