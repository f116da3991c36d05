#include "engine/proposal/KernelModel.h"

#include "engine/compiler/Names.h"
#include "engine/proposal/Naming.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace kernelpad::proposal {
namespace {

// So large that only the kernel's own guards limit it.
constexpr Dimensions endlessGrid{1 << 30, 1 << 30, 1 << 30};

constexpr double sharedBytesOnEveryGpu = 48 << 10;

bool holdsIntegers(const Type &element)
{
    return element.kind != TypeKind::Pointer
        && std::ranges::any_of(leavesOf(element), [](const Leaf &leaf) { return !isFloating(leaf.scalar); });
}

} // namespace

KernelModel::KernelModel(const SourceIndex &index, const KernelInfo &kernel, const Inputs &inputs, Scope scope)
    : m_index(index)
    , m_kernel(kernel)
    , m_inputs(inputs)
    , m_scope(std::move(scope))
    , m_declaration(index.findKernel(baseName(kernel.name), kernel.parameters.size()))
{
    const std::vector<Token> name = source::tokenize(kernel.name);
    const std::size_t open = std::ranges::find(name, "<", &Token::text) - name.begin();
    const Tokens arguments = source::between(name, open, source::closingAngle(name, open));
    m_templateArguments.assign(arguments.begin(), arguments.end());
}

std::optional<double> KernelModel::evaluate(std::string_view text, const Sizes &sizes) const
{
    if (const auto size = sizes.find(std::string(text)); size != sizes.end())
        return size->second;
    Scope scope = m_scope;
    std::erase_if(scope.constants, [&](const Constant &constant) { return sizes.contains(constant.name); });
    for (const auto &[name, value] : sizes)
        scope.constants.push_back({name, static_cast<std::int64_t>(value)});
    scope.constants.push_back({"pass", std::int64_t{0}});
    const auto value = evaluateSize(text, scope);
    return value ? std::optional<double>(*value) : std::nullopt;
}

char KernelModel::firstLetterFor(const Type &element) const
{
    if (element.size == 1 && m_declaration)
        for (const std::string_view letter : {"'a'", "'A'"})
            if (source::containsToken(m_declaration->body, {letter}))
                return letter[1];
    return 0;
}

double KernelModel::indexLimitFor(const Type &element, const Sizes &sizes) const
{
    if (firstLetterFor(element))
        return std::min(indexLimit.value_or(26), 26.0);
    double limit = indexLimit.value_or(sizes.at(mainSize));
    for (const Leaf &leaf : leavesOf(element))
        if (sizeOf(leaf.scalar) == 1)
            limit = std::min(indexLimit.value_or(256), isSigned(leaf.scalar) ? 128.0 : 256.0);
        else if (sizeOf(leaf.scalar) == 2 && !isFloating(leaf.scalar))
            limit = std::min(limit, 32768.0);
    return std::max(limit, 1.0);
}

Symbolic KernelModel::valueOf(const Input &input, const Sizes &sizes, const std::vector<Symbolic> &pointers) const
{
    Symbolic value;
    if (input.kind == Input::Kind::Pointer) {
        value = pointers[input.buffer];
    } else if (input.kind == Input::Kind::Integer) {
        if (const auto number = evaluate(*input.value.as<std::string>(), sizes))
            value = {Symbolic::Kind::Number, {*number}, false, std::max(*number, 1.0)};
    } else if (const auto *whole = input.value.as<std::int64_t>()) {
        value = {Symbolic::Kind::Number, {double(*whole)}, false, std::max(double(*whole), 1.0)};
    } else if (const auto *flag = input.value.as<bool>()) {
        value = Symbolic::number({double(*flag)});
    } else if (const auto *real = input.value.as<double>()) {
        value = {Symbolic::Kind::Number, {*real}, true};
    }
    for (const Input &member : input.members)
        value.memberToSet(member.name) = valueOf(member, sizes, pointers);
    return value;
}

