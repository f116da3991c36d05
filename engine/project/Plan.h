#pragma once

#include "engine/project/Project.h"

namespace kernelpad {

// A Project with its names and sizes worked out. Nothing here touches a device, so the window can check as
// people type.

struct PlannedBuffer {
    std::string name;
    Type type;
    Shape shape;

    std::uint64_t count() const;
    std::uint64_t bytes() const { return count() * type.size; }
};

// What a size or an argument may name.
struct Scope {
    std::vector<Constant> constants; // `pass` is one of them inside a launch
    std::map<std::string, Type> types; // from the table and the source
    std::vector<PlannedBuffer> buffers; // in the project's order

    Result<Type> findType(std::string_view spelling) const; // also built-in types and pointers
    Result<std::size_t> findBuffer(std::string_view name) const;
};

// The source, the options with {NAME} replaced and paths made absolute, and the kernels, types and table structs
// that the project names. `architecture` is the device's, for a project that names none.
Result<CompileRequest> compileRequestFor(const Project &project, const std::string &architecture);

// Works out types and shapes, reading the headers of data files. Refuses clashing names, a table struct that
// disagrees with the source's, and checks, copies, swaps and loops that name what is not there.
Result<Scope> scopeOf(const Project &project, const Program &program);

Result<std::int64_t> evaluateSize(std::string_view text, const Scope &scope);
// Replaces {NAME} by the constant.
Result<std::string> substitute(std::string_view text, const std::vector<Constant> &constants);

// Where each buffer lies, in the order of Scope::buffers. Before allocating, all zeros will do.
using BufferAddresses = std::span<const DeviceAddress>;

struct PlannedLaunch {
    const KernelInfo *kernel = nullptr;
    Launch launch;
};

// One pass of one launch, with its arguments checked against the signature and converted. Errors name the launch.
Result<PlannedLaunch> planLaunch(const LaunchSpec &spec, const Scope &scope, const Program &program,
                                 BufferAddresses addresses, std::int64_t pass);

// One argument or element as the bytes of `type`. Fields that a table leaves out are zero.
Result<ArgumentBytes> encodeValue(const Value &value, const Type &type, const Scope &scope, BufferAddresses addresses);

// A buffer's or a check's `values` or `file`, in the buffer's type and shape.
Result<HostArray> arrayFrom(const Values &values, const PlannedBuffer &buffer, const Scope &scope,
                            BufferAddresses addresses);
Result<HostArray> arrayFrom(const DataFile &file, const PlannedBuffer &buffer, const Project &project,
                            std::vector<Diagnostic> &warnings);

} // namespace kernelpad
