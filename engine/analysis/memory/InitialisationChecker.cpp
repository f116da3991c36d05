#include "engine/analysis/memory/InitialisationChecker.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace kernelpad::analysis {
namespace {

constexpr unsigned bitsPerWord = 64;

// An access is aligned to its width, so its bits lie in one word.
std::uint64_t bitsOfWidth(unsigned width)
{
    return (std::uint64_t{1} << width) - 1;
}

// Calls visit(word, bits) for the bits of a span's bytes.
template <class Visit>
[[gnu::always_inline]] inline void forEachWord(ByteSpan span, Visit visit)
{
    const std::uint64_t last = (span.end - 1) / bitsPerWord;
    std::uint64_t bits = ~std::uint64_t{0} << span.begin % bitsPerWord;
    for (std::uint64_t word = span.begin / bitsPerWord; word < last; ++word)
        visit(word, std::exchange(bits, ~std::uint64_t{0}));
    visit(last, bits & ~std::uint64_t{0} >> -span.end % bitsPerWord);
}

// Returns how many bytes had not been written before.
std::uint64_t markWritten(const RegionAccess &request, auto &words)
{
    std::uint64_t newBytes = 0;
    forEachRun(request.lanes, request.event.targets.adjoining(), [&](unsigned first, unsigned last) {
        forEachWord(spanOf(request.event, first, last), [&](std::uint64_t word, std::uint64_t bits) {
            std::uint64_t &written = words[word];
            newBytes += std::popcount(bits & ~written);
            written |= bits;
        });
    });
    return newBytes;
}

bool isAllWritten(const RegionAccess &request, auto &words)
{
    std::uint64_t unwritten = 0;
    forEachRun(request.lanes, request.event.targets.adjoining(), [&](unsigned first, unsigned last) {
        forEachWord(spanOf(request.event, first, last),
                    [&](std::uint64_t word, std::uint64_t bits) { unwritten |= bits & ~words[word]; });
    });
    return unwritten == 0;
}

// Of the bytes from `offset` on, in the word that has their bits.
std::uint32_t unwrittenIn(std::uint64_t word, std::uint64_t offset, unsigned width)
{
    return static_cast<std::uint32_t>(~word >> offset % bitsPerWord & bitsOfWidth(width));
}

} // namespace

void InitialisationChecker::WrittenBytes::reset(std::uint64_t bytes, std::shared_ptr<const WrittenBits> before)
{
    unwritten = m_bytes = bytes;
    m_before = std::move(before);
    m_parts.resize(bytes / bitsPerWord / partWords + 1);
    for (std::vector<std::uint64_t> &part : m_parts)
        part.clear();
}

std::uint64_t &InitialisationChecker::WrittenBytes::operator[](std::uint64_t word)
{
    std::vector<std::uint64_t> &part = m_parts[word / partWords];
    if (part.empty()) [[unlikely]] {
        const std::uint64_t first = word - word % partWords;
        part.resize(std::min(partWords, m_bytes / bitsPerWord + 1 - first));
        for (std::size_t index = 0; m_before && index < part.size(); ++index) {
            const std::uint64_t bytesLeft = m_bytes - (first + index) * bitsPerWord;
            part[index] = m_before->word(first + index);
            part[index] &= bytesLeft < bitsPerWord ? bitsOfWidth(static_cast<unsigned>(bytesLeft)) : ~std::uint64_t{0};
            unwritten -= std::popcount(part[index]);
        }
    }
    return part[word % partWords];
}

std::shared_ptr<const WrittenBits> InitialisationChecker::WrittenBytes::whole() const
{
    if (unwritten == 0)
        return nullptr;
    WrittenBits bits = m_before ? *m_before : WrittenBits();
    for (std::size_t part = 0; part < m_parts.size(); ++part)
        if (!m_parts[part].empty())
            bits.addToPart(part, m_parts[part]);
    return bits.count(m_bytes) == m_bytes ? nullptr : std::make_shared<const WrittenBits>(std::move(bits));
}

InitialisationChecker::InitialisationChecker(const ArrayNames &names, std::span<const CapturedArray> memory)
    : m_names(names)
{
    for (const CapturedArray &array : memory)
        m_before[array.address] = array.written;
}

std::map<DeviceAddress, std::shared_ptr<const WrittenBits>> InitialisationChecker::takeWritten()
{
    for (const auto &[address, written] : m_globals)
        m_before[address] = written.whole();
    return std::move(m_before);
}

