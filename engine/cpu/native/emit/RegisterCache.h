#pragma once

#include "engine/cpu/native/emit/VectorCode.h"
#include "engine/cpu/native/run/Code.h"

namespace kernelpad::cpu::native {

// Every value has a home in memory, and within a segment the processor's registers cache pieces of them: in a general
// register a run's first lane or a predicate, and in a vector a part of a row or a run's first lane many times.
//
// rbx points to the shared area, rbp to the warp's, and r15d holds the active lanes. rax, rcx, rdx and rsi are spare,
// like three vectors: only a function that is given one as `spare` or `to` changes it.
class RegisterCache : public VectorCode {
protected:
    static constexpr Value noValue = ptx::none;
    static constexpr Value activeLanes = noValue - 1; // a predicate

    struct Piece {
        Value value = noValue;
        std::uint8_t lane = 0;
        bool isDirty = false;
        bool isPinned = false;
    };

    struct Contents {
        std::array<Piece, 8> scalars;
        std::array<Piece, 28> vectors; // AVX2 has the first 13
    };

    explicit RegisterCache(const Program &program);

    const ValueInfo &info(Value value) const { return m_program.values[value]; }
    bool isWide(Value value) const { return value != activeLanes && info(value).kind == RowKind::Wide; }
    unsigned lanesInVector(Value value) const { return cellsInVector(isWide(value)); }
    static Reg sized(const Reg64 &reg, bool isWide) { return reg.changeBit(isWide ? 64 : 32); }

    Xbyak::RegExp at(Home home) const { return (home.isInWarp ? rbp : rbx) + home.offset; }

    // These read a value, into `spare` if need be. The register stays as it is until unpin(). None changes the flags.
    // A narrow scalar's upper half is zero. Only those that give vectors may evict a piece.
    Reg64 scalar(Value value, unsigned lane, const Reg64 &spare);
    void copyScalar(const Reg64 &to, Value value, unsigned lane);
    Ymm vector(Value value, unsigned lane, const Ymm &spare);
    void copyVector(const Ymm &to, Value value, unsigned lane);
    const Xbyak::Operand &vectorOrMemory(Value value, unsigned lane, const Ymm &spare);
    Xmm halfVector(Value narrow, unsigned lane, const Ymm &spare);
    Ymm broadcastOf(Value value, unsigned lane);
    // Sets the condition. It may change rsi.
    void spreadPredicate(Value predicate, unsigned lane, bool isWide);
    // Puts the value's row in memory: at its home, or in this row of the staging area.
    Xbyak::RegExp rowInMemory(Value value, std::size_t spareRow);
    Xbyak::RegExp stagingRow(std::size_t row) const { return at(m_program.staging) + row * bytesOf(RowKind::Wide); }

    Reg64 freshScalar();
    Reg64 scalarToChange(Value value, unsigned lane); // the one that holds it, or else a fresh one
    Ymm freshVector();
    void setScalar(Value value, unsigned lane, const Reg64 &fresh);
    void setVector(Value value, unsigned lane, const Ymm &fresh);
    void addInPlace(Value uniform,
                    std::int32_t term); // in the register that carries it, or at its home; sets the flags
    void unpin();
    void unpinVectors();

    void beginStep(const Step &step);
    // Frees the pieces before this lane of the rows that the step reads for the last time.
    void releaseSources(const Step &step, unsigned lane);
    void endStep(const Step &step);

    const Contents &contents() const { return m_contents; }
    void writeBack(const Contents &contents);
    void flush(); // writes back, and forgets all
    void flushBefore(const Segment &next); // but keeps what that reads
    void reload(const Contents &contents); // from the homes, without noting it

    // Loads as many of these values as leave room to compute, into an empty cache. They then count as changed.
    void carry(const Values &values);
    void arrange(const Contents &wanted); // writes the other pieces back

    // For a jump between scalar segments: the pieces that `next` has a use for, with one for each value.
    Contents contentsFor(const Segment &next) const;
    void takeOver(const Contents &contents, const Segment &segment); // at its start
    void restore(const Contents &contents) { m_contents = contents; }
    bool isInVector(Value value) { return find(vectorPieces(), value, 0) != nullptr; }

    const Program &m_program;
    unsigned m_lanes; // that are computed here

private:
    static Reg64 scalarRegister(std::size_t index);
    Ymm cacheVector(std::size_t index) const;
    std::span<Piece> vectorPieces() { return std::span(m_contents.vectors).first(isAvx512() ? 28 : 13); }
    Piece &pieceIn(const Ymm &reg);
    unsigned keyOf(Value value, unsigned lane) const;
    Xbyak::RegExp homeOf(Value value, unsigned key) const;
    static Piece *find(std::span<Piece> pieces, Value value, unsigned key);
    Piece *freePiece(std::span<Piece> pieces, Value forValue);
    std::size_t evictOne(std::span<Piece> pieces);
    void storeScalar(std::size_t index, const Piece &piece);
    void storeVector(std::size_t index, const Piece &piece);
    void loadScalar(const Reg64 &to, Value value, unsigned key);
    void loadVector(const Ymm &to, Value value, unsigned key);
    void forget(Value value, unsigned firstKey, unsigned endKey);

    Contents m_contents;
    std::vector<std::uint32_t> m_nextUses; // by value, after the current step
    std::optional<Address> m_memoryOperand;
    Ymm m_registerOperand;
};

} // namespace kernelpad::cpu::native
