#pragma once

#include "engine/device/Texture.h"
#include "engine/runtime/listener/Snapshots.h"

#include <cuda.h>

namespace kernelpad::listener {

// A cudaArray_t, whose texels lie in an order of the GPU's own.
struct TexelArray {
    CUarray handle = nullptr;
    TexelFormat format;
    TextureExtent extent;
};

// Puts copies into snapshots in a stream, or in a graph as a chain of nodes. Each function is false if CUDA refuses.
class CopyQueue {
public:
    explicit CopyQueue(CUstream stream)
        : m_stream(stream)
    {
    }
    explicit CopyQueue(CUgraph graph)
        : m_graph(graph)
    {
    }

    // The contents are there once a later marker is set.
    bool copy(const SharedBytes &to, DeviceAddress from);
    bool copy(const SharedBytes &to, const TexelArray &from);
    bool set(Snapshots::Marker marker);
    // Makes a node that the graph has already the next of the chain.
    void append(CUgraphNode node);

private:
    bool add(CUDA_MEMCPY3D box, const SharedBytes &to);
    bool addCopyKernel(const SharedBytes &to, DeviceAddress from);
    template <class Parameters, class AddNode>
    bool addNode(AddNode addToGraph, const Parameters &parameters);

    CUstream m_stream = nullptr;
    CUgraph m_graph = nullptr;
    CUgraphNode m_last = nullptr;
};

} // namespace kernelpad::listener
