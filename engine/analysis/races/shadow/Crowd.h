#pragma once

#include "engine/analysis/races/Record.h"

#include <boost/container/small_vector.hpp>
#include <deque>
#include <vector>

namespace kernelpad::analysis {

// The accesses of some lanes of a warp to one cell.
struct Member {
    Record laneZero = 0;
    LaneMask lanes = 0;

    static Member of(Record record) { return {RecordFormat::inLaneZero(record), laneBit(RecordFormat::lane(record))}; }
    Role role() const { return RecordFormat::role(laneZero); }
    Record first() const { return RecordFormat::inLane(laneZero, firstLane(lanes)); }
};

// The accesses to a cell that has more than one that later ones may race with. They are kept in three lists, so that
// an access need not go through those that it cannot conflict with.
struct Crowd {
    struct List {
        boost::container::small_vector<Member, 2> members; // oldest first
        std::uint32_t pruneAt = 0; // the size at which needless members are next looked for
        // So many of the first members race with no access of one block and kind, which `clearedFor` stands for.
        std::uint32_t cleared = 0;
        Record clearedFor = 0;
    };

    List stores;
    List reads;
    List strong; // atomics, flags and volatile loads
    Time floor = 0; // of its block, when it was last rid of what a barrier has made harmless

    List &listFor(Role role) { return synchronises(role) ? strong : writes(role) ? stores : reads; }
    std::array<List *, 3> lists() { return {&stores, &reads, &strong}; }
    std::size_t size() const { return stores.members.size() + reads.members.size() + strong.members.size(); }

    void add(Member member)
    {
        auto &members = listFor(member.role()).members;
        // The lanes of a member are in the order in which they ran, where that matters.
        if (!members.empty() && members.back().laneZero == member.laneZero
            && (!synchronises(member.role()) || member.lanes > members.back().lanes)) {
            members.back().lanes |= member.lanes;
            List &list = listFor(member.role());
            list.cleared = std::min(list.cleared, static_cast<std::uint32_t>(members.size() - 1));
        } else {
            members.push_back(member);
        }
    }
};

// A cell holds 0, one Record, or the number of a Crowd. That looks like a pending access at time 0, which no Record
// has.
class Crowds {
public:
    static bool isCrowd(Record cell) { return cell != 0 && cell >> 32 == 0; }

    Crowd &operator[](Record cell) { return m_crowds[cell >> RecordFormat::roleBits]; }
    std::size_t bytes() const { return (m_crowds.size() - m_free.size()) * sizeof(Crowd); }

    // Of a cell, which is given one if it has none.
    Crowd &of(Record &cell)
    {
        if (isCrowd(cell))
            return (*this)[cell];
        if (m_free.empty()) {
            m_free.push_back(m_crowds.size() << RecordFormat::roleBits | static_cast<Record>(Role::PendingCopy));
            m_crowds.emplace_back();
        }
        Crowd &crowd = (*this)[m_free.back()];
        if (cell != 0)
            crowd.add(Member::of(cell));
        cell = m_free.back();
        m_free.pop_back();
        return crowd;
    }

    Record copyOf(Record cell)
    {
        if (!isCrowd(cell))
            return cell;
        Record copy = 0;
        of(copy) = (*this)[cell];
        return copy;
    }

    void clear(Record &cell)
    {
        if (isCrowd(cell)) {
            Crowd &crowd = (*this)[cell];
            for (Crowd::List *list : crowd.lists()) {
                list->members.clear();
                list->pruneAt = list->cleared = 0;
            }
            crowd.floor = 0;
            m_free.push_back(cell);
        }
        cell = 0;
    }

private:
    std::deque<Crowd> m_crowds;
    std::vector<Record> m_free;
};

} // namespace kernelpad::analysis
