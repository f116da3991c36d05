#pragma once

#include "engine/program/Timeline.h"

namespace kernelpad::program {

// Folds repeats as the entries come, so that a loop takes the room of one round.
class TimelineBuilder {
public:
    static constexpr std::size_t maxRows = 5000; // nested ones too

    void add(TimelineEntry entry);
    const Timeline &timeline() const { return m_timeline; }

private:
    struct Summary {
        std::uint64_t round = 0; // a hash of one round
        std::size_t rows = 1;
    };

    std::uint64_t hashOfRow(std::size_t index) const;
    std::uint64_t hashOfRows(std::size_t first, std::size_t count) const;
    bool foldLast(std::size_t count);
    void dropLast(std::size_t count);

    Timeline m_timeline;
    std::vector<Summary> m_summaries; // of the outermost rows
    std::size_t m_rows = 0;
};

// Whether a GPU's events gave the entry's time. That of the others is how long the host spent in the call.
bool isTimedOnGpu(const TimelineEntry &entry);

} // namespace kernelpad::program
