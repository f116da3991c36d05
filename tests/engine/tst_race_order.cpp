// The race detector's order and shadow memory, against vector clocks and a comparison of all pairs of accesses.

#include "engine/analysis/races/shadow/AccessHistory.h"

#include <QTest>
#include <random>

using namespace kernelpad;
using namespace kernelpad::analysis;

namespace {

constexpr unsigned blocks = 4;
constexpr unsigned warps = 3;
constexpr unsigned blockThreads = warps * warpSize;
constexpr unsigned arrayBytes = 3 * shadowPageBytes;

using Knowledge =
    std::array<std::uint16_t, blocks * blockThreads>; // the step before which each thread's accesses are done

void learn(Knowledge &knowledge, const Knowledge &other)
{
    std::uint16_t *own = knowledge.data();
    for (const std::uint16_t step : other) {
        *own = *own > step ? *own : step;
        ++own;
    }
}

// A random launch, which both the detector and the oracle follow.
class RandomLaunch {
public:
    RandomLaunch(unsigned seed, bool isRerun)
        : m_random(seed)
        , m_history(m_grid, m_routes, {.hasNarrowScopes = seed % 4 == 0}, seed % 2 == 0 ? 0 : 1 << 20)
        , m_isShared(seed % 3 == 0)
        , m_region{.shadow = Shadow(arrayBytes, m_isShared, isRerun)}
        , m_hasNarrowScopes(seed % 4 == 0)
        , m_usedBytes(seed % 5 == 0 ? arrayBytes - 512 : 16 << seed % 5)
    {
        for (unsigned block = 0; block < blocks; ++block)
            m_orders[block].begin(block, m_grid);
        for (m_step = 1; m_step < 120; ++m_step) {
            if (below(40) == 0 && !m_isShared && m_firstBlock + 1 < blocks) {
                m_grid.endBlock(m_firstBlock++);
                m_history.memory().endBlock();
            }
            m_block = m_isShared ? 0 : std::min(m_firstBlock + below(5) / 4, blocks - 1);
            m_warp = below(warps);
            below(3) == 0 ? synchronise() : access();
        }
    }

    bool needsRerun() const { return m_region.needsWatching; }

    unsigned races = 0;
    unsigned missed = 0;
    unsigned falseAlarms = 0;

private:
    struct Access {
        unsigned thread;
        std::uint16_t step;
        Role role;
        bool isNarrow;
    };

    struct Thread {
        Knowledge known{};
        Knowledge fenced{};
    };

    unsigned below(unsigned limit) { return static_cast<unsigned>(m_random() % limit); }
    unsigned threadOf(unsigned lane) const { return m_block * blockThreads + m_warp * warpSize + lane; }

    LaneMask someLanes()
    {
        const std::array<LaneMask, 4> choices{cpu::allLanes, 0xfU << below(8) * 4, laneBit(below(3)), 1U + below(15)};
        return choices[below(4)];
    }

    // What a thread knows, with its own accesses so far.
    const Knowledge &doneBy(unsigned thread)
    {
        m_threads[thread].known[thread] = m_step;
        return m_threads[thread].known;
    }

    void meet(std::uint32_t meetingWarps, LaneMask lanes)
    {
        Thread all;
        for (const bool gathers : {true, false}) {
            for (const unsigned warp : eachLane(meetingWarps)) {
                for (const unsigned lane : eachLane(lanes)) {
                    const unsigned thread = m_block * blockThreads + warp * warpSize + lane;
                    if (!gathers) {
                        m_threads[thread] = all;
                        continue;
                    }
                    learn(all.known, doneBy(thread));
                    learn(all.fenced, m_threads[thread].fenced);
                }
            }
        }
    }

