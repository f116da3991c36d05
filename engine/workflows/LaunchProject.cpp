#include "engine/workflows/LaunchProject.h"

#include "engine/base/Fail.h"
#include "engine/base/Files.h"
#include "engine/base/Text.h"
#include "engine/data/DataFile.h"
#include "engine/program/Names.h"
#include "engine/project/ObjectArguments.h"
#include "engine/project/Plan.h"
#include "engine/project/ProjectFile.h"
#include "engine/tasks/ProgramRun.h"
#include "engine/workflows/SpelledObject.h"

#include <algorithm>
#include <cstring>

namespace kernelpad {
namespace {

bool holdsPointers(const Type &type)
{
    return std::ranges::any_of(leavesOf(type), &Leaf::isPointer);
}

bool holdsObjects(const Type &type)
{
    return objectKindOf(type) || (type.kind == TypeKind::Array && holdsObjects(type.inner[0]))
        || std::ranges::any_of(type.fields, holdsObjects, &Field::type);
}

// The tables of one launch: its arguments, and every array that they lead to.
class LaunchTables {
public:
    LaunchTables(const program::LaunchCaptured &captured, Project &project, std::string dataFolder)
        : m_captured(captured)
        , m_project(project)
        , m_dataFolder(std::move(dataFolder))
    {
    }

    Result<> fill()
    {
        const LaunchCapture &capture = m_captured.capture;
        const KernelInfo &kernel = *KP_TRY(capture.program->findKernel(capture.launch.symbol));
        if (!std::ranges::contains(capture.program->optimised.userFiles, kernel.location.file))
            return fail("Choose a launch of one of your own kernels: a project cannot name a library's, such as {}.",
                        program::shortKernelName(kernel.name, 40));
        const Dim3 grid = capture.launch.shape.grid;
        const Dim3 block = capture.launch.shape.block;
        LaunchSpec launch{kernel.name, sizesOf({grid.x, grid.y, grid.z}, 1), sizesOf({block.x, block.y, block.z}, 1),
                          std::to_string(capture.launch.shape.sharedBytes)};
        if (const Dim3 cluster = capture.launch.shape.cluster; cluster.volume() > 1)
            launch.cluster = sizesOf({cluster.x, cluster.y, cluster.z}, 1);
        launch.cooperative = capture.launch.cooperative;
        for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
            const Parameter &parameter = kernel.parameters[index];
            if (index >= capture.launch.arguments.size()
                || capture.launch.arguments[index].size() != parameter.type.size
                || parameter.type.kind == TypeKind::Opaque)
                return fail("A project cannot spell the parameter {} of {}.", index + 1, kernel.name);
            const HostArray one{parameter.type, {1}, SharedBytes::from(capture.launch.arguments[index])};
            launch.arguments.push_back(KP_TRY(valuesOf(one)).elements[0]);
        }
        m_project.launches = {std::move(launch)};
        for (const CapturedArray &array : capture.memory)
            if (!array.symbol.empty() && !array.symbol.starts_with("_ZZ") && program::isUsersArray(array, capture))
                reach(array, array.label.element);
        // The list grows as pointers inside arrays are followed.
        for (std::size_t index = 0; index < m_arrays.size(); ++index)
            KP_TRY(addBuffer(*m_arrays[index].first, Type(m_arrays[index].second)));
        return {};
    }

    const std::map<std::string, HostArray> &files() const { return m_files; }

private:
    static std::vector<SizeText> sizesOf(Shape shape, std::uint64_t dropped = 0)
    {
        while (shape.size() > 1 && shape.back() == dropped)
            shape.pop_back();
        std::vector<SizeText> sizes;
        for (const std::uint64_t size : shape)
            sizes.push_back(std::to_string(size));
        return sizes;
    }

    // The type of the array's buffer.
    const Type &reach(const CapturedArray &array, const Type &pointee)
    {
        const auto known = std::ranges::find(m_arrays, &array, &Reached::first);
        if (known != m_arrays.end())
            return known->second;
        const Type &named = array.label.element.size > 0 ? array.label.element : pointee;
        const bool isUsable =
            named.size > 0 && named.kind != TypeKind::Opaque && named.size <= array.contents.bytes.size();
        return m_arrays.emplace_back(&array, isUsable ? named : scalarType(Scalar::U8)).second;
    }

    Result<Value> pointerValue(DeviceAddress address, const Type &pointer)
    {
        if (address == 0)
            return Value{std::string("nullptr")};
        const std::vector<CapturedArray> &memory = m_captured.capture.memory;
        const auto array = std::ranges::find_if(
            memory, [&](const CapturedArray &each) { return address - each.address < each.contents.bytes.size(); });
        if (array == memory.end())
            return fail("The launch is given a pointer that is not to device memory, which a project cannot hold.");
        const Type &element = reach(*array, pointer.inner[0]);
        const std::uint64_t offset = address - array->address;
        const bool fits = element.name == pointer.inner[0].name || pointer.inner[0].kind == TypeKind::Void;
        std::string text = array->label.name;
        if (offset % element.size != 0)
            text = fmt::format("(char *){} + {}", text, offset);
        else if (offset != 0)
            text = fmt::format("{} + {}", text, offset / element.size);
        return Value{fits && offset % element.size == 0 ? text : fmt::format("({})({})", pointer.name, text)};
    }

