#pragma once

#include "engine/analysis/screen/CoreScreen.h"
#include "engine/analysis/screen/Screen.h"
#include "engine/analysis/screen/ScreenPlan.h"

namespace kernelpad::analysis {

// What the screen keeps of a kernel between launches.
struct ScreenedKernel {
    std::unique_ptr<rewrite::RewrittenKernel> rewritten; // null if it cannot be
    std::vector<std::uint64_t> parameterBytes;
    std::vector<bool> isRestrict;
    std::map<std::vector<std::uint32_t>, std::unique_ptr<Module>> modules; // by what they leave out
    bool needsOneCore = false; // for the order of its atomics
    bool hasFailed = false; // to pass most blocks of a launch
};

bool needsBlockOrder(const rewrite::RewrittenKernel &kernel, const ScreenSetting &setting);

// One run of a launch's blocks, other than `skipped`, with what the plan assumes and from the memory as it is.
class ScreenAttempt : public cpu::Probes {
public:
    // The arguments must outlive it.
    ScreenAttempt(const ScreenSetting &setting, ScreenedKernel &kernel, ScreenPlan &plan,
                  std::span<const std::uint64_t> skipped);

    // Nothing if it cannot say which blocks are clean.
    Result<std::optional<ScreenedLaunch>> run(const Job &job);
    bool isWorthRepeating() const; // with the plan as it has left it
    bool mayPassOnOneCore() const; // with a new plan
    const ScreenedArrays &arrays() const { return m_arrays; }

    cpu::CoreProbes &forCore(unsigned core) override;
    std::uint64_t blocksFrom(std::uint64_t chosen) const override;
    bool wantsStop() override;

private:
    // How it gets the verdict that the blocks have in their order.
    enum class Order : std::uint8_t {
        OneCore,
        Any, // none decides anything
        LastTicket, // none does until the last block, which runs alone
        RecordedAtomics, // their results are not used, but for such a ticket
        PredictedAtomics, // a first run records them, and the second gets their results
    };

    Order chooseOrder() const;
    bool goesOn() const { return m_result.launch.finished && !m_doubts.hasAll() && !m_arrays.isRevised(); }
    std::uint64_t nextToRun(std::uint64_t block) const;
    Result<> prepareMemory();
    Result<> runParts(const Job &job);
    Result<> runPart(const std::vector<std::uint32_t> &dropped, std::uint64_t end, const Job &job);
    Result<Module *> moduleWithout(const std::vector<std::uint32_t> &dropped);
    Result<LaunchOutcome> launch(Module &module, CpuOptions options, const Job &job);
    bool finishCores();

    // LoggedBlocks.cpp
    Result<> runWithLog(const std::vector<std::uint32_t> &dropped, std::uint64_t end, const Job &job);
    Result<> runWindows(const std::vector<std::uint32_t> &dropped, std::uint64_t end, const Job &job);
    Result<bool> predict(BlockRange window, const Job &job);

    const ScreenSetting &m_setting;
    CpuDevice &m_device;
    ScreenedKernel &m_kernel;
    const rewrite::RewrittenKernel &m_rewritten;
    ScreenPlan &m_plan;
    std::span<const std::uint64_t> m_skipped;
    std::uint64_t m_blocks;
    bool m_needsOrder; // among the blocks
    Order m_order = Order::OneCore;
    unsigned m_cores = 1;
    ScreenedLaunch m_result;
    ScreenedArrays m_arrays;
    Doubts m_doubts;
    CoreScreen::Setting m_coreSetting;
    std::uint64_t m_nextBlock = 0;
    bool m_hasSkipped = false; // blocks that did not fit the budget
    std::unique_ptr<AtomicLog> m_log;
    std::chrono::steady_clock::time_point m_windowEnd; // when the log fails
    std::mutex m_mutex;
    std::map<unsigned, CoreScreen> m_coreScreens;
};

} // namespace kernelpad::analysis
