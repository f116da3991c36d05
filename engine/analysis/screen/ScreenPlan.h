#pragma once

#include "engine/analysis/ArrayNames.h"
#include "engine/analysis/rewrite/RewrittenKernel.h"
#include "engine/analysis/screen/ScreenedArrays.h"

namespace kernelpad::analysis {

// What a launch's arguments say of its kernel's accesses to global memory.
class ScreenPlan {
public:
    // The arguments must outlive it.
    ScreenPlan(const rewrite::RewrittenKernel &kernel, const LaunchCapture &capture, const ArrayNames &names,
               bool needsMemory);

    std::vector<std::uint32_t> needless(bool needsExactMemory) const; // statements, for `arrays` as they are now
    std::vector<const CapturedArray *> writtenArrays() const; // that may be, unless their stores are dropped
    std::vector<std::uint32_t> loadsOfWrittenArrays() const; // the probes that may be
    bool tellsThreadsApart() const; // in some array
    bool hasLoneTicket() const; // no other atomic reaches its array
    // Whether an array that may be written is behind two parameters, of which one is __restrict__.
    bool mayBreakRestrict(const std::vector<bool> &isRestrict) const;

    ArrayPlans arrays;

private:
    const CapturedArray *arrayAt(DeviceAddress address) const;
    DeviceAddress valueOf(const rewrite::RewrittenKernel::Input &input) const;

    const rewrite::RewrittenKernel &m_kernel;
    const LaunchCapture &m_capture;
    std::vector<const CapturedArray *> m_targets; // for each global probe; null unless it can reach no other
    std::vector<const CapturedArray *> m_atomicTargets; // likewise
    std::vector<const CapturedArray *> m_flagTargets;
    std::vector<const CapturedArray *> m_storeTargets;
    std::vector<std::uint32_t> m_needlessChecks;
    bool m_mayWriteAny = false;
};

} // namespace kernelpad::analysis
