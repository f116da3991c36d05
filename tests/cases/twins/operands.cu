// What tensor copies, wgmma, clusters, textures and surfaces refuse.
#include "bulk.cuh"

#include <cuda.h>

#define PAIRS(name) extern "C" __global__ void __cluster_dims__(2, 1, 1) name(int *, int *, int *);
#define CLUSTER_SYNC PTX("barrier.cluster.arrive; barrier.cluster.wait;")
#define MAP const __grid_constant__ CUtensorMap map
#define BEGIN                                                                                                     \
    STAGES;                                                                                                       \
    INIT(full, 1);                                                                                                \
    EXPECT(full, 256)
#define LOAD_TILE(to, map, x)                                                                                     \
    asm volatile("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2}], [%3];" \
                 ::AT(to), "l"(map), "r"(x), AT(full) : "memory")
#define PRODUCT(sums, tile)                                                                                       \
    asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, " \
                 "%4, %4, 1, 1, 1, 0, 0;" : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])            \
                 : "l"(__cvta_generic_to_shared(tile) >> 4 & 0x3fff) : "memory")
#define AWAIT_PRODUCT(sums, text)                                                                                 \
    asm volatile(text : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]) :: "memory")
#define OPERANDS                                                                                                  \
    __shared__ alignas(128) int tile[128];                                                                        \
    float sums[4] = {};                                                                                           \
    tile[T] = 0;                                                                                                  \
    PROXY_FENCE;                                                                                                  \
    __syncthreads()

__device__ int *inRank(int *own, unsigned rank)
{
    return static_cast<int *>(__cluster_map_shared_rank(own, rank));
}

// Argument: { tensor_map = "in", box = [64] }
// Advice: Fill the CUtensorMap with cuTensorMapEncodeTiled(), and check what that returns.
KERNEL_WITH(bufferForATensorMap, 1, 1, MAP)
{
    BEGIN;
    LOAD_TILE(stages[0], EITHER(in, &map), 0); // fault
    WAIT(full, 0);
}

// Argument: { tensor_map = "in", box = [64] }
// Advice: Declare the parameter as const __grid_constant__ CUtensorMap, so that the kernel does not copy it.
KERNEL_WITH(tensorMapIsCopied, 1, 1, FIX(const __grid_constant__) CUtensorMap map)
{
    BEGIN;
    LOAD_TILE(stages[0], &map, 0); // fault
    WAIT(full, 0);
}

// Argument: { tensor_map = "in", box = [64] }
// Advice: Give the instruction as many dimensions as the map has.
KERNEL_WITH(twoCoordinatesForOneDimension, 1, 1, MAP)
{
    BEGIN;
    asm volatile("cp.async.bulk.tensor." EITHER("2d", "1d") ".shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {" EITHER("0, 0", "0") "}], [%2];" ::AT(stages), "l"(&map), AT(full) : "memory"); // fault
    WAIT(full, 0);
}

// Buffer: { name = "image", type = "int", shape = [4, 8, 8], fill = 1 }
// Argument: { tensor_map = "image", box = [1, 8, 8] }
// Advice: Use .im2col with cuTensorMapEncodeIm2col(), and .tile with cuTensorMapEncodeTiled().
KERNEL_WITH(im2colOfATiledMap, 1, 1, MAP)
{
    BEGIN;
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global." EITHER("im2col", "tile") ".mbarrier::complete_tx::bytes [%0], [%1, {0, 0, 0}], [%2]" EITHER(", {%3};", ";") ::AT(stages), "l"(&map), AT(full), "h"(short(0)) : "memory"); // fault
    WAIT(full, 0);
}

// Argument: { tensor_map = "in", box = [64] }
// Advice: Declare the tile with alignas(128), or with alignas(1024) if it is swizzled.
KERNEL_WITH(tileIsNotAligned, 1, 1, MAP)
{
    __shared__ struct {
        unsigned long long full[2];
        alignas(EITHER(16, 128)) int tile[64];
    } room;
    unsigned long long *full = room.full;
    INIT(full, 1);
    EXPECT(full, 256);
    LOAD_TILE(room.tile, &map, 0); // fault
    WAIT(full, 0);
}

// Argument: { tensor_map = "in", box = [64] }
// Advice: The first coordinate times the size of an element must be a multiple of 16 bytes.
KERNEL_WITH(tileBeginsAtAnOddElement, 1, 1, MAP)
{
    BEGIN;
    LOAD_TILE(stages[0], &map, EITHER(3, 4)); // fault
    WAIT(full, 0);
}

// Argument: { tensor_map = "zeros", box = [64] }
// Advice: Only a load may begin before the tensor does.
KERNEL_WITH(storeBeginsBeforeItsTensor, 1, 64, MAP)
{
    STAGES;
    stages[0][T] = T;
    PROXY_FENCE;
    __syncthreads();
    if (T == 0)
        asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%2];" ::"l"(&map), "r"(EITHER(-4, 0)), AT(stages) : "memory"); // fault
    COMMIT;
    AWAIT(" 0");
}

// Advice: Round the size up to 16 bytes, or copy the rest with ordinary loads and stores.
KERNEL(bulkCopyOfAnOddSize, 1, 1)
{
    BEGIN;
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %3, [%2];" ::AT(stages), "l"(in), AT(full), "r"(in[EITHER(251, 255)]) : "memory"); // fault
    WAIT(full, 0);
}

