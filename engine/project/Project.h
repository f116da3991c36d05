#pragma once

#include "engine/compiler/Compiler.h"
#include "engine/data/Comparison.h"
#include "engine/data/Value.h"
#include "engine/device/Device.h"

namespace kernelpad {

// A project as its author wrote it: nothing here is evaluated or known to be valid. docs/project-file.md gives
// each key's meaning. `unknown` keeps the keys of a table that this release does not know, for saving again.

using SizeText = std::string; // "256", "cdiv(N, 256)"

struct Constant {
    std::string name;
    std::variant<std::int64_t, double, std::string> value; // a string is a type's name

    bool operator==(const Constant &) const = default;
};

struct FieldSpec {
    std::string name;
    std::string type;
    std::optional<SizeText> count;
    std::uint64_t alignment = 0; // 0: the type's own
    Value::Table unknown;

    bool operator==(const FieldSpec &) const = default;
};

struct StructSpec {
    std::string name;
    std::vector<FieldSpec> fields;
    std::uint64_t alignment = 0;
    Value::Table unknown;

    bool operator==(const StructSpec &) const = default;
};

struct Uninitialised {
    bool operator==(const Uninitialised &) const = default;
};

struct Values {
    Value::List elements;
    bool operator==(const Values &) const = default;
};

// A buffer's `fill`, or a check's `formula`.
struct Formula {
    Value value;
    bool operator==(const Formula &) const = default;
};

struct RandomFill {
    Distribution distribution = Distribution::Uniform;
    SizeText seed = "0";
    // Uniform: (low, high], by default (0, 1]. Integer: [low, high], by default every value of the type.
    std::optional<double> low;
    std::optional<double> high;
    std::optional<double> mean;
    std::optional<double> deviation;
    Value::Table unknown;

    bool operator==(const RandomFill &) const = default;
};

struct DataFile {
    std::string path; // relative to the project's folder
    std::string key; // which array of an archive; when empty, the one of the buffer's name
    bool operator==(const DataFile &) const = default;
};

struct CopyOf {
    std::string buffer;
    bool operator==(const CopyOf &) const = default;
};

using Contents = std::variant<Uninitialised, Values, Formula, RandomFill, DataFile, CopyOf>;

struct BufferSpec {
    std::string name;
    std::string type; // empty, like the shape, when a file gives it
    std::vector<SizeText> shape;
    Contents contents;
    bool symbol = false;
    bool guessed = false; // proposed from the signature and not yet edited
    Value::Table unknown;

    bool operator==(const BufferSpec &) const = default;
};

struct LaunchSpec {
    std::string kernel;
    std::vector<SizeText> grid;
    std::vector<SizeText> block;
    SizeText sharedBytes = "0";
    Value::List arguments;
    SizeText repeat = "1";
    std::vector<std::string> swap; // pairs of buffer names
    // What one pass moves and computes, for GB/s and FLOP/s. When empty, they are counted.
    SizeText bytes;
    SizeText flops;
    std::vector<SizeText> cluster; // empty for none, or the kernel's own
    bool cooperative = false; // a kernel that synchronises the grid is launched so anyway
    // What was proposed and not yet edited: "kernel", "grid", "block", "shared_bytes", or a parameter's name.
    std::vector<std::string> guessed;
    Value::Table unknown;
    // The names that the arguments were written for, so that they can follow a changing signature. Not saved.
    std::vector<std::string> parameters;

    bool operator==(const LaunchSpec &) const = default;
};

// Consecutive launches that repeat as a group.
struct LoopSpec {
    std::uint32_t first = 0; // indices of launches, inclusive
    std::uint32_t last = 0;
    SizeText maxRounds = "1000";
    std::vector<std::string> reset; // buffers that get their initial contents back before each round
    std::string until; // after each round: "changed[0] == 0"; empty runs maxRounds times
    Value::Table unknown;

    bool operator==(const LoopSpec &) const = default;
};

struct CheckSpec {
    std::string buffer;
    std::variant<Values, Formula, DataFile> expected;
    Tolerance tolerance;
    Value::Table unknown;
    // When not empty, these expressions stand in for the numbers of `tolerance`: see toleranceOf().
    std::string relativeText;
    std::string absoluteText;

    bool operator==(const CheckSpec &) const = default;
};

// A named, shaped window on a flat or dynamic __shared__ array, for the pictures.
struct SharedViewSpec {
    std::string name;
    std::string array;
    SizeText offset = "0"; // bytes
    std::string type;
    std::vector<SizeText> shape;
    std::optional<SizeText> pitch; // elements from one row to the next
    Value::Table unknown;

    bool operator==(const SharedViewSpec &) const = default;
};

// How the source's main() is built and run. Only a project that has one runs host code.
struct ProgramSpec {
    std::vector<std::string> sources; // besides the project's own
    std::vector<std::string> arguments;
    std::string input;
    Value::Table unknown;
    // The rest is for one run, and is never read from a file or saved.
    std::int64_t startTime = 0; // what time() gives at its start; 0 for the real time
    bool unconfined = false; // the user agreed to run it where the kernel cannot confine it
    std::vector<std::string> readable; // files outside its folders that the user gave it
    std::string launchFile; // holds the launch to look at, which was captured on another machine

    bool operator==(const ProgramSpec &) const = default;
};

struct Project {
    std::string folder; // absolute; what the project's paths are relative to
    std::string title;
    std::string sourcePath; // as written; empty when the code is inside the project file
    std::string code; // the source's current contents, wherever it is stored
    std::map<std::string, std::string> openFiles; // unsaved text of headers, by absolute path
    std::vector<Constant> constants;
    CompileOptions compile; // with {NAME} not yet replaced, and include paths as written
    std::vector<StructSpec> structs;
    std::vector<BufferSpec> buffers;
    std::vector<LaunchSpec> launches;
    std::vector<LoopSpec> loops;
    std::vector<CheckSpec> checks;
    std::vector<SharedViewSpec> sharedViews;
    SizeText stackBytes; // both are empty for CUDA's default
    SizeText heapBytes;
    std::optional<ProgramSpec> program;
    Value::Table lesson; // as written; workflows/lesson reads it
    Value::Table unknown;
    Value::Table unknownCompile;

    bool operator==(const Project &) const = default;
};

} // namespace kernelpad
