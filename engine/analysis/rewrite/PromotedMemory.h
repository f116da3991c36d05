#pragma once

#include "engine/analysis/rewrite/Graph.h"

#include <boost/container/flat_map.hpp>
#include <memory>

namespace kernelpad::rewrite {

using ObjectId = std::uint32_t;

// 1, 2, 4 or 8 bytes of an object.
struct Place {
    ObjectId object = 0;
    std::uint32_t offset = 0;
    std::uint32_t bytes = 0;
};

// What a pointer must stay in. Both are undefined, and so 0, for none.
struct KeptRow {
    ValueId start = undefinedValue;
    ValueId bytes = undefinedValue;

    bool operator==(const KeptRow &) const = default;
};

// Local variables and the parameters of calls, where their bytes are values and take no memory. Copies are cheap.
class PromotedMemory {
public:
    ValueId read(Graph &graph, Place place) const;
    void write(const Graph &graph, Place place, ValueId value);
    void move(ObjectId from, ObjectId to);
    void forget(ObjectId object);

    // Each 8 bytes of an object have one. They lie in a second object, which moves and ends with the first.
    KeptRow rowAt(Graph &graph, ObjectId object, std::uint32_t slot) const;
    void setRow(Graph &graph, ObjectId object, std::uint32_t slot, KeptRow row);
    static ObjectId ownerOf(ObjectId object) { return object & ~rowsBit; }

    // Adds the places where the memories differ and that `places` does not yet cover. False if there are none.
    static bool addDifferences(std::span<const PromotedMemory *const> memories, std::vector<Place> &places);

private:
    static constexpr ObjectId rowsBit = 1U << 30;

    // One byte of a value.
    struct Byte {
        ValueId value = undefinedValue;
        std::uint32_t index = 0;

        bool operator==(const Byte &) const = default;
    };

    using Bytes = std::vector<Byte>;

    const Bytes &bytesOf(ObjectId object) const;
    static Byte byteAt(const Bytes &bytes, std::uint32_t offset)
    {
        return offset < bytes.size() ? bytes[offset] : Byte();
    }
    static bool isOneValue(const Bytes &bytes, Place place);

    boost::container::flat_map<ObjectId, std::shared_ptr<Bytes>> m_objects;
};

} // namespace kernelpad::rewrite
