#include "engine/cpu/memory/Transfers.h"
#include "engine/cpu/memory/Watched.h"

#include <bit>
#include <cstring>

namespace kernelpad::cpu {
namespace {

template <class T, unsigned count>
struct WideLoad {
    static constexpr std::uint64_t width = sizeof(T) * count;
    static constexpr bool writes = false;
    static constexpr std::size_t valueOperands = count;
    static constexpr auto finish = loadRegisters;

    std::array<Cell<T> *, count> rows;

    [[gnu::always_inline]] WideLoad(const Instruction &instruction, const Lanes &lanes)
    {
#pragma GCC unroll 4
        for (unsigned element = 0; element < count; ++element)
            rows[element] = lanes.row<T>(instruction.operands[element]);
    }

    template <unsigned lanes, unsigned stride>
    [[gnu::always_inline]] void move(std::size_t first, const std::byte *data)
    {
        const auto *values = reinterpret_cast<const Unaligned<T> *>(data);
#pragma GCC ivdep
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < lanes; ++lane)
#pragma GCC unroll 4
            for (unsigned element = 0; element < count; ++element)
                rows[element][first + lane] = toCell<T>(values[lane * stride + element]);
    }

    [[gnu::always_inline]] void one(std::size_t lane, const std::byte *data) { move<1, 0>(lane, data); }

    template <unsigned lanes>
    [[gnu::always_inline]] void neighbours(std::size_t first, const std::byte *data)
    {
        move<lanes, count>(first, data);
    }

    template <unsigned lanes>
    [[gnu::always_inline]] void same(std::size_t first, const std::byte *data)
    {
        std::array<T, count> value;
        std::memcpy(value.data(), data, width);
        move<lanes, 0>(first, reinterpret_cast<const std::byte *>(value.data()));
    }
};

template <bool isObserved>
Handler chooseWideLoad(std::uint32_t bits)
{
    const auto mode = std::bit_cast<AccessMode>(bits);
    const auto is = [&](unsigned bytes, unsigned count) { return mode.elementBytes() == bytes && mode.count == count; };
    const auto choose = is(4, 1)     ? handlerForForm<WideLoad<std::uint32_t, 1>, isObserved>
        : is(4, 2)                   ? handlerForForm<WideLoad<std::uint32_t, 2>, isObserved>
        : is(4, 4)                   ? handlerForForm<WideLoad<std::uint32_t, 4>, isObserved>
        : is(8, 1)                   ? handlerForForm<WideLoad<std::uint64_t, 1>, isObserved>
        : is(8, 2)                   ? handlerForForm<WideLoad<std::uint64_t, 2>, isObserved>
        : is(1, 1) && mode.isSigned  ? handlerForForm<WideLoad<std::int8_t, 1>, isObserved>
        : is(1, 1)                   ? handlerForForm<WideLoad<std::uint8_t, 1>, isObserved>
        : is(1, 4) && !mode.isSigned ? handlerForForm<WideLoad<std::uint8_t, 4>, isObserved>
        : is(2, 1) && !mode.isSigned ? handlerForForm<WideLoad<std::uint16_t, 1>, isObserved>
                                     : nullptr;
    return choose ? choose(mode.form) : generalLoadHandler(bits);
}

} // namespace

HandlerChoice wideLoadHandlers(bool isObserved)
{
    return isObserved ? chooseWideLoad<true> : chooseWideLoad<false>;
}

} // namespace kernelpad::cpu
