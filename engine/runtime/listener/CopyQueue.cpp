#include "engine/runtime/listener/CopyQueue.h"

#include "engine/runtime/listener/Interposed.h"

#include <utility>

namespace kernelpad::listener {
namespace {

// For one block.
constexpr const char *copyPtx = R"(.version 7.0
.target sm_52
.address_size 64
.visible .entry copy(.param .u64 to, .param .u64 from, .param .u64 bytes)
{
    .reg .u64 %to, %from, %bytes, %at, %address;
    .reg .u32 %word;
    .reg .pred %done;
    ld.param.u64 %to, [to];
    ld.param.u64 %from, [from];
    ld.param.u64 %bytes, [bytes];
    mov.u32 %word, %tid.x;
    cvt.u64.u32 %at, %word;
next:
    setp.ge.u64 %done, %at, %bytes;
    @%done ret;
    add.u64 %address, %from, %at;
    ld.u8 %word, [%address];
    add.u64 %address, %to, %at;
    st.u8 [%address], %word;
    add.u64 %at, %at, 1024;
    bra next;
})";

} // namespace

template <class Parameters, class AddNode>
bool CopyQueue::addNode(AddNode addToGraph, const Parameters &parameters)
{
    CUcontext context = nullptr;
    KP_NVIDIA(cuCtxGetCurrent)(&context);
    const CUgraphNode previous = m_last;
    return addToGraph(&m_last, m_graph, previous ? &previous : nullptr, previous ? 1 : 0, &parameters, context)
        == CUDA_SUCCESS;
}

bool CopyQueue::add(CUDA_MEMCPY3D box, const SharedBytes &to)
{
    box.dstMemoryType = CU_MEMORYTYPE_HOST;
    box.dstHost = const_cast<std::byte *>(to.bytes.data());
    return m_graph ? addNode(KP_NVIDIA(cuGraphAddMemcpyNode), box)
                   : KP_NVIDIA(cuMemcpy3DAsync)(&box, m_stream) == CUDA_SUCCESS;
}

bool CopyQueue::copy(const SharedBytes &to, DeviceAddress from)
{
    // A box may be no wider than the largest pitch.
    constexpr std::size_t widest = 1 << 30;
    for (std::size_t done = 0; done < to.bytes.size(); done += widest)
        if (!add({.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                  .srcDevice = from + done,
                  .WidthInBytes = std::min(widest, to.bytes.size() - done),
                  .Height = 1,
                  .Depth = 1},
                 {to.bytes.subspan(done)}))
            return m_graph && addCopyKernel(to, from);
    return true;
}

// Once a graph has the node that frees an allocation, CUDA refuses a new node that copies it.
bool CopyQueue::addCopyKernel(const SharedBytes &to, DeviceAddress from)
{
    CUmodule module = nullptr;
    CUdeviceptr mapped = 0;
    std::uint64_t bytes = to.bytes.size();
    std::array<void *, 3> arguments{&mapped, &from, &bytes};
    CUDA_KERNEL_NODE_PARAMS kernel{nullptr, 1, 1, 1, 1024, 1, 1, 0, arguments.data()};
    const auto addKernel = [](CUgraphNode *node, CUgraph graph, const CUgraphNode *after, std::size_t count,
                              const CUDA_KERNEL_NODE_PARAMS *parameters, CUcontext) {
        return KP_NVIDIA(cuGraphAddKernelNode)(node, graph, after, count, parameters);
    };
    return KP_NVIDIA(cuMemHostGetDevicePointer)(&mapped, const_cast<std::byte *>(to.bytes.data()), 0) == CUDA_SUCCESS
        && KP_NVIDIA(cuModuleLoadData)(&module, copyPtx) == CUDA_SUCCESS
        && KP_NVIDIA(cuModuleGetFunction)(&kernel.func, module, "copy") == CUDA_SUCCESS && addNode(addKernel, kernel);
}

bool CopyQueue::copy(const SharedBytes &to, const TexelArray &from)
{
    const std::size_t width = from.extent.width * from.format.bytes();
    return add({.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                .srcArray = from.handle,
                .dstPitch = width,
                .dstHeight = from.extent.rows(),
                .WidthInBytes = width,
                .Height = from.extent.rows(),
                .Depth = from.extent.slices()},
               to);
}

bool CopyQueue::set(Snapshots::Marker marker)
{
    CUdeviceptr word = 0;
    if (!marker.word
        || KP_NVIDIA(cuMemHostGetDevicePointer)(&word, const_cast<std::uint32_t *>(marker.word), 0) != CUDA_SUCCESS)
        return false;
    return m_graph
        ? addNode(KP_NVIDIA(cuGraphAddMemsetNode),
                  CUDA_MEMSET_NODE_PARAMS{.dst = word, .value = 1, .elementSize = 4, .width = 1, .height = 1})
        : KP_NVIDIA(cuStreamWriteValue32)(m_stream, word, 1, 0) == CUDA_SUCCESS;
}

void CopyQueue::append(CUgraphNode node)
{
    // This fails for an edge that is there already.
    if (const CUgraphNode previous = std::exchange(m_last, node))
        KP_NVIDIA(cuGraphAddDependencies)(m_graph, &previous, &node, 1);
}

} // namespace kernelpad::listener
