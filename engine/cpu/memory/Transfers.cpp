#include "engine/cpu/memory/Transfers.h"

#include <bit>

namespace kernelpad::cpu {
namespace {

template <class Work>
void withElementType(AccessMode mode, Work work)
{
    switch (mode.elementBytes()) {
    case 1: return mode.isSigned ? work(std::int8_t{}) : work(std::uint8_t{});
    case 2: return mode.isSigned ? work(std::int16_t{}) : work(std::uint16_t{});
    case 4: return work(std::uint32_t{});
    default: return work(std::uint64_t{});
    }
}

Request requestFor(const Instruction &instruction, Warp &warp, LaneMask lanes, const LaneAddresses &all,
                   AccessKind kind)
{
    const auto mode = std::bit_cast<AccessMode>(instruction.mode);
    Request request(instruction, warp, {mode.space, mode.width(), lanes, all.data()}, kind, mode.elementBytes());
    request.ordering = mode.ordering;
    request.scope = mode.scope;
    return request;
}

} // namespace

void loadRegisters(const Instruction &instruction, Warp &warp, LaneMask lanes)
{
    const auto mode = std::bit_cast<AccessMode>(instruction.mode);
    const LaneAddresses all = addressesOf(instruction, warp, mode.count);
    withElementType(mode, [&]<class T>(T) {
        std::array<T, 4 * warpSize> values;
        requestFor(instruction, warp, lanes, all, AccessKind::Load).load(values.data());
        for (unsigned element = 0; element < mode.count; ++element) {
            Cell<T> *cells = warp.row<T>(instruction.operands[element]);
            for (const unsigned lane : eachLane(lanes))
                cells[lane] = toCell(values[lane * mode.count + element]);
        }
        if (mode.ordering != Ordering::Weak)
            warp.polled(instruction, hashOfPoll(lanes, all, values.data(), mode.width()));
    });
}

void storeRegisters(const Instruction &instruction, Warp &warp, LaneMask lanes)
{
    const auto mode = std::bit_cast<AccessMode>(instruction.mode);
    const LaneAddresses all = addressesOf(instruction, warp, mode.count);
    withElementType(mode, [&]<class T>(T) {
        std::array<T, 4 * warpSize> values;
        for (unsigned element = 0; element < mode.count; ++element) {
            const Cell<T> *cells = warp.row<T>(instruction.operands[element]);
            for (const unsigned lane : eachLane(lanes))
                values[lane * mode.count + element] = fromCell<T>(cells[lane]);
        }
        requestFor(instruction, warp, lanes, all, AccessKind::Store).store(values.data());
    });
}

Handler generalLoadHandler(std::uint32_t)
{
    return [](const Instruction &instruction, Lanes &lanes) {
        loadRegisters(instruction, warpOf(lanes), lanes.active);
        return proceed(instruction, lanes);
    };
}

Handler generalStoreHandler(std::uint32_t)
{
    return [](const Instruction &instruction, Lanes &lanes) {
        storeRegisters(instruction, warpOf(lanes), lanes.active);
        return proceed(instruction, lanes);
    };
}

} // namespace kernelpad::cpu
