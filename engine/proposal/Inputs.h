#pragma once

#include "engine/project/Plan.h"
#include "engine/proposal/HostProgram.h"

namespace kernelpad::proposal {

// A parameter, or a part of one.
struct Input {
    enum class Kind : std::uint8_t { Fixed, Integer, Pointer, Record };

    Kind kind = Kind::Fixed;
    std::string name;
    Value value; // Fixed: as it will be written; Integer: a constant's name, or the user's expression
    std::size_t buffer = 0; // Pointer
    std::vector<Input> members; // Record
};

// An integer parameter that gets a constant of its own.
struct SizeInput {
    std::string name;
    std::optional<double> value; // from the host code or the name
    bool isFromHost = false;
};

struct BufferInput {
    std::string name;
    Type element; // never an array
    std::vector<double> innerExtents; // of a pointer to arrays, or all those of a variable
    std::optional<Input> description; // of an element that holds pointers or is a variable's one integer
    std::optional<double> hostCount; // from cudaMalloc
    std::optional<double> fixedCount; // of a variable, or of a buffer that the user made
    bool isConst = false;
    bool isSymbol = false;
    bool isUsers = false;
};

// Everything that one launch of a kernel must be given.
struct Inputs {
    std::vector<Input> parameters;
    std::vector<Input> variables; // __device__ and __constant__
    std::vector<SizeInput> sizes;
    std::vector<BufferInput> buffers;
};

// Arguments that are not empty are the user's. `scope` has the constants and buffers that are not to change.
Inputs inputsOf(const KernelInfo &kernel, const Value::List &arguments, const Program &program, const Scope &scope,
                const HostProgram &host);

// `wanted`, or a name like it that is free for a constant or a buffer.
std::string freeName(std::string wanted, const std::function<bool(const std::string &)> &isTaken);

struct FillStyle {
    SizeText count; // of the buffer's elements
    SizeText indexLimit; // integers stay below it
    double indexLimitValue = 1;
    char firstLetter = 0; // of text
    bool wantsFractions = false; // between 0 and 1, for a kernel that takes exponentials or makes indices of them
    std::size_t ordinal = 0; // among the buffers that get values, so that no two are alike
};

// No fill for a write-only buffer, zeros for a sum, and otherwise distinct values that show where an element came from.
Contents contentsFor(const BufferInput &buffer, const Region &use, const Inputs &inputs, const FillStyle &style);

Value valueToWrite(const Input &input, const Inputs &inputs);

} // namespace kernelpad::proposal