Footprint KernelModel::walk(const Sizes &sizes, const Dimensions &grid, const Dimensions &block) const
{
    std::vector<Symbolic> pointers;
    for (const BufferInput &buffer : m_inputs.buffers) {
        Symbolic &pointer = pointers.emplace_back(Symbolic::Kind::Pointer);
        pointer.region = pointers.size() - 1;
        pointer.elementBytes = buffer.element.size;
        pointer.extents = buffer.innerExtents;
        if (!buffer.isSymbol && !pointer.extents.empty())
            pointer.extents.insert(pointer.extents.begin(), 0);
    }
    Walker walker(m_index, Walker::Side::Device);
    for (const BufferInput &buffer : m_inputs.buffers) {
        const std::optional<double> count = buffer.fixedCount ? buffer.fixedCount
            : trustsHostCounts                                ? buffer.hostCount
                                                              : std::nullopt;
        Region region{.capacity = count.value_or(unbounded) * buffer.element.size,
                      .elementBytes = double(buffer.element.size)};
        if (buffer.description)
            region.element = valueOf(*buffer.description, sizes, pointers);
        else if (holdsIntegers(buffer.element))
            region.indexLimit = indexLimitFor(buffer.element, sizes);
        region.firstIndex = firstLetterFor(buffer.element);
        walker.addRegion(std::move(region));
    }
    walker.setLaunch(grid, block);
    bindMacroConstants(walker, m_index, sizes);
    for (const Input &variable : m_inputs.variables) {
        const BufferInput &buffer = m_inputs.buffers[variable.buffer];
        if (!buffer.innerExtents.empty())
            walker.setGlobal(variable.name, pointers[variable.buffer]);
        else if (buffer.description)
            walker.setGlobal(variable.name, valueOf(*buffer.description, sizes, pointers));
    }
    std::vector<Symbolic> arguments;
    for (const Input &parameter : m_inputs.parameters)
        arguments.push_back(valueOf(parameter, sizes, pointers));
    if (m_declaration)
        walker.call(*m_declaration, arguments, m_templateArguments);

    Footprint footprint = std::move(walker).finish();
    if (!m_declaration) {
        footprint.usesSymbol[threadSymbol(0)] = footprint.usesSymbol[blockSymbol(0)] = true;
        for (Region &region : footprint.regions)
            region.hasUnknownAccesses = true;
    }
    return footprint;
}

// By __launch_bounds__, by a template argument, or in CUB's BlockReduce<float, 128>.
std::vector<double> KernelModel::blockSizesNamedByKernel() const
{
    std::vector<double> named;
    const auto add = [&](Tokens tokens) {
        if (const auto value = tokens.size() == 1 ? source::integerLiteral(tokens[0].text) : std::nullopt)
            named.push_back(*value);
    };
    const Tokens body = m_declaration ? m_declaration->body : Tokens();
    for (std::size_t index = 1; index < body.size(); ++index)
        if (body[index] == "<" && body[index - 1].text.starts_with("Block"))
            if (const auto arguments =
                    source::splitTemplateList(source::between(body, index, source::closingAngle(body, index)));
                arguments.size() > 1)
                add(arguments[1]);
    if (m_declaration)
        for (const auto &[parameter, argument] :
             std::views::zip(m_declaration->templateParameters, source::splitTemplateList(m_templateArguments)))
            if (isThreadCountName(parameter.name))
                add(argument);
    if (m_kernel.maxThreads)
        named.push_back(m_kernel.maxThreads);
    return named;
}

Dimensions KernelModel::bestBlock(const Sizes &sizes) const
{
    constexpr std::uint32_t registersPerBlock = 65536;
    const std::uint32_t registersPerWarp = (std::max(m_kernel.resources.registers, 1u) + 7) / 8 * 8 * 32;
    const double maxThreads = std::min(
        {1024u, m_kernel.maxThreads ? m_kernel.maxThreads : 1024u, registersPerBlock / registersPerWarp / 4 * 4 * 32});
    Dimensions best{1, 1, 1};
    std::optional<int> bestFit;
    const std::vector<double> named = blockSizesNamedByKernel();
    for (const Dimensions &block : plausibleBlocks(walk(sizes, endlessGrid, {16, 16, 4}), named)) {
        if (block[0] * block[1] * block[2] > maxThreads)
            continue;
        // A row that is shorter than the block only looks like an overlap.
        const bool isNamed = std::ranges::contains(named, block[0]);
        if (const int fit = fitOfBlock(walk(sizes, endlessGrid, block), block) + isNamed; fit > bestFit) {
            bestFit = fit;
            best = block;
        }
    }
    return best;
}

