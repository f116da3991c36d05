#include "engine/cpu/memory/Transfers.h"
#include "engine/cpu/memory/Watched.h"

#include <bit>

namespace kernelpad::cpu {
namespace {

template <class T, unsigned count>
struct WideStore {
    static constexpr std::uint64_t width = sizeof(T) * count;
    static constexpr bool writes = true;
    static constexpr std::size_t valueOperands = count;
    static constexpr auto finish = storeRegisters;

    std::array<const Cell<T> *, count> rows;

    [[gnu::always_inline]] WideStore(const Instruction &instruction, const Lanes &lanes)
    {
#pragma GCC unroll 4
        for (unsigned element = 0; element < count; ++element)
            rows[element] = lanes.row<T>(instruction.operands[element]);
    }

    template <unsigned lanes>
    [[gnu::always_inline]] void neighbours(std::size_t first, std::byte *data)
    {
        auto *values = reinterpret_cast<Unaligned<T> *>(data);
#pragma GCC ivdep
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < lanes; ++lane)
#pragma GCC unroll 4
            for (unsigned element = 0; element < count; ++element)
                values[lane * count + element] = fromCell<T>(rows[element][first + lane]);
    }

    [[gnu::always_inline]] void one(std::size_t lane, std::byte *data) { neighbours<1>(lane, data); }

    template <unsigned lanes>
    [[gnu::always_inline]] void same(std::size_t first, std::byte *data)
    {
        one(first + lanes - 1, data);
    }
};

template <bool isObserved>
Handler chooseWideStore(std::uint32_t bits)
{
    const auto mode = std::bit_cast<AccessMode>(bits);
    const auto is = [&](unsigned bytes, unsigned count) { return mode.elementBytes() == bytes && mode.count == count; };
    const auto choose = is(4, 1) ? handlerForForm<WideStore<std::uint32_t, 1>, isObserved>
        : is(4, 2)               ? handlerForForm<WideStore<std::uint32_t, 2>, isObserved>
        : is(4, 4)               ? handlerForForm<WideStore<std::uint32_t, 4>, isObserved>
        : is(8, 1)               ? handlerForForm<WideStore<std::uint64_t, 1>, isObserved>
        : is(8, 2)               ? handlerForForm<WideStore<std::uint64_t, 2>, isObserved>
        : is(1, 1)               ? handlerForForm<WideStore<std::uint8_t, 1>, isObserved>
        : is(2, 1)               ? handlerForForm<WideStore<std::uint16_t, 1>, isObserved>
                                 : nullptr;
    return choose ? choose(mode.form) : generalStoreHandler(bits);
}

} // namespace

HandlerChoice wideStoreHandlers(bool isObserved)
{
    return isObserved ? chooseWideStore<true> : chooseWideStore<false>;
}

} // namespace kernelpad::cpu