    Result<SpelledObject> objectAt(const std::byte *bytes, const Type &type) const
    {
        const auto &objects = m_captured.capture.launch.objects;
        if (std::uint64_t handle = 0; type.size == sizeof handle) {
            std::memcpy(&handle, bytes, sizeof handle);
            if (objects && objects->textures.contains(handle))
                return spellObject(objects->textures.at(handle));
        } else if (constexpr std::size_t size = sizeof(TensorMapBytes); type.size == size) {
            if (const auto map = decodeTensorMap(std::span<const std::byte, size>(bytes, size)))
                return spellObject(*map);
        }
        return fail("a {} that was never created", type.name);
    }

    Result<Value> objectValue(const std::byte *bytes, const Type &type)
    {
        Result<SpelledObject> object = objectAt(bytes, type);
        if (!object)
            return fail("The launch is given {}, which a project cannot hold.", object.error().message);
        const std::vector<CapturedArray> &memory = m_captured.capture.memory;
        const auto array = std::ranges::find(memory, object->address, &CapturedArray::address);
        if (array == memory.end() || array->contents.bytes.size() != elementCount(object->shape) * object->element.size
            || reach(*array, object->element).size != object->element.size
            || m_shapes.try_emplace(array->address, object->shape).first->second != object->shape)
            return fail("The launch is given a {} that does not match one whole array, which a project cannot hold.",
                        type.name);
        object->otherKeys.insert(object->otherKeys.begin(), {object->key, {array->label.name}});
        return Value{std::move(object->otherKeys)};
    }

    Result<> setPointers(Value &value, const Type &type, const std::byte *bytes)
    {
        if (objectKindOf(type)) {
            if (std::ranges::any_of(std::span(bytes, type.size), [](std::byte byte) { return byte != std::byte{}; }))
                value = KP_TRY(objectValue(bytes, type));
        } else if (type.kind == TypeKind::Pointer) {
            DeviceAddress address = 0;
            std::memcpy(&address, bytes, sizeof address);
            value = KP_TRY(pointerValue(address, type));
        } else if (auto *items = std::get_if<Value::List>(&value.held); items && type.kind == TypeKind::Array) {
            for (std::size_t index = 0; index < items->size(); ++index)
                KP_TRY(setPointers((*items)[index], type.inner[0], bytes + index * type.inner[0].size));
        } else if (auto *members = std::get_if<Value::Table>(&value.held)) {
            for (Member &member : *members)
                if (const auto field = std::ranges::find(type.fields, member.name, &Field::name);
                    field != type.fields.end())
                    KP_TRY(setPointers(member.value, field->type, bytes + field->offset));
        }
        return {};
    }

    Result<Values> valuesOf(const HostArray &array)
    {
        constexpr std::uint64_t maxElements = 100'000;
        if (array.count() > maxElements)
            return fail("An array of more than {} elements holds pointers, which is too many for a project file.",
                        grouped(maxElements));
        Values values = valuesFrom(array);
        for (std::uint64_t index = 0; index < array.count(); ++index)
            KP_TRY(setPointers(values.elements[index], array.type, array.element(index)));
        return values;
    }

    DataFile addFile(const std::string &name, HostArray array)
    {
        const std::string path = fmt::format("{}/{}.npy", m_dataFolder, replaced(name, "::", "_"));
        m_files[path] = std::move(array);
        return {path};
    }

    Result<> addBuffer(const CapturedArray &array, const Type &type)
    {
        const std::uint64_t count = array.contents.bytes.size() / type.size;
        if (holdsObjects(type))
            return fail("{} holds textures, surfaces or tensor maps, which a project has only as arguments.",
                        array.label.name);
        const Shape &given = m_shapes.contains(array.address) ? m_shapes.at(array.address) : array.label.shape;
        const Shape shape = !given.empty() && elementCount(given) == count ? given : Shape{count};
        const auto typed = [&](SharedBytes data) {
            data.bytes = data.bytes.first(count * type.size);
            return HostArray{type, shape, std::move(data)};
        };
        BufferSpec buffer{array.label.name, type.name, sizesOf(shape)};
        buffer.symbol = !array.symbol.empty();
        // Also of an array that nothing had written, since the launch may leave a part of it as it was.
        buffer.contents = holdsPointers(type) ? Contents(KP_TRY(valuesOf(typed(array.contents))))
                                              : addFile(buffer.name, typed(array.contents));

        // What the program got is the check, so that tuning cannot change the result unseen.
        const auto after = std::ranges::find(m_captured.after, array.address, &CapturedArray::address);
        if (after != m_captured.after.end() && after->contents.bytes.size() == array.contents.bytes.size()
            && !std::ranges::equal(after->contents.bytes, array.contents.bytes) && !holdsPointers(type)) {
            const bool rounds = std::ranges::any_of(leavesOf(type), isFloating, &Leaf::scalar);
            m_project.checks.push_back({buffer.name, addFile(buffer.name + ".expected", typed(after->contents)),
                                        rounds ? Tolerance{.relative = 1e-4, .absolute = 1e-6} : Tolerance{}});
        }
        m_project.buffers.push_back(std::move(buffer));
        return {};
    }