Dimensions KernelModel::coveringGrid(const Sizes &sizes, const Dimensions &block) const
{
    const Footprint footprint = walk(sizes, endlessGrid, block);
    // A size that the kernel never reads can only be there to say how many rows the launch should cover.
    const auto isUnread = [&](const SizeInput &size) {
        return !footprint.namesUsed.contains(size.name) && !usualInteger(size.name)
            && std::ranges::contains(m_inputs.parameters, size.name, &Input::name);
    };
    const auto unread = std::ranges::find_if(m_inputs.sizes, isUnread);
    const double extent = sizes.at(unread == m_inputs.sizes.end() ? mainSize : unread->name);
    Dimensions grid{1, 1, 1};
    for (int axis = 0; axis < 3; ++axis)
        if (footprint.usesSymbol[blockSymbol(axis)])
            grid[axis] = blocksAlong(axis, footprint, block, extent);
    return grid;
}

Dimensions KernelModel::blockFor(const Sizes &sizes)
{
    if (const auto given = blockRule ? blockRule(sizes) : std::nullopt)
        return *given;
    Sizes macros;
    for (const auto &[macro, constant] : m_index.macroConstants())
        macros[constant] = sizes.at(constant);
    const auto [known, isNew] = m_blocks.try_emplace(macros);
    return isNew ? known->second = bestBlock(sizes) : known->second;
}

bool KernelModel::shapesBlock(const std::string &name, const Sizes &sizes, const Dimensions &block)
{
    Sizes halved = sizes;
    halved[name] = std::ceil(halved[name] / 2);
    return blockFor(halved) != block;
}

bool KernelModel::changesFootprint(const std::string &name, double value, Sizes sizes, const Measurement &before)
{
    sizes[name] = value;
    const Measurement after = measure(sizes);
    return after.counts != before.counts || after.grid != before.grid;
}

Measurement KernelModel::measure(const Sizes &sizes)
{
    Measurement measured{.block = blockFor(sizes)};
    const auto grid = gridRule ? gridRule(sizes) : std::nullopt;
    measured.grid = grid ? *grid : coveringGrid(sizes, measured.block);
    measured.footprint = walk(sizes, measured.grid, measured.block);

    const std::vector<Region> &regions = measured.footprint.regions;
    for (std::size_t index = 0; index < m_inputs.buffers.size(); ++index)
        measured.counts.push_back(std::ceil(regions[index].end / regions[index].elementBytes));
    const double largest = std::ranges::fold_left(measured.counts, 0.0, std::ranges::max);
    const double generous = std::max(largest, largest > 1 ? 0 : std::max(sizes.at(mainSize), measured.threads()));
    for (std::size_t index = 0; index < m_inputs.buffers.size(); ++index)
        if (regions[index].hasUnknownAccesses || measured.counts[index] < 1)
            measured.counts[index] = std::max(generous, regions[index].hasUnknownAccesses ? sizes.at(mainSize) : 1);

    const double blockThreads = measured.block[0] * measured.block[1] * measured.block[2];
    for (const Region &region : regions)
        if (region.kind == Region::Kind::DynamicShared)
            measured.sharedBytes =
                std::max({measured.sharedBytes, region.end,
                          region.hasUnknownAccesses ? sharedBytesOnEveryGpu - m_kernel.resources.sharedBytes : 0});
    if (m_kernel.usesDynamicShared && measured.sharedBytes == 0)
        measured.sharedBytes = blockThreads * sizeof(double);
    return measured;
}

} // namespace kernelpad::proposal
