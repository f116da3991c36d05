#pragma once

#include "engine/analysis/screen/SearchMemory.h"
#include "engine/cpu/execute/Probes.h"

#include <deque>

namespace kernelpad::analysis {

// The atomics on global memory of a range of blocks. Any cores record them in place of making them, and commit() makes
// them in the order of the blocks. A second run of the blocks may then replay them, and get the results that it would
// have on one core.
class AtomicLog {
public:
    class alignas(64) CoreLog final : public cpu::AtomicListener {
    public:
        explicit CoreLog(AtomicLog &log)
            : m_log(log)
        {
        }

        std::optional<std::uint64_t> updating(std::uint64_t block, const cpu::LoggedAtomic &atomic) override;
        bool hasFailed() const override { return m_log.hasFailed(); }
        // Before so many lanes take one. While recording, they make it at once, and no other atomic may reach its word.
        void expectTickets(DeviceAddress counter, unsigned lanes);

    private:
        friend AtomicLog;

        struct Entry {
            cpu::LoggedAtomic atomic;
            std::uint64_t before = 0; // once it is committed
        };

        std::uint64_t record(std::uint64_t block, const cpu::LoggedAtomic &atomic);
        std::uint64_t replay(std::uint64_t block, const cpu::LoggedAtomic &atomic);

        AtomicLog &m_log;
        std::vector<Entry> m_entries;
        alignas(64) std::uint64_t m_replayed = 0; // apart from the entries, which other cores look up
        DeviceAddress m_counter = 0;
        unsigned m_expectedTickets = 0;
    };

    static constexpr std::size_t usualEntries = 1 << 13; // of each core; it fails at many times that

    // `arrays` are those that atomics may reach, which must be writable.
    static Result<std::unique_ptr<AtomicLog>> make(CpuDevice &device, SearchMemory &memory,
                                                   std::span<const CapturedArray *const> arrays);

    CoreLog &forCore(unsigned core) { return m_cores[core]; }
    void fail() { m_hasFailed = true; }
    bool hasFailed() const { return m_hasFailed.load(std::memory_order_relaxed); }

    // While no core runs.
    void beginRecording(BlockRange blocks);
    void commit(); // which begins the replay, and fails at a bad address
    std::size_t size() const;
    bool isReplayed() const; // to its end

private:
    struct Array {
        DeviceAddress address = 0;
        std::byte *data = nullptr;
        PartialCopy *copy = nullptr;
    };

    // A block's entries, or those that it has still to replay.
    struct Entries {
        CoreLog *core = nullptr;
        std::uint32_t begin = 0;
        std::uint32_t end = 0;
    };

    std::map<DeviceAddress, Array> m_arrays; // by their ends
    std::deque<CoreLog> m_cores;
    std::uint64_t m_firstBlock = 0;
    std::vector<Entries> m_ofBlocks;
    bool m_isCommitted = false;
    std::atomic<bool> m_hasFailed = false;
};

} // namespace kernelpad::analysis