    using Reached = std::pair<const CapturedArray *, Type>;

    const program::LaunchCaptured &m_captured;
    Project &m_project;
    std::string m_dataFolder;
    std::vector<Reached> m_arrays;
    std::map<DeviceAddress, Shape> m_shapes; // of the arrays that have an object over them
    std::map<std::string, HostArray> m_files; // by their paths in the project
};

} // namespace

Result<program::LaunchCaptured> fetchLaunch(Worker &worker, const Project &project, std::uint32_t launch,
                                            const DeviceChoice &device, const Job &job)
{
    program::LaunchCaptured captured = KP_TRY(worker.call(ProgramLaunchRequest{project, launch, device}, job));
    for (const std::vector<CapturedArray> *arrays : {&captured.capture.memory, &captured.after})
        for (const CapturedArray &array : *arrays)
            KP_TRY(array.contents.fetchAll(job));
    return captured;
}

Result<> saveLaunchAsProject(Worker &worker, const Project &project, std::uint32_t launch, const DeviceChoice &device,
                             const std::filesystem::path &file, const Job &job)
{
    namespace fs = std::filesystem;
    std::error_code error;
    if (fs::exists(fs::symlink_status(file, error)))
        return fail("{} exists already. Choose another name.", file.string());
    const program::LaunchCaptured captured = KP_TRY(fetchLaunch(worker, project, launch, device, job));

    const fs::path folder = fs::absolute(file, error).lexically_normal().parent_path();
    std::string ownFolder = file.stem().string() + "-files";
    for (int attempt = 2; fs::exists(fs::symlink_status(folder / ownFolder, error)); ++attempt)
        ownFolder = fmt::format("{}-files-{}", file.stem().string(), attempt);

    const CompileRequest &source = *captured.capture.source;
    Project saved{.folder = folder,
                  .title = fmt::format("Launch {} of {}", launch, fs::path(sourceOf(project).path).filename().string()),
                  .sourcePath = (ownFolder / fs::path(source.source.path).filename()).replace_extension(".cu"),
                  .code = source.source.text,
                  .constants = project.constants,
                  .compile = project.compile};
    saved.compile.includePaths.clear();
    if (!source.source.openFiles.empty()) {
        saved.compile.includePaths.push_back(pathFrom(folder, fs::path(source.source.path).parent_path()));
        for (const std::string &path : source.options.includePaths)
            saved.compile.includePaths.push_back(pathFrom(folder, path));
    }
    if (captured.capture.program->architecture.ends_with('a'))
        saved.compile.architecture = captured.capture.program->architecture;
    const LaunchLimits &limits = captured.capture.launch.limits;
    if (limits.stackBytes != LaunchLimits().stackBytes)
        saved.stackBytes = std::to_string(limits.stackBytes);
    if (limits.heapBytes != LaunchLimits().heapBytes)
        saved.heapBytes = std::to_string(limits.heapBytes);
    LaunchTables tables(captured, saved, ownFolder);
    KP_TRY(tables.fill());

    if (!fs::create_directory(folder / ownFolder, error))
        return fail(ErrorKind::Io, "Cannot create {}: {}.", (folder / ownFolder).string(), error.message());
    const Result<> written = [&]() -> Result<> {
        for (const auto &[path, array] : tables.files())
            KP_TRY(writeDataFile(folder / path, array, job));
        KP_TRY(saveProject(saved, file));
        return {};
    }();
    if (!written)
        fs::remove_all(folder / ownFolder, error);
    KP_TRY(written);
    // NVRTC lacks some of what nvcc has, such as child launches.
    const auto compiled = KP_TRY(worker.compile(saved, captured.capture.program->architecture, job));
    const auto problem = std::ranges::find(compiled->diagnostics, Severity::Error, &Diagnostic::severity);
    if (problem != compiled->diagnostics.end())
        return fail("{} is saved, but does not compile apart from its program. Line {}: {}", file.filename().string(),
                    problem->location.line, problem->message);
    return {};
}

} // namespace kernelpad
