#pragma once

#include "engine/device/Finding.h"

#include <functional>
#include <span>
#include <ucontext.h>

namespace kernelpad::runtime {

// Asked first at a fatal signal, with the addresses that the faulting instruction may have used: the one that the
// system tells, or else what the registers hold. A cause that it gives takes the place of a plain crash.
using CrashExplainer = std::function<std::optional<FindingCause>(std::span<const std::uint64_t>, bool isWrite)>;

// Asked before that, at a protected page. True lets the instruction run again.
using FaultResolver = bool (*)(std::uint64_t address, bool isWrite, ucontext_t &context);

// Makes a finding of a fatal signal, before the process dies of it.
void installCrashHandler(CrashExplainer explain, FaultResolver resolve = nullptr);

// False if the program has a handler of its own for a fault, or the calling thread has blocked that signal.
bool handlesFaults();

} // namespace kernelpad::runtime