// Launch: cluster = [1] => cluster = [2]
// Advice: Check the size of the cluster in the launch.
KERNEL(multicastWithNoCluster, 2, 1)
{
    BEGIN;
    CLUSTER_SYNC;
    if (B == 0)
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 256, [%2], 3;" ::AT(stages), "l"(in), AT(full) : "memory"); // fault
    WAIT(full, 0);
    CLUSTER_SYNC;
}

// Launch: block = [64] => block = [128]
// Advice: All 128 threads of four warps, of which the first has an index that 4 divides, must execute it.
KERNEL(halfAWarpgroup, 1, 64)
{
    OPERANDS;
    PRODUCT(sums, tile); // fault
    AWAIT_PRODUCT(sums, "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
}

// Advice: Execute wgmma.commit_group and then wgmma.wait_group before this line.
KERNEL(productIsNeverAwaited, 1, 128)
{
    OPERANDS;
    PRODUCT(sums, tile); // race
    FIX(AWAIT_PRODUCT(sums, "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"));
    out[T] = sums[0];
}

// Advice: Wait with a wgmma.wait_group that leaves no more groups pending than were committed after that one.
KERNEL(productIsLeftPending, 1, 128)
{
    OPERANDS;
    PRODUCT(sums, tile); // race
    AWAIT_PRODUCT(sums, "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned " EITHER("1;", "0;"));
    out[T] = sums[0];
}

// Advice: Before line +6, commit the wgmma on line +3 and wait with a wgmma.wait_group that leaves no more groups
//   pending than came after it, and then call __syncthreads().
KERNEL(operandOfAProductIsOverwritten, 1, 128)
{
    OPERANDS;
    PRODUCT(sums, tile);
    FIX(AWAIT_PRODUCT(sums, "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"));
    __syncthreads();
    tile[T] = 1; // race
}

PAIRS(rankBeyondTheCluster)
// Advice: Keep the rank below cluster.num_blocks(), and check the size of the cluster in the launch.
KERNEL(rankBeyondTheCluster, 2, 1)
{
    __shared__ int word;
    word = B;
    CLUSTER_SYNC;
    out[B] = *inRank(&word, EITHER(B + 1, (B + 1) % 2)); // out_of_bounds
    CLUSTER_SYNC;
}

PAIRS(peerMayHaveExited)
// Advice: A block's shared memory ends with the block. Call cluster.sync() after the last access to another block, so
//   that none exits before it.
KERNEL(peerMayHaveExited, 2, 1)
{
    __shared__ int word;
    word = B;
    CLUSTER_SYNC;
    out[B] = *inRank(&word, B ^ 1); // out_of_bounds
    FIX(CLUSTER_SYNC);
}

PAIRS(peersMbarrierIsUsedEarly)
// Advice: Put cluster.sync() after line +3, before any other thread uses the barrier.
KERNEL(peersMbarrierIsUsedEarly, 2, 1)
{
    STAGES;
    INIT(full, 1); // race
    FIX(CLUSTER_SYNC);
    if (B == 1)
        asm volatile("{ .reg .b32 a; mapa.shared::cluster.u32 a, %0, 0; mbarrier.arrive.shared::cluster.b64 _, [a]; }" ::AT(full) : "memory");
    CLUSTER_SYNC;
}

// Argument: 0 => { texture = "in" }
// Advice: Pass the kernel an object from cudaCreateTextureObject() that has not been destroyed. In a project, write the
//   argument as { texture = "buffer" }.
KERNEL_WITH(numberForATexture, 1, 32, cudaTextureObject_t texture)
{
    out[T] = tex1Dfetch<int>(texture, T); // undefined_value
}

// Argument: { texture = "in" }
// Advice: The result is undefined. Use the function that fits the memory that the object was made from.
KERNEL_WITH(imageLookupInALine, 1, 32, cudaTextureObject_t texture)
{
    out[T] = EITHER(tex2D<int>(texture, T, 0), tex1Dfetch<int>(texture, T)); // undefined_value
}

// Argument: { texture = "in" }
// Advice: Nothing is converted: the bits come as they are. A texture gives floats when it holds them or has
//   cudaReadModeNormalizedFloat, and otherwise integers.
KERNEL_WITH(floatsFromATextureOfIntegers, 1, 32, cudaTextureObject_t texture)
{
    out[T] = tex1Dfetch<EITHER(float, int)>(texture, T); // undefined_value
}

// Buffer: { name = "image", type = "int", shape = [2, 16], fill = 1 }
// Argument: { surface = "image" }
// Advice: Test the coordinates first, or pass cudaBoundaryModeClamp or cudaBoundaryModeZero.
KERNEL_WITH(pastTheRowOfASurface, 1, 32, cudaSurfaceObject_t surface)
{
    out[T] = surf2Dread<int>(surface, 4 * T, 0 FIX(, cudaBoundaryModeZero)); // out_of_bounds
}

// Buffer: { name = "image", type = "int", shape = [2, 16], fill = 1 }
// Argument: { surface = "image" }
// Advice: A surface's x counts bytes, not elements: pass x * 4.
KERNEL_WITH(surfaceIndexedByElements, 1, 16, cudaSurfaceObject_t surface)
{
    out[T] = surf2Dread<int>(surface, T FIX(*4), 0); // misaligned
}
