// barrier.cluster, mapa and getctarank.

#include "engine/cpu/decode/FunctionBuilder.h"
#include "engine/cpu/decode/InstructionSet.h"
#include "engine/cpu/execute/Block.h"

namespace kernelpad::cpu {
namespace {

// The mode is 1 unless the arrival is relaxed.
void arriveAtClusterBarrier(const Instruction &instruction, Lanes &lanes)
{
    warpOf(lanes).block().arriveInCluster(warpOf(lanes), false, instruction.mode != 0);
}

const Instruction *waitAtClusterBarrier(const Instruction &instruction, Lanes &lanes)
{
    return warpOf(lanes).barrier(instruction, Block::clusterBarrier, 0);
}

void passClusterBarrier(const Instruction &, Lanes &lanes)
{
    for (Observer *observer : warpOf(lanes).observers())
        observer->clusterBarrierPassed(WarpView(warpOf(lanes)));
}

bool decodeClusterBarrier(Decoder &decoder)
{
    if (!decoder.take("cluster"))
        return false;
    decoder.take("aligned");
    const bool releases = decoder.takeOneOf({"relaxed", "release", "acquire"}) != 0;
    decoder.function().kernel().code().usesCluster = true;
    if (decoder.take("arrive")) {
        decoder.emit({.handler = handlerOf<arriveAtClusterBarrier>, .mode = releases, .effect = Effect::Reads});
        return true;
    }
    decoder.function().add(
        {{.handler = waitAtClusterBarrier, .mode = BarrierWaits | BarrierIsImplied, .effect = Effect::Reads},
         Flow::Waits});
    decoder.emit({.handler = handlerOf<passClusterBarrier>, .effect = Effect::Reads});
    return decoder.take("wait");
}

// A generic address has a shared one in its low half.
template <class Address>
void mapToRank(const Instruction &instruction, Lanes &lanes)
{
    for (const unsigned lane : eachLane(lanes.active)) {
        const auto address = lanes.get<Address>(instruction.operands[1], lane);
        const auto narrow = static_cast<std::uint32_t>(address);
        const auto rank = lanes.get<std::uint32_t>(instruction.operands[2], lane);
        lanes.set<Address>(instruction.operands[0], lane,
                           address - narrow + warpOf(lanes).block().addressInRank(narrow, rank));
    }
}

void findRank(const Instruction &instruction, Lanes &lanes)
{
    for (const unsigned lane : eachLane(lanes.active))
        lanes.set(instruction.operands[0], lane,
                  warpOf(lanes).block().rankAt(lanes.get<std::uint32_t>(instruction.operands[1], lane)));
}

bool decodeAddressMapping(Decoder &decoder)
{
    decoder.take("shared::cluster");
    const auto type = decoder.takeType();
    if (type != ValueType::U32 && type != ValueType::U64)
        return false;
    decoder.function().kernel().code().usesCluster = true;
    decoder.emit(
        {.handler = type == ValueType::U32 ? handlerOf<mapToRank<std::uint32_t>> : handlerOf<mapToRank<std::uint64_t>>,
         .destinations = {decoder.destination(0, *type)},
         .sources = {decoder.source(1, *type), decoder.source(2, ValueType::U32)},
         .effect = Effect::Reads});
    return true;
}

bool decodeRankQuery(Decoder &decoder)
{
    decoder.take("shared::cluster");
    decoder.emit({.handler = handlerOf<findRank>,
                  .destinations = {decoder.destination(0, ValueType::U32)},
                  .sources = {decoder.source(1, ValueType::U32)},
                  .effect = Effect::Reads});
    return decoder.takeOneOf({"u32", "u64"}).has_value();
}

constexpr auto clusterRows = std::to_array<Opcode>({
    {"barrier", decodeClusterBarrier},
    {"mapa", decodeAddressMapping},
    {"getctarank", decodeRankQuery},
});

} // namespace

OpcodeTable clusterOpcodes()
{
    return clusterRows;
}

} // namespace kernelpad::cpu
