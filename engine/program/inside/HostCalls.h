#pragma once

#include "engine/device/Finding.h"

#include <span>

namespace kernelpad::program {

// A place in the host code, with the calls that led there. Any thread may ask, and equal stacks give the same object,
// which lives as long as the process.
struct HostSite {
    CallStack stack; // only frames in the user's files; empty when there is none
    SourceLocation location; // the innermost of those
};

// Where the calling thread is. From a signal's handler, that includes the instruction that was interrupted.
const HostSite &currentHostSite();
// For return addresses that were noted earlier, innermost first.
const HostSite &hostSiteOf(std::span<void *const> returnAddresses);

// What the host code calls the memory that it allocates there: "d_a" for cudaMalloc(&d_a, n), for
// `float *d_a = allocate(n)` and for `thrust::device_vector<float> d_a(n)`. Empty when the source does not tell.
std::string allocationNameAt(const HostSite &site);

// The same for malloc() or new.
std::string hostArrayNameAt(const HostSite &site);

// An argument of the call to `function` there, without casts: "h_a" for argument 1 of cudaMemcpy. May be empty.
std::string argumentTextAt(const HostSite &site, std::string_view function, std::size_t index);

// Whether the line there has this word.
bool isMentionedAt(const HostSite &site, std::string_view word);

// Whether the call to `function` there is a whole statement, or is stored in a variable that nothing reads.
bool dropsResultAt(const HostSite &site, std::string_view function);

} // namespace kernelpad::program
