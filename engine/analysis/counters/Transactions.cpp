#include "engine/analysis/counters/Transactions.h"

#include <algorithm>
#include <span>

namespace kernelpad::analysis {
namespace {

using cpu::eachLane;
using cpu::LaneAddresses;
using cpu::LaneMask;
using cpu::warpSize;

std::span<std::uint64_t> gather(const LaneAddresses &addresses, LaneMask lanes, LaneAddresses &storage)
{
    std::size_t count = 0;
    for (const unsigned lane : eachLane(lanes))
        storage[count++] = addresses[lane];
    return {storage.data(), count};
}

SectorCount countInOrder(std::span<const std::uint64_t> sorted, unsigned width)
{
    unsigned sectors = 1;
    unsigned different = 1;
    for (std::size_t index = 1; index < sorted.size(); ++index) {
        const std::uint64_t change = sorted[index] ^ sorted[index - 1];
        sectors += change >= sectorBytes;
        different += change != 0;
    }
    return {sectors, (different * width + sectorBytes - 1) / sectorBytes};
}

// Without a branch, for the usual case.
bool hasOneWordPerBank(const LaneAddresses &addresses, LaneMask lanes)
{
    std::array<std::uint64_t, bankCount> wanted;
    for (const unsigned lane : eachLane(lanes))
        wanted[addresses[lane] / bankBytes % bankCount] = addresses[lane];
    std::uint64_t differences = 0;
    for (const unsigned lane : eachLane(lanes))
        differences |= wanted[addresses[lane] / bankBytes % bankCount] ^ addresses[lane];
    return differences < bankBytes;
}

// Lanes that want the same word share a turn; different words of one bank each take their own.
unsigned conflictsAmong(const LaneAddresses &addresses, LaneMask lanes)
{
    if (hasOneWordPerBank(addresses, lanes))
        return 0;
    std::array<std::array<std::uint32_t, warpSize>, bankCount> words;
    std::array<std::uint8_t, bankCount> counts{};
    unsigned turns = 1;
    for (const unsigned lane : eachLane(lanes)) {
        const auto word = static_cast<std::uint32_t>(addresses[lane] / bankBytes);
        std::uint8_t &count = counts[word % bankCount];
        std::uint32_t *wanted = words[word % bankCount].data();
        if (count == 0 || (wanted[count - 1] != word && !std::ranges::contains(wanted, wanted + count, word))) {
            wanted[count++] = word;
            turns = std::max<unsigned>(turns, count);
        }
    }
    return turns - 1;
}

bool pairsUp(const LaneAddresses &addresses, LaneMask lanes, unsigned partnerBit)
{
    for (const unsigned lane : eachLane(lanes)) {
        if (cpu::hasLane(lanes, lane ^ partnerBit) && addresses[lane] != addresses[lane ^ partnerBit])
            return false;
    }
    return true;
}

} // namespace

SectorCount countSectors(const LaneAddresses &addresses, LaneMask lanes, unsigned width)
{
    if (lanes == 0)
        return {};
    if (lanes == cpu::allLanes && std::ranges::is_sorted(addresses))
        return countInOrder(addresses, width);
    LaneAddresses storage;
    const std::span<std::uint64_t> gathered = gather(addresses, lanes, storage);
    std::ranges::sort(gathered);
    return countInOrder(gathered, width);
}

// A turn moves 128 bytes, so 8-byte accesses go half a warp at a time and 16-byte ones a quarter. Twice as many
// lanes go together when they want the same data in pairs. As accesses are aligned, their first words decide.
unsigned countBankConflicts(const LaneAddresses &addresses, LaneMask lanes, unsigned width)
{
    if (width <= bankBytes)
        return conflictsAmong(addresses, lanes);
    unsigned together = bankCount * bankBytes / width;
    if (pairsUp(addresses, lanes, 1) || pairsUp(addresses, lanes, 2))
        together *= 2;
    unsigned conflicts = 0;
    for (unsigned first = 0; first < warpSize; first += together)
        conflicts += conflictsAmong(addresses, lanes & cpu::allLanes >> (warpSize - together) << first);
    return conflicts;
}

} // namespace kernelpad::analysis
