#pragma once

#include "engine/analysis/races/Record.h"

#include <span>

namespace kernelpad::analysis {

// The usual case of an access: its cell is empty, or its one Record is from before a barrier or from the same thread,
// and the new Record simply takes that one's place. A thread's read of what it has just stored needs no Record.
class ShadowFastPath {
public:
    // With `keepsStores`, only a store takes the place of a store from before a barrier.
    ShadowFastPath(const RecordFormat &format, Role role, Time deadBefore, bool keepsStores)
        : m_firstAlive(format.pack(Role::Read, 0, 0, 0, deadBefore))
        , m_firstKeptRole(static_cast<Record>(keepsStores && !isPlainWrite(role) ? Role::Atomic : Role::PendingCopy))
        , m_bitsToMatch(format.threadBits()
                        | (isPlainWrite(role)       ? 0
                               : role == Role::Read ? RecordFormat::roleMask
                                                    : RecordFormat::nextLane - 1))
        , m_updateBit(isPlainWrite(role) ? RecordFormat::updateBit : 0)
        , m_roleToReadBack(role == Role::Read ? static_cast<Record>(Role::Write) : ~Record{0})
    {
    }

    // For Records or vectors of them. `allowed` is not zero where it holds, and `current` becomes what the cell is to
    // hold. A vector passed or returned by value would need AVX.
    template <class Records, class Verdicts>
    [[gnu::always_inline]] void judge(const Records &earlier, Records &current, Verdicts &allowed) const
    {
        const auto role = earlier & RecordFormat::roleMask;
        const auto isPending =
            (role == static_cast<Record>(Role::PendingCopy)) | (role == static_cast<Record>(Role::PendingRead));
        const auto isDead = (earlier < m_firstAlive) & (role < m_firstKeptRole);
        const auto difference = earlier ^ current;
        const auto isSameMoment = difference < RecordFormat::nextLane; // of one thread
        const auto isUpdate = (role == static_cast<Record>(Role::Read)) | ((earlier & RecordFormat::updateBit) != 0);
        const auto readsBack = isSameMoment & (role == m_roleToReadBack);
        allowed = (earlier == 0) | readsBack | ((isPending == 0) & (isDead | ((difference & m_bitsToMatch) == 0)));
        current = readsBack != 0 ? earlier : (isSameMoment & isUpdate) != 0 ? current | m_updateBit : current;
    }

    [[gnu::always_inline]] bool take(Record &cell, Record current) const
    {
        int allowed = 0;
        judge(cell, current, allowed);
        if (allowed != 0)
            cell = current;
        return allowed != 0;
    }

    // For the cells of neighbouring lanes, in order, until one needs the general path. Returns how many it took.
    unsigned takeRun(std::span<Record> cells, Record first) const;

private:
    Record m_firstAlive;
    Record m_firstKeptRole;
    Record m_bitsToMatch;
    Record m_updateBit;
    Record m_roleToReadBack;
};

} // namespace kernelpad::analysis
