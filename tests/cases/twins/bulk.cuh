// Asynchronous copies and mbarriers as macros, so that a finding is on the line that uses them.
#pragma once

#include "twins.cuh"

#pragma nv_diag_suppress declared_but_not_referenced, set_but_not_used

#define PTX(text) asm volatile(text ::: "memory")
#define AT(pointer) "r"(unsigned(__cvta_generic_to_shared(pointer)))
#define STAGES                                                                                                    \
    __shared__ alignas(128) int stages[2][64];                                                                    \
    __shared__ unsigned long long full[2], empty[2]

#define INIT(barrier, arrivals) asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::AT(barrier), "r"(arrivals) : "memory")
#define ARRIVE(barrier) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::AT(barrier) : "memory")
#define EXPECT(barrier, bytes)                                                                                    \
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::AT(barrier), "r"(bytes) : "memory")
#define WAIT(barrier, parity)                                                                                     \
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }"       \
                 ::AT(barrier), "r"(parity) : "memory")

#define COPY(to, from) asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::AT(to), "l"(from) : "memory")
#define ARRIVE_AFTER_COPIES(barrier)                                                                              \
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::AT(barrier) : "memory")

// Of 256 bytes.
#define LOAD(to, from, barrier)                                                                                   \
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];"       \
                 ::AT(to), "l"(from), AT(barrier) : "memory")
#define STORE(to, from)                                                                                           \
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;" ::"l"(to), AT(from) : "memory")
#define REDUCE(to, from)                                                                                          \
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], 256;"                    \
                 ::"l"(to), AT(from) : "memory")
#define COMMIT PTX("cp.async.bulk.commit_group;")
#define AWAIT(groups) PTX("cp.async.bulk.wait_group" groups ";")
#define PROXY_FENCE PTX("fence.proxy.async;")