    void synchronise()
    {
        BlockOrder &order = m_orders[m_block];
        const unsigned lane = below(3);
        const unsigned thread = threadOf(lane);
        const unsigned flag = below(2);
        const std::array<std::int64_t, warpSize> offsets{};
        const auto flagAccess = [&](cpu::Ordering ordering) {
            return StrongAccess{m_warp, laneBit(lane), ordering, cpu::Scope::Device, 1 + flag, offsets};
        };
        switch (below(9)) {
        case 0: {
            const std::uint32_t meeting = below(2) == 0 ? 7 : 7 & ~(1U << m_warp);
            for (const unsigned warp : eachLane(meeting))
                order.reachBarrier(warp, 1, true);
            if (order.releaseBarrier(1) && m_isShared)
                m_region.resetAtBarrier({});
            return meet(meeting, cpu::allLanes);
        }
        case 1:
        case 2: {
            const LaneMask lanes = someLanes();
            order.synchroniseLanes(m_warp, lanes);
            return meet(1U << m_warp, lanes);
        }
        case 3: order.release(flagAccess(cpu::Ordering::Release)); return learn(m_flags[flag], doneBy(thread));
        case 4:
            order.fence(m_warp, 7, cpu::Scope::Device);
            for (unsigned each = 0; each < 3; ++each)
                m_threads[threadOf(each)].fenced = doneBy(threadOf(each));
            order.release(flagAccess(cpu::Ordering::Relaxed));
            return learn(m_flags[flag], m_threads[thread].fenced);
        case 5:
            order.arrive(m_warp, lane, true, order, 1);
            learn(m_arrived[m_block], doneBy(thread));
            if (below(2) == 0) {
                order.completePhase(1);
                m_completed[m_block] = m_arrived[m_block];
            }
            return;
        case 6: order.passWait(m_warp, lane, 1); return learn(m_threads[thread].known, m_completed[m_block]);
        default:
            order.acquire(flagAccess(cpu::Ordering::Acquire), true);
            return learn(m_threads[thread].known, m_flags[flag]);
        }
    }

    bool isRace(const Access &earlier, const Access &current) const
    {
        const bool inScope =
            earlier.thread / blockThreads == current.thread / blockThreads || !(earlier.isNarrow || current.isNarrow);
        return earlier.thread != current.thread && earlier.step >= m_threads[current.thread].known[earlier.thread]
            && conflicts(earlier.role, current.role, inScope);
    }

    void access()
    {
        // One kind of access prevails for a while, so that many gather before one comes that may race with them.
        constexpr std::array roles{Role::Read, Role::Atomic, Role::Write, Role::StrongRead};
        m_usualRole = below(25) == 0 ? roles[below(3)] : m_usualRole;
        const Role role = below(8) == 0 ? roles[below(4)] : m_usualRole;
        const bool isNarrow = m_hasNarrowScopes && role == Role::Atomic && below(4) == 0;
        const unsigned widthBits = below(6) == 0 ? below(4) : 2;
        const unsigned step = below(3);
        const unsigned start = below(m_usedBytes >> widthBits);
        std::array<std::int64_t, warpSize> offsets{};
        const std::array<std::byte, 8 * warpSize> previous{};
        std::array<std::byte, 8 * warpSize> values;
        values.fill(std::byte{1});
        const BlockOrder &order = m_orders[m_block];
        WarpRequest request{.laneZero = m_grid.format().pack(role, isNarrow, m_block, m_warp * warpSize, order.now()),
                            .lanes = someLanes(),
                            .following = step == 1 ? cpu::allLanes << 1 : 0,
                            .repeating = step == 0 ? cpu::allLanes << 1 : 0,
                            .widthBits = widthBits,
                            .offsets = offsets.data(),
                            .values = values.data(),
                            .previous = previous.data(),
                            .deadBefore = m_isShared ? order.floor() : 0};
        for (unsigned lane = 0; lane < warpSize; ++lane) {
            offsets[lane] = (step == 2 ? below(m_usedBytes >> widthBits) : start + lane * step) << widthBits;
            request.span.include({request.offset(lane), request.offset(lane) + (1U << widthBits)});
        }

        std::set<std::pair<unsigned, unsigned>> reported; // by lane, and the earlier thread
        for (const Conflict &conflict : m_history.record(m_region, request, order))
            reported.emplace(RecordFormat::lane(conflict.current),
                             m_grid.format().block(conflict.earlier) * blockThreads
                                 + m_grid.format().thread(conflict.earlier));
        for (const unsigned lane : eachLane(request.lanes))
            judge({threadOf(lane), m_step, role, isNarrow}, request.offset(lane), 1U << widthBits, lane, reported);
    }

    // Once a write to a byte has been in a race, what the byte holds is unknown, and more races on it need no report.
    void judge(const Access &current, std::uint64_t offset, unsigned width, unsigned lane,
               const std::set<std::pair<unsigned, unsigned>> &reported)
    {
        std::set<unsigned> rivals;
        bool needsReport = false;
        for (std::uint64_t byte = offset; byte < offset + width; ++byte) {
            bool hasRace = false;
            for (const Access &earlier : m_accesses[byte]) {
                if (isRace(earlier, current)) {
                    hasRace = true;
                    rivals.insert(earlier.thread);
                }
            }
            needsReport |= hasRace && !m_isSpoilt[byte];
            m_isSpoilt[byte] = m_isSpoilt[byte] || (hasRace && writes(current.role));
            m_accesses[byte].push_back(current);
        }
        const auto first = reported.lower_bound({lane, 0});
        const auto last = reported.lower_bound({lane + 1, 0});
        races += needsReport;
        missed += needsReport && first == last;
        falseAlarms += std::any_of(first, last, [&](const auto &pair) { return !rivals.contains(pair.second); });
    }

