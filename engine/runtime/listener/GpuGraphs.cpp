#include "engine/runtime/listener/GpuGraphs.h"

#include "engine/runtime/listener/Interposed.h"

#include <algorithm>
#include <ranges>

namespace kernelpad::listener {
namespace {

void readCopy(GraphStep &step)
{
    CUDA_MEMCPY3D copy{};
    KP_NVIDIA(cuGraphMemcpyNodeGetParams)(step.node.handle, &copy);
    const auto addressOf = [](CUmemorytype type, const void *host, CUdeviceptr device) -> DeviceAddress {
        return type == CU_MEMORYTYPE_HOST ? reinterpret_cast<DeviceAddress>(host)
            : type == CU_MEMORYTYPE_ARRAY ? 0
                                          : device;
    };
    step.to = addressOf(copy.dstMemoryType, copy.dstHost, copy.dstDevice) + copy.dstXInBytes;
    step.from = addressOf(copy.srcMemoryType, copy.srcHost, copy.srcDevice) + copy.srcXInBytes;
    step.bytes = copy.WidthInBytes * copy.Height * copy.Depth;
    step.isContiguous = step.bytes == copy.WidthInBytes && copy.dstY == 0 && copy.dstZ == 0
        && copy.dstMemoryType != CU_MEMORYTYPE_ARRAY;
}

void readFill(GraphStep &step)
{
    CUDA_MEMSET_NODE_PARAMS fill{};
    KP_NVIDIA(cuGraphMemsetNodeGetParams)(step.node.handle, &fill);
    step.to = fill.dst;
    step.bytes = fill.width * fill.elementSize * fill.height;
    step.isContiguous = fill.height == 1;
}

void readAllocation(GraphStep &step)
{
    CUDA_MEM_ALLOC_NODE_PARAMS allocation{};
    KP_NVIDIA(cuGraphMemAllocNodeGetParams)(step.node.handle, &allocation);
    step.to = allocation.dptr;
    step.bytes = allocation.bytesize;
}

void readFree(GraphStep &step)
{
    CUdeviceptr address = 0;
    KP_NVIDIA(cuGraphMemFreeNodeGetParams)(step.node.handle, &address);
    step.to = address;
}

CUkernelNodeAttrValue attributeOf(CUgraphNode node, CUkernelNodeAttrID which)
{
    CUkernelNodeAttrValue value{};
    KP_NVIDIA(cuGraphKernelNodeGetAttribute)(node, which, &value);
    return value;
}

} // namespace

void GpuGraphs::noteAdded(CUgraphNode node, const program::HostSite &site)
{
    m_origins[node] = {&site};
}

void GpuGraphs::noteCaptured(CUstream stream, NodeOrigin origin)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUgraphNode *last = nullptr;
    std::size_t count = 0;
    KP_NVIDIA(cuStreamGetCaptureInfo)(stream, &status, nullptr, nullptr, &last, &count);
    // A library's call may have added none.
    if (status == CU_STREAM_CAPTURE_STATUS_ACTIVE && count > 0
        && (origin.libraryCall.empty() || !m_origins.contains(last[count - 1])))
        m_origins[last[count - 1]] = std::move(origin);
}

void GpuGraphs::noteClone(CUgraph clone, CUgraph original)
{
    for (const auto &[copy, node] : std::views::zip(nodesOf(clone), nodesOf(original)))
        if (const auto known = m_origins.find(node.handle); known != m_origins.end())
            m_origins.insert_or_assign(copy.handle, NodeOrigin(known->second));
}

bool GpuGraphs::release(CUgraph graph)
{
    if (std::ranges::contains(m_instances | std::views::values, graph, &GraphInstance::graph))
        return m_released.insert(graph), false;
    forgetNodesOf(graph);
    return true;
}

void GpuGraphs::forgetNodesOf(CUgraph graph)
{
    for (const GraphNode &node : nodesOf(graph))
        forget(node.handle);
}

