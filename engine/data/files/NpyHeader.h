#pragma once

#include "engine/data/DataFile.h"
#include "engine/data/files/InputFile.h"

namespace kernelpad {

struct NpyHeader {
    ArrayDescription array;
    bool fortranOrder = false;
    std::vector<Leaf> bigEndian; // the numbers of an element whose bytes must be reversed
    std::uint64_t dataOffset = 0;
};

// Refuses a header that promises more than the file holds.
Result<NpyHeader> readNpyHeader(const InputFile &file);

// Everything before the data. The type has no bfloat16, fp8 or overlapping fields, which NumPy lacks.
std::string formatNpyHeader(const ArrayDescription &array);

} // namespace kernelpad
