#include "engine/cpu/decode/InstructionSet.h"

#include "engine/cpu/decode/FunctionBuilder.h"
#include "engine/cpu/execute/Core.h"
#include "engine/cpu/instructions/Meaning.h"

#include <algorithm>

namespace kernelpad::cpu {
namespace {

struct SpecialRegister {
    std::string_view name;
    Bank bank; // Frame for one that changes as the kernel runs
    bool hasAxes;
    RowKind kind;
    std::uint64_t (*value)(const Warp &, unsigned lane, unsigned axis);
};

std::uint64_t along(Dim3 size, unsigned axis)
{
    return std::array{size.x, size.y, size.z, 0U}[axis];
}

const LaunchShape &shapeOf(const Warp &warp)
{
    return warp.core().grid().launch().shape;
}

const ClusterLayout &clustersOf(const Warp &warp)
{
    return warp.core().grid().clusters();
}

// The simulated clock ticks once a nanosecond.
std::uint64_t nanoseconds()
{
    return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
}

#define KP_VALUE(...)                                                                                                  \
    []([[maybe_unused]] const Warp &warp, [[maybe_unused]] unsigned lane,                                              \
       [[maybe_unused]] unsigned axis) -> std::uint64_t { return __VA_ARGS__; }
constexpr RowKind narrowRow = RowKind::Narrow;
constexpr auto specialRegisters = std::to_array<SpecialRegister>({
    {"%tid", Bank::Warp, true, narrowRow,
     KP_VALUE(along(positionIn(shapeOf(warp).block, warp.index() * warpSize + lane), axis))},
    {"%ntid", Bank::Launch, true, narrowRow, KP_VALUE(along(shapeOf(warp).block, axis))},
    {"%ctaid", Bank::Block, true, narrowRow, KP_VALUE(along(warp.block().position(), axis))},
    {"%nctaid", Bank::Launch, true, narrowRow, KP_VALUE(along(shapeOf(warp).grid, axis))},
    {"%clusterid", Bank::Block, true, narrowRow,
     KP_VALUE(along(clustersOf(warp).clusterAt(warp.block().position()), axis))},
    {"%nclusterid", Bank::Launch, true, narrowRow, KP_VALUE(along(clustersOf(warp).clusters(), axis))},
    {"%cluster_ctaid", Bank::Block, true, narrowRow,
     KP_VALUE(along(positionIn(clustersOf(warp).cluster, warp.block().rank()), axis))},
    {"%cluster_nctaid", Bank::Launch, true, narrowRow, KP_VALUE(along(clustersOf(warp).cluster, axis))},
    {"%cluster_ctarank", Bank::Block, false, narrowRow, KP_VALUE(warp.block().rank())},
    {"%cluster_nctarank", Bank::Launch, false, narrowRow, KP_VALUE(clustersOf(warp).size())},
    {"%is_explicit_cluster", Bank::Launch, false, RowKind::Predicate,
     KP_VALUE(clustersOf(warp).size() > 1 || warp.core().grid().code().kernel->syntax->needsCluster)},
    {"%laneid", Bank::Warp, false, narrowRow, KP_VALUE(lane)},
    {"%warpid", Bank::Warp, false, narrowRow, KP_VALUE(warp.index())},
    {"%nwarpid", Bank::Launch, false, narrowRow, KP_VALUE(64)},
    {"%smid", Bank::Launch, false, narrowRow, KP_VALUE(warp.core().index())},
    {"%nsmid", Bank::Launch, false, narrowRow, KP_VALUE(warp.core().grid().cores())},
    {"%gridid", Bank::Launch, false, RowKind::Wide, KP_VALUE(1)},
    {"%envreg1", Bank::Launch, false, narrowRow, KP_VALUE(warp.core().grid().workspaceAddress() >> 32)},
    {"%envreg2", Bank::Launch, false, narrowRow, KP_VALUE(warp.core().grid().workspaceAddress())},
    {"%lanemask_eq", Bank::Warp, false, narrowRow, KP_VALUE(1U << lane)},
    {"%lanemask_lt", Bank::Warp, false, narrowRow, KP_VALUE((1U << lane) - 1)},
    {"%lanemask_le", Bank::Warp, false, narrowRow, KP_VALUE((2U << lane) - 1)},
    {"%lanemask_gt", Bank::Warp, false, narrowRow, KP_VALUE(~((2U << lane) - 1))},
    {"%lanemask_ge", Bank::Warp, false, narrowRow, KP_VALUE(~((1U << lane) - 1))},
    {"%dynamic_smem_size", Bank::Launch, false, narrowRow, KP_VALUE(shapeOf(warp).sharedBytes)},
    {"%total_smem_size", Bank::Launch, false, narrowRow, KP_VALUE(warp.core().grid().sharedBytes())},
    {"%aggr_smem_size", Bank::Launch, false, narrowRow, KP_VALUE(warp.core().grid().sharedBytes())},
    {"%clock", Bank::Frame, false, narrowRow, KP_VALUE(nanoseconds())},
    {"%clock_hi", Bank::Frame, false, narrowRow, KP_VALUE(nanoseconds() >> 32)},
    {"%clock64", Bank::Frame, false, RowKind::Wide, KP_VALUE(nanoseconds())},
    {"%globaltimer", Bank::Frame, false, RowKind::Wide, KP_VALUE(nanoseconds())},
    {"%globaltimer_lo", Bank::Frame, false, narrowRow, KP_VALUE(nanoseconds())},
    {"%globaltimer_hi", Bank::Frame, false, narrowRow, KP_VALUE(nanoseconds() >> 32)},
});
#undef KP_VALUE

// The mode is its place in the table, and the offset its axis.
template <class C>
void readSpecialRegister(const Instruction &instruction, Lanes &lanes)
{
    const SpecialRegister &special = specialRegisters[instruction.mode];
    const auto valueOf = [&](unsigned lane) {
        return static_cast<C>(special.value(warpOf(lanes), lane, static_cast<unsigned>(instruction.offset)));
    };
    C *cells = lanes.row<C>(instruction.operands[0]);
    if (special.bank == Bank::Warp || lanes.active != allLanes) {
        for (const unsigned lane : eachLane(lanes.active))
            cells[lane] = valueOf(lane);
    } else {
        std::fill_n(cells, warpSize, valueOf(0));
    }
}

void readSpecialPredicate(const Instruction &instruction, Lanes &lanes)
{
    lanes.setPredicate(instruction.operands[0],
                       specialRegisters[instruction.mode].value(warpOf(lanes), 0, 0) ? allLanes : 0);
}

} // namespace

std::optional<Operand> specialRegister(Decoder &decoder, std::string_view name, std::string_view axis)
{
    KernelBuilder &kernel = decoder.function().kernel();
    if (name.starts_with("%envreg") && name != "%envreg1" && name != "%envreg2")
        return decoder.constant(0, ValueType::U32);
    // Cooperative groups keeps the barriers of tiles wider than a warp in shared memory that the driver reserves.
    if (name == "%reserved_smem_offset_1") {
        static const ptx::Variable scratch{.name = reservedSharedSymbol,
                                           .storage = ptx::Storage::Shared,
                                           .alignment = 8,
                                           .bytes = 288,
                                           .ptxLine = ptx::none};
        return kernel.sharedAddress(scratch).transform(
            [&](std::uint32_t address) { return decoder.constant(address, ValueType::U32); });
    }

    const auto *special = std::ranges::find(specialRegisters, name, &SpecialRegister::name);
    const std::size_t along = axis.size() == 1 ? std::string_view("xyzw").find(axis) : std::string_view::npos;
    if (special == specialRegisters.end() || (special->hasAxes ? along == std::string_view::npos : !axis.empty()))
        return std::nullopt;
    const Handler read = special->kind == RowKind::Predicate ? handlerOf<readSpecialPredicate>
        : special->kind == RowKind::Wide                     ? handlerOf<readSpecialRegister<std::uint64_t>>
                                                             : handlerOf<readSpecialRegister<std::uint32_t>>;
    const auto place = static_cast<std::uint32_t>(special - specialRegisters.begin());
    if (special->bank != Bank::Frame)
        return kernel.prologueValue(special->kind, special->bank, read, place,
                                    special->hasAxes ? static_cast<std::int64_t>(along) : 0);
    const Operand value = kernel.addRegister(special->kind);
    decoder.emit({.handler = read, .destinations = {value}, .mode = place, .effect = Effect::Reads});
    return value;
}

bool readsBlockIndex(const Instruction &instruction)
{
    if (instruction.execute != handlerOf<readSpecialRegister<std::uint32_t>> || instruction.offset >= 3)
        return false;
    const std::string_view name = specialRegisters[instruction.mode].name;
    return name == "%ctaid" || name == "%clusterid";
}

} // namespace kernelpad::cpu