void GpuGraphs::assign(CUgraphExec handle, CUgraph graph)
{
    const auto [entry, isNew] = m_instances.try_emplace(handle);
    GraphInstance &instance = entry->second;
    if (isNew) {
        for (const GraphNode &node : nodesOf(graph))
            instance.places.emplace(node.handle, instance.places.size());
        KP_NVIDIA(cuEventCreate)(&instance.finished, CU_EVENT_DISABLE_TIMING);
    }
    dropGraphOf(instance);
    instance.isBorrowed = KP_NVIDIA(cuGraphClone)(&instance.graph, graph) != CUDA_SUCCESS;
    instance.isExact = true;
    if (instance.isBorrowed)
        instance.graph = graph;
    else
        noteClone(instance.graph, graph);
    readSteps(instance);
}

GraphInstance *GpuGraphs::find(CUgraphExec handle)
{
    const auto found = m_instances.find(handle);
    return found == m_instances.end() ? nullptr : &found->second;
}

void GpuGraphs::reread(GraphInstance &instance, std::size_t place)
{
    GraphStep &step = instance.steps[place];
    if (step.node.type == CU_GRAPH_NODE_TYPE_GRAPH)
        return readSteps(instance);
    step = stepOf(step.node);
    instance.hasChanged = true;
}

void GpuGraphs::remove(CUgraphExec handle)
{
    if (auto removed = m_instances.extract(handle)) {
        dropGraphOf(removed.mapped());
        KP_NVIDIA(cuEventDestroy)(removed.mapped().finished);
    }
}

void GpuGraphs::reset()
{
    m_origins.clear();
    m_instances.clear();
    m_released.clear();
}

void GpuGraphs::dropGraphOf(GraphInstance &instance)
{
    const CUgraph graph = std::exchange(instance.graph, nullptr);
    if (graph && (!instance.isBorrowed || m_released.erase(graph) > 0) && release(graph))
        KP_NVIDIA(cuGraphDestroy)(graph);
}

void GpuGraphs::readSteps(GraphInstance &instance)
{
    instance.steps.clear();
    for (const GraphNode &node : nodesOf(instance.graph))
        instance.steps.push_back(stepOf(node));
    instance.hasChanged = true;
}

GraphStep GpuGraphs::stepOf(const GraphNode &node)
{
    GraphStep step{node};
    if (const auto known = m_origins.find(node.handle); known != m_origins.end())
        step.origin = known->second;
    switch (node.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: readKernel(step); break;
    case CU_GRAPH_NODE_TYPE_MEMCPY: readCopy(step); break;
    case CU_GRAPH_NODE_TYPE_MEMSET: readFill(step); break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: readAllocation(step); break;
    case CU_GRAPH_NODE_TYPE_MEM_FREE: readFree(step); break;
    default: break;
    }
    return step;
}

void GpuGraphs::readKernel(GraphStep &step)
{
    CUDA_KERNEL_NODE_PARAMS given{};
    KP_NVIDIA(cuGraphKernelNodeGetParams)(step.node.handle, &given);
    step.kernel = m_kernels.findLoaded(given.func);
    if (!step.kernel)
        step.kernel = m_kernels.findLoaded(given.kern);
    if (!step.kernel)
        return;
    const auto cluster = attributeOf(step.node.handle, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim;
    step.launch = {.symbol = step.kernel->symbol,
                   .shape = {{given.gridDimX, given.gridDimY, given.gridDimZ},
                             {given.blockDimX, given.blockDimY, given.blockDimZ},
                             given.sharedMemBytes,
                             cluster.x == 0 ? Dim3() : Dim3{cluster.x, cluster.y, cluster.z}},
                   .arguments = argumentsOf(*step.kernel, given.kernelParams, given.extra),
                   .cooperative = attributeOf(step.node.handle, CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative != 0};
}

} // namespace kernelpad::listener
