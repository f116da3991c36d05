#pragma once

#include "engine/analysis/screen/AtomicLog.h"
#include "engine/analysis/screen/Doubts.h"
#include "engine/analysis/screen/GlobalScreen.h"
#include "engine/analysis/screen/PendingCopies.h"
#include "engine/analysis/screen/SharedScreen.h"

namespace kernelpad::analysis {

// Listens to the probes of one core's blocks.
class alignas(64) CoreScreen final : public cpu::CoreProbes {
public:
    struct Setting {
        ScreenedArrays &arrays;
        Doubts &doubts;
        unsigned sharedCellBytes;
        std::uint64_t lastBlock;
        bool followsTickets;
        bool isConcurrent = false;
        bool checksShared = true; // off where one block has passed for all
    };

    explicit CoreScreen(const Setting &setting) // which must outlive it
        : m_setting(setting)
        , m_global(setting.arrays, streaks, setting.isConcurrent, setting.followsTickets)
        , m_shared(setting.sharedCellBytes)
    {
    }

    bool probed(std::uint64_t block, std::uint64_t barriers, const cpu::Region *region,
                const cpu::Probe &probe) override;
    bool storing(const cpu::Region &region, const cpu::Probe &probe,
                 std::span<const std::uint64_t, warpSize> values) override;
    void missed() override { m_isClean = false; }
    bool blockEnded(std::uint64_t block, std::uint64_t barriers, bool hasFinding) override;

    void logAtomics(AtomicLog::CoreLog *log) { atomics = m_log = log; } // null to make them
    bool finish() { return m_global.finish(); }

private:
    static constexpr std::uint64_t never = ~std::uint64_t{0};

    bool goesOn() const { return !m_setting.arrays.isRevised() && !m_setting.doubts.hasAll(); }
    bool add(const cpu::Region *region, const cpu::Probe &probe);
    bool addTicket(const cpu::Region &region, cpu::Probe probe);
    bool addEvent(const cpu::Probe &probe);
    bool addLocal(const cpu::Region &frame, const cpu::Probe &given);

    const Setting &m_setting;
    AtomicLog::CoreLog *m_log = nullptr;
    GlobalScreen m_global;
    SharedScreen m_shared;
    std::array<std::vector<LaneMask>, warpsPerBlock> m_writtenLocals; // for each warp and byte
    std::array<PendingCopies, warpsPerBlock> m_copies;
    LaneMask m_copyingWarps = 0;
    std::uint64_t m_block = never;
    std::uint64_t m_barriers = 0;
    std::uint64_t m_barriersAtExit = never; // of the first thread that had stored something since its last one
    bool m_isClean = true; // the running block
};

} // namespace kernelpad::analysis