    std::mt19937 m_random;
    GridOrder m_grid{{{blocks}, {blockThreads}}, {}};
    std::vector<RouteTraits> m_routes{{}, {.scope = cpu::Scope::Block}};
    AccessHistory m_history;
    std::array<BlockOrder, blocks> m_orders;
    bool m_isShared;
    RegionAccesses m_region;
    bool m_hasNarrowScopes;
    unsigned m_usedBytes;

    std::uint16_t m_step = 0;
    unsigned m_firstBlock = 0; // that has not ended
    unsigned m_block = 0;
    unsigned m_warp = 0;
    Role m_usualRole = Role::Read;
    std::vector<Thread> m_threads{blocks * blockThreads};
    std::array<Knowledge, 2> m_flags{};
    std::array<Knowledge, blocks> m_arrived{};
    std::array<Knowledge, blocks> m_completed{};
    std::vector<std::vector<Access>> m_accesses{arrayBytes};
    std::vector<bool> m_isSpoilt = std::vector<bool>(arrayBytes);
};

} // namespace

class RaceOrderTest : public QObject {
    Q_OBJECT

private slots:
    void everyRaceIsFoundAndNothingElse()
    {
        unsigned races = 0;
        unsigned reruns = 0;
        for (unsigned seed = 1; seed <= 200; ++seed) {
            auto launch = std::make_unique<RandomLaunch>(seed, false);
            QVERIFY2(launch->falseAlarms == 0, std::to_string(seed).c_str());
            if (launch->needsRerun()) {
                launch = std::make_unique<RandomLaunch>(seed, true);
                ++reruns;
            }
            QVERIFY2(launch->missed == 0 && launch->falseAlarms == 0 && !launch->needsRerun(),
                     std::to_string(seed).c_str());
            races += launch->races;
        }
        QVERIFY(races > 1000 && reruns > 0);
    }

    void theShadowOfBytesIsSmallerThanThey_data()
    {
        QTest::addColumn<unsigned>("factor"); // of the index
        QTest::addColumn<bool>("hasBarrier");
        QTest::newRow("in place") << 1U << false;
        QTest::newRow("with a barrier between") << 1U << true;
        QTest::newRow("scattered") << 2654435761U << false;
    }

    void theShadowOfBytesIsSmallerThanThey()
    {
        QFETCH(const unsigned, factor);
        QFETCH(const bool, hasBarrier);
        constexpr unsigned bytes = 1 << 19;
        constexpr unsigned threads = 64;
        GridOrder grid({{bytes / threads}, {threads}}, {});
        const std::vector<RouteTraits> routes(1);
        AccessHistory history(grid, routes, {}, 1 << 14);
        RegionAccesses region{.shadow = Shadow(bytes, false, false), .savesReads = false};
        BlockOrder order;
        const std::array<std::byte, warpSize> values{};
        std::size_t most = 0;
        for (unsigned block = 0; block < bytes / threads; ++block) {
            order.begin(block, grid);
            for (const Role role : {Role::Read, Role::Write}) {
                for (unsigned warp = 0; warp < threads / warpSize; ++warp) {
                    std::array<std::int64_t, warpSize> offsets;
                    for (unsigned lane = 0; lane < warpSize; ++lane)
                        offsets[lane] = (block * threads + (warp ^ (hasBarrier && writes(role))) * warpSize + lane)
                            * factor % bytes;
                    const WarpRequest request{grid.format().pack(role, 0, block, warp * warpSize, order.now()),
                                              cpu::allLanes,
                                              factor == 1 ? cpu::allLanes << 1 : 0,
                                              0,
                                              0,
                                              {0, bytes},
                                              offsets.data(),
                                              values.data(),
                                              values.data()};
                    QVERIFY(history.record(region, request, order).empty());
                    if (hasBarrier)
                        order.reachBarrier(warp, 0, true);
                }
                if (hasBarrier)
                    order.releaseBarrier(0);
            }
            grid.endBlock(block);
            history.memory().endBlock();
            most = std::max(most, history.memory().bytes());
        }
        QVERIFY(!region.needsWatching);
        QVERIFY2(most < bytes * 3 / 4, std::to_string(most).c_str());
    }
};

QTEST_GUILESS_MAIN(RaceOrderTest)
#include "tst_race_order.moc"