void InitialisationChecker::beginBlock(cpu::LaunchView launch, std::uint64_t block)
{
    std::vector<WrittenBytes> &variables = m_shared.begin(block);
    variables.resize(launch.sharedVariables().size());
    // What the driver reserves for cooperative groups starts out as zeros.
    for (const cpu::Region &variable : launch.sharedVariables())
        variables[variable.id].reset(variable.symbol == cpu::reservedSharedSymbol ? 0 : variable.size);
}

InitialisationChecker::WrittenBytes &InitialisationChecker::writtenOf(const RegionAccess &request)
{
    const cpu::Region &region = request.region;
    if (request.isShared())
        return m_shared[request.owner()][region.id];
    const auto [entry, isNew] = m_globals.try_emplace(region.address);
    WrittenBytes &written = entry->second;
    if (!isNew)
        return written;
    const auto before = m_before.extract(region.address);
    if (before ? before.mapped() != nullptr : region.isDynamic)
        written.reset(region.size, before ? before.mapped() : nullptr);
    return written;
}

const UnwrittenRead *InitialisationChecker::access(const RegionAccess &request)
{
    WrittenBytes &written = writtenOf(request);
    if (written.unwritten == 0)
        return nullptr;
    const bool isBad = request.event.kind != cpu::AccessKind::Store && !isAllWritten(request, written);
    const UnwrittenRead *read = isBad ? checkRead(request, written) : nullptr;
    const std::uint64_t newBytes = request.event.kind == cpu::AccessKind::Load ? 0 : markWritten(request, written);
    written.unwritten -= newBytes;
    return read;
}

const UnwrittenRead *InitialisationChecker::checkRead(const RegionAccess &request, WrittenBytes &written)
{
    m_latestRead = {};
    for (const unsigned lane : eachLane(request.lanes)) {
        m_latestRead.bytes[lane] = dataBytes(request, lane, written[request.offset(lane) / bitsPerWord]);
        if (m_latestRead.bytes[lane] != 0)
            report(request, lane, firstLane(m_latestRead.bytes[lane]));
    }
    return m_latestRead.isUsed ? &m_latestRead : nullptr;
}

// Those of an access's unwritten bytes that are not padding.
std::uint32_t InitialisationChecker::dataBytes(const RegionAccess &request, unsigned lane, std::uint64_t word)
{
    constexpr unsigned mostAlignment = 16;
    const std::uint64_t offset = request.offset(lane);
    std::uint32_t bytes = unwrittenIn(word, offset, request.event.width);
    if (bytes == 0)
        return 0;
    const Type &element = m_names.elementTypeOf(request.region);
    const bool hasType = element.size > 1 && !request.region.isDynamic;
    // Where the type is unknown or only bytes, the rest of a partly written access may well be a struct's padding.
    // That of a load is followed, since the use tells.
    if (!hasType && bytes != bitsOfWidth(request.event.width)) {
        const bool isKept = request.event.site.statement->opcode == "ld";
        m_latestRead.mayBePadding |= isKept;
        return isKept ? bytes : 0;
    }
    unsigned gap = mostAlignment;
    while (!hasType && gap > 1 && unwrittenIn(word, offset - offset % gap, gap) != bitsOfWidth(gap))
        gap /= 2;
    m_latestRead.longestGap = std::max(m_latestRead.longestGap, gap);
    if (!hasType)
        return bytes;
    for (const unsigned byte : eachLane(bytes))
        if (isPadding(element, (request.offset(lane) + byte) % element.size))
            bytes &= ~(1U << byte);
    return bytes;
}

void InitialisationChecker::report(const RegionAccess &request, unsigned lane, unsigned byte)
{
    const auto [entry, isNew] =
        m_badReads.try_emplace({request.site.file, request.site.line, request.region.label.name});
    BadRead &read = entry->second;
    m_latestRead.isUsed = &read.isUsed;
    if (isNew) {
        const NamedElement element =
            m_names.elementAt(request.region, request.offset(lane) + byte, byte == 0 ? request.event.width : 1);
        read.first = request.view.findingAt(
            request.event.site, lane,
            cause::UninitializedRead{request.event.kind, cpu::memoryOf(request.region), element.text});
        read.first.element = element.id;
    }
    read.threads.add(request.block, request.warp, laneBit(lane));
}

std::vector<Finding> InitialisationChecker::takeFindings()
{
    std::vector<Finding> findings;
    for (const auto &[key, read] : std::exchange(m_badReads, {}))
        if (read.isUsed)
            findings.push_back(read.result());
    return findings;
}

} // namespace kernelpad::analysis
