// The sectors and bank conflicts of one warp's access.
#include "engine/analysis/counters/Metrics.h"
#include "engine/analysis/counters/Transactions.h"
#include "tests/support/Support.h"

#include <random>

using namespace kernelpad;
using namespace kernelpad::analysis;
using cpu::LaneMask;
using cpu::warpSize;

namespace {

cpu::LaneAddresses addressesOf(const std::function<std::uint64_t(unsigned)> &ofLane)
{
    cpu::LaneAddresses addresses;
    for (unsigned lane = 0; lane < warpSize; ++lane)
        addresses[lane] = ofLane(lane);
    return addresses;
}

} // namespace

class TransactionsTest : public QObject {
    Q_OBJECT

private slots:
    void sectors()
    {
        const auto count = [](unsigned width, auto ofLane, LaneMask lanes = cpu::allLanes) {
            const SectorCount counted = countSectors({addressesOf(ofLane), lanes, width});
            return std::pair(counted.touched, counted.ideal);
        };
        QCOMPARE(count(4, [](unsigned lane) { return 4 * lane; }), std::pair(4u, 4u));
        QCOMPARE(count(4, [](unsigned lane) { return 4 * (31 - lane) + 4; }), std::pair(5u, 4u));
        QCOMPARE(count(4, [](unsigned) { return 64; }), std::pair(1u, 1u));
        QCOMPARE(count(4, [](unsigned lane) { return 4 * (lane % 16); }), std::pair(2u, 2u));
        QCOMPARE(count(1, [](unsigned lane) { return 32 * lane; }), std::pair(32u, 1u));
        QCOMPARE(count(16, [](unsigned lane) { return 16 * lane; }), std::pair(16u, 16u));
        QCOMPARE(count(8, [](unsigned lane) { return 64 * lane; }, 0b10101), std::pair(3u, 1u));
    }

    // Random runs of lanes, against the definitions.
    void adjoiningLanesChangeNoCount()
    {
        std::mt19937 random(1);
        for (int round = 0; round < 5000; ++round) {
            const unsigned width = 1U << random() % 5;
            const LaneMask lanes = random() % 2 == 0 ? cpu::allLanes : static_cast<LaneMask>(random() | 1);
            const unsigned runLength = 1 + random() % 40;
            cpu::LaneAddresses addresses{};
            LaneMask adjoining = 0;
            std::set<std::uint64_t> touched;
            std::set<std::uint64_t> different;
            for (unsigned lane = 0; lane < cpu::warpSize; ++lane) {
                const bool adjoins = lane > 0 && random() % runLength != 0;
                addresses[lane] =
                    adjoins ? addresses[lane - 1] + (random() % 4 == 0 ? 0 : width) : random() % 64 * width;
                adjoining |= LaneMask{adjoins} << lane;
                if (cpu::hasLane(lanes, lane)) {
                    touched.insert(addresses[lane] / sectorBytes);
                    different.insert(addresses[lane]);
                }
            }
            const SectorCount counted = countSectors({addresses, lanes, width, adjoining});
            QCOMPARE(counted.touched, touched.size());
            QCOMPARE(counted.ideal, (different.size() * width + sectorBytes - 1) / sectorBytes);
            QCOMPARE(countBankConflicts({addresses, lanes, width, adjoining}, cpu::AccessKind::Load),
                     countBankConflicts({addresses, lanes, width}, cpu::AccessKind::Load));
        }
    }

    void wasteIsAsSevereAsItIsFarFromTheIdeal()
    {
        QCOMPARE(severityOfWaste({.globalLoads = {10, 50, 40}}), 0.0);
        QCOMPARE(severityOfWaste({.globalLoads = {10, 80, 40}}), 1.0 / 3);
        QCOMPARE(severityOfWaste({.sharedStores = {10, 310}}), 1.0);
    }

    void bankConflicts()
    {
        const auto count = [](unsigned width, auto ofLane, LaneMask lanes = cpu::allLanes) {
            return countBankConflicts({addressesOf(ofLane), lanes, width}, cpu::AccessKind::Load);
        };
        QCOMPARE(count(1, [](unsigned lane) { return lane; }), 0u);
        QCOMPARE(count(4, [](unsigned lane) { return 8 * lane; }), 1u);
        QCOMPARE(count(4, [](unsigned lane) { return 128 * lane; }), 31u);
        QCOMPARE(count(4, [](unsigned lane) { return 132 * lane; }), 0u);
        QCOMPARE(count(4, [](unsigned lane) { return 128 * (lane % 3); }), 2u);
        QCOMPARE(count(4, [](unsigned lane) { return 128 * lane; }, 0xF0), 3u);
        QCOMPARE(count(8, [](unsigned lane) { return 8 * lane; }), 0u);
        QCOMPARE(count(8, [](unsigned lane) { return 16 * lane; }), 2u);
        QCOMPARE(count(16, [](unsigned lane) { return 16 * lane; }), 0u);
        QCOMPARE(count(16, [](unsigned lane) { return 128 * lane; }), 28u);
        QCOMPARE(count(16, [](unsigned lane) { return 16 * (lane / 2); }), 0u);
    }

    // The counts are Nsight Compute's on an H200.
    void onlyLoadsGoInPairs()
    {
        using Conflicts = std::pair<unsigned, unsigned>; // of a load, of a store
        const auto count = [](unsigned width, auto elementOfLane) {
            const auto addresses = addressesOf([&](unsigned lane) { return width * elementOfLane(lane); });
            const Traffic traffic{addresses, cpu::allLanes, width};
            return Conflicts(countBankConflicts(traffic, cpu::AccessKind::Load),
                             countBankConflicts(traffic, cpu::AccessKind::Store));
        };
        QCOMPARE(count(8, [](unsigned lane) { return lane / 2 * 2; }), Conflicts(1, 0));
        QCOMPARE(count(8, [](unsigned lane) { return lane / 2 * 16; }), Conflicts(15, 14));
        QCOMPARE(count(8, [](unsigned lane) { return lane / 8 * 16; }), Conflicts(3, 2));
        QCOMPARE(count(8, [](unsigned lane) { return lane % 2 * 16; }), Conflicts(1, 2));
        QCOMPARE(count(8, [](unsigned lane) { return lane / 16 * 16; }), Conflicts(1, 0));
        QCOMPARE(count(16, [](unsigned lane) { return lane / 2 * 2; }), Conflicts(2, 0));
        QCOMPARE(count(16, [](unsigned lane) { return lane / 2 * 16; }), Conflicts(14, 12));
        QCOMPARE(count(16, [](unsigned lane) { return lane / 8 * 16; }), Conflicts(2, 0));
        QCOMPARE(count(16, [](unsigned lane) { return lane % 2 * 16; }), Conflicts(2, 4));
    }

    // All of a file's mistaken kernels come before its corrected ones, so that it is compiled twice.
};

QTEST_GUILESS_MAIN(TransactionsTest)
#include "tst_transactions.moc"
