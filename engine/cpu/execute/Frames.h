#pragma once

#include "engine/cpu/execute/KernelCode.h"
#include "engine/cpu/memory/HostMemory.h"

#include <cstring>
#include <deque>
#include <utility>

namespace kernelpad::cpu {

// One call of a function by some lanes of a warp.
struct Frame {
    const FunctionCode *function = nullptr;
    HostMemory memory;
    Frame *caller = nullptr;
    const Instruction *call = nullptr;
    std::uint32_t depth = 0;
    LaneMask lanes = 0; // that have not returned
    std::uint64_t serial = 0; // a later call in the same warp has a greater one
    std::uint64_t stackBytes = 0; // of local memory for each thread, with the callers'
    std::uint64_t recursionBytes = 0; // of a GPU's stack, in the calls that the compiler could not count

    std::byte *registers() const { return memory.data(); }
    std::byte *local() const { return memory.data() + function->registerBytes; }

    template <class T>
    T *place(Operand operand) const
    {
        return reinterpret_cast<T *>(memory.data() + operand.code);
    }
};

// The call that led to a site of `frame`, which becomes that call's frame. Null in the kernel's own code.
inline const Site *callOf(const KernelCode &code, const Site &site, const Frame *&frame)
{
    if (const auto inlined = code.inlinedCalls.find(site.index); inlined != code.inlinedCalls.end())
        return &code.sites[inlined->second];
    return frame->call ? &code.sites[std::exchange(frame, frame->caller)->call->site] : nullptr;
}

template <class C>
void copyCells(void *to, const void *from, LaneMask lanes)
{
    if (lanes == allLanes) {
        std::memcpy(to, from, warpSize * sizeof(C));
        return;
    }
    for (const unsigned lane : eachLane(lanes))
        static_cast<C *>(to)[lane] = static_cast<const C *>(from)[lane];
}

inline void copyRow(void *to, const void *from, RowKind kind, LaneMask lanes)
{
    if (kind == RowKind::Wide)
        return copyCells<std::uint64_t>(to, from, lanes);
    if (kind == RowKind::Narrow)
        return copyCells<std::uint32_t>(to, from, lanes);
    auto &predicate = *static_cast<LaneMask *>(to);
    predicate = (predicate & ~lanes) | (*static_cast<const LaneMask *>(from) & lanes);
}

// The frames of one core.
class FramePool {
public:
    explicit FramePool(const KernelCode &code)
        : m_spare(code.functions.size())
    {
    }

    Frame &take(const FunctionCode &function)
    {
        std::vector<Frame *> &spare = m_spare[function.local.id];
        if (spare.empty()) {
            m_bytes += function.frameBytes();
            return m_frames.emplace_back(&function, HostMemory(function.frameBytes()));
        }
        Frame &frame = *spare.back();
        spare.pop_back();
        return frame;
    }

    void giveBack(Frame &frame) { m_spare[frame.function->local.id].push_back(&frame); }
    std::uint64_t bytes() const { return m_bytes; }

private:
    std::deque<Frame> m_frames;
    std::vector<std::vector<Frame *>> m_spare; // by function
    std::uint64_t m_bytes = 0;
};

} // namespace kernelpad::cpu
