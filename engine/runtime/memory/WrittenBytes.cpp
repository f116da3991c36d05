#include "engine/runtime/memory/WrittenBytes.h"

#include <algorithm>
#include <bit>

namespace kernelpad::runtime {
namespace {

constexpr std::uint64_t bytesPerWord = 64;
constexpr std::uint64_t wholeWord = ~std::uint64_t{0};

} // namespace

WrittenBytes WrittenBytes::none(std::uint64_t size)
{
    WrittenBytes written;
    written.assign(std::make_shared<const WrittenBits>(), size);
    return written;
}

std::uint64_t WrittenBytes::next(std::uint64_t offset, std::uint64_t end, bool isWritten) const
{
    if (!m_bits || m_bits->empty())
        return isComplete() == isWritten ? std::min(offset, end) : end;
    for (; offset < end; offset = (offset / bytesPerWord + 1) * bytesPerWord) {
        const std::uint64_t word = m_bits->word(offset / bytesPerWord);
        if (const std::uint64_t wanted = (isWritten ? word : ~word) >> offset % bytesPerWord)
            return std::min(offset + std::countr_zero(wanted), end);
    }
    return end;
}

void WrittenBytes::mark(std::uint64_t offset, std::uint64_t bytes)
{
    if (m_bits && bytes < m_size)
        change(offset, bytes, true);
    if (m_unwritten == 0 || bytes >= m_size)
        assign(nullptr, m_size);
}

void WrittenBytes::unmark(std::uint64_t offset, std::uint64_t bytes, std::uint64_t size)
{
    m_size = size;
    if (bytes == size)
        *this = none(size);
    else if (bytes > 0)
        change(offset, bytes, false);
}

void WrittenBytes::change(std::uint64_t offset, std::uint64_t bytes, bool isWritten)
{
    if (!m_own || m_bits.use_count() > 1) {
        auto own = std::make_shared<WrittenBits>(m_bits ? *m_bits : WrittenBits::all(m_size));
        m_own = own.get();
        m_bits = std::move(own);
    }
    for (const std::uint64_t end = offset + bytes; offset < end;) {
        const std::uint64_t count = std::min(end - offset, bytesPerWord - offset % bytesPerWord);
        const std::uint64_t mask = wholeWord >> (bytesPerWord - count) << offset % bytesPerWord;
        std::uint64_t &word = m_own->wordToChange(offset / bytesPerWord);
        m_unwritten += std::popcount(word);
        word = isWritten ? word | mask : word & ~mask;
        m_unwritten -= std::popcount(word);
        offset += count;
    }
}

void WrittenBytes::assign(std::shared_ptr<const WrittenBits> bits, std::uint64_t size)
{
    if (bits && bits == m_bits)
        return;
    m_bits = std::move(bits);
    m_own = nullptr;
    m_size = size;
    m_unwritten = m_bits ? size - m_bits->count(size) : 0;
    if (m_unwritten == 0)
        m_bits = nullptr;
}

} // namespace kernelpad::runtime
