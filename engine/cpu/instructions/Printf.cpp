#include "engine/cpu/instructions/Printf.h"

#include <algorithm>
#include <charconv>
#include <cstdio>

namespace kernelpad::cpu {
namespace {

constexpr std::size_t longestString = 64 * 1024;
constexpr int widestField = 4096;

class Printer {
public:
    Printer(std::string &output, const Warp &warp, unsigned lane, DeviceAddress arguments)
        : m_output(output)
        , m_warp(warp)
        , m_lane(lane)
        , m_nextArgument(arguments)
    {
    }

    int print(std::string_view format)
    {
        m_rest = format;
        while (!m_rest.empty() && m_output.size() <= maxOutputBytes) {
            m_output += takeText(m_rest.find('%'));
            if (m_rest.empty())
                break;
            const std::string_view start = m_rest;
            takeText(1);
            if (!convert())
                m_output += start.substr(0, start.size() - m_rest.size());
        }
        return m_argumentCount;
    }

private:
    std::string_view takeText(std::size_t length)
    {
        const std::string_view text = m_rest.substr(0, length);
        m_rest.remove_prefix(text.size());
        return text;
    }

    std::string_view takeAnyOf(std::string_view characters) { return takeText(m_rest.find_first_not_of(characters)); }

    // Zero where the call gave too few.
    template <class T>
    T takeArgument()
    {
        T value{};
        m_nextArgument = alignedUp(m_nextArgument, sizeof value);
        WarpView(m_warp).peek(m_lane, m_nextArgument, std::as_writable_bytes(std::span(&value, 1)));
        m_nextArgument += sizeof value;
        ++m_argumentCount;
        return value;
    }

    int takeNumber()
    {
        int number = 0;
        if (m_rest.starts_with('*')) {
            takeText(1);
            number = takeArgument<int>();
        } else {
            const std::string_view digits = takeAnyOf("0123456789");
            std::from_chars(digits.begin(), digits.end(), number);
        }
        return std::clamp(number, -widestField, widestField);
    }

    // The host's printf sees only a specification that was built here, from known letters and bounded numbers.
    bool convert()
    {
        std::string specification = "%" + std::string(takeAnyOf("-+ #0"));
        if (const int width = takeNumber(); width != 0)
            specification += std::to_string(width);
        if (m_rest.starts_with('.')) {
            takeText(1);
            if (const int precision = takeNumber(); precision >= 0)
                specification += "." + std::to_string(precision);
        }
        const std::string_view size = takeAnyOf("hlLzjt");
        const std::string_view letter = takeText(1);
        const auto isOneOf = [&](std::string_view letters) { return !letter.empty() && letters.contains(letter); };
        if (isOneOf("diouxX") && !size.empty() && size[0] != 'h')
            append(specification.append("ll").append(letter), takeArgument<long long>());
        else if (isOneOf("diouxX"))
            append(specification.append(size == "hh" ? size : size.substr(0, 1)).append(letter), takeArgument<int>());
        else if (isOneOf("fFeEgGaA"))
            append(specification.append(letter), takeArgument<double>());
        else if (isOneOf("c"))
            append(specification.append(letter), takeArgument<int>());
        else if (isOneOf("p"))
            append(specification.append(letter), takeArgument<void *>());
        else if (isOneOf("s"))
            append(specification.append(letter), readString(m_warp, m_lane, takeArgument<DeviceAddress>()).c_str());
        else if (isOneOf("%"))
            m_output += '%';
        else
            return false;
        return true;
    }

    template <class T>
    void append(const std::string &specification, T value)
    {
        const int length = std::snprintf(nullptr, 0, specification.c_str(), value);
        const std::size_t start = m_output.size();
        m_output.resize(start + std::max(length, 0));
        std::snprintf(m_output.data() + start, m_output.size() - start + 1, specification.c_str(), value);
    }

    std::string &m_output;
    const Warp &m_warp;
    unsigned m_lane;
    DeviceAddress m_nextArgument;
    int m_argumentCount = 0;
    std::string_view m_rest;
};

} // namespace

std::string readString(const Warp &warp, unsigned lane, DeviceAddress address)
{
    warp.reach(address, longestString, false);
    const Extent extent = warp.extentAt(address);
    const std::uint64_t offset = address - extent.start;
    if (offset >= extent.readable)
        return "(null)";
    const std::string_view text(reinterpret_cast<const char *>(extent.data + lane * extent.laneStride + offset),
                                std::min(extent.readable - offset, longestString));
    return std::string(text.substr(0, text.find('\0')));
}

int printTo(std::string &output, const Warp &warp, unsigned lane, DeviceAddress format, DeviceAddress arguments)
{
    return format == 0 ? -1 : Printer(output, warp, lane, arguments).print(readString(warp, lane, format));
}

} // namespace kernelpad::cpu
