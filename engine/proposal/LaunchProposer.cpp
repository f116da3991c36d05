#include "engine/proposal/LaunchProposer.h"

#include "engine/base/Text.h"
#include "engine/compiler/Names.h"
#include "engine/proposal/Inputs.h"
#include "engine/proposal/KernelModel.h"
#include "engine/proposal/Naming.h"
#include "engine/proposal/Overruns.h"
#include "engine/proposal/SizeWriter.h"

#include <algorithm>
#include <cmath>
#include <fmt/ranges.h>
#include <ranges>
#include <utility>

namespace kernelpad::proposal {
namespace {

// A proposal should run in a second or two on the CPU device. A step is an operand or an operator of the source.
constexpr double maxSteps = 3e9;
constexpr double maxBytes = 256 << 20;

class LaunchProposer {
public:
    LaunchProposer(LaunchSpec &launch, const KernelInfo &kernel, Project &project, const Program &program,
                   const SourceIndex &index)
        : m_launch(launch)
        , m_kernel(kernel)
        , m_project(project)
        , m_index(index)
        , m_scope(validateProject(project, program).scope)
        , m_sizes(sizesOf(project.constants))
        , m_host(readHostProgram(index, m_sizes))
        , m_hostLaunch(m_host.launchOf(kernel.name))
        , m_inputs(inputsOf(kernel, launch.arguments, program, m_scope, m_host))
        , m_model(index, kernel, m_inputs, m_scope)
    {
    }

    std::set<std::string> run()
    {
        nameSizes();
        followUserOrHostBlock();
        chooseOpenSizes();
        followHostGrid();
        shrinkUntilQuick();
        limitIndices();
        m_measured = m_model.measure(m_sizes);

        const SizeWriter writer(m_model, m_sizes, sizesThatMatter(), m_measured);
        writeLaunchShape(writer);
        writeBuffers(writer);
        writeArgumentsAndConstants();

        for (const auto &[buffer, region] : std::views::zip(m_inputs.buffers, m_measured.footprint.regions))
            if (region.hasUnknownAccesses || region.isIndexedByData)
                m_uncertain.insert(buffer.name);
        return m_uncertain;
    }

private:
    bool isGuessed(std::string_view part) const { return std::ranges::contains(m_launch.guessed, part); }

    void nameSizes()
    {
        for (const SizeInput &size : m_inputs.sizes) {
            if (m_sizes.emplace(size.name, size.value.value_or(64)).second) {
                m_newSizes.push_back(size.name);
                if (!size.value)
                    m_openSizes.push_back(size.name);
            } else {
                m_differsFromHost |= size.isFromHost && size.value != m_sizes[size.name];
            }
            if (m_model.mainSize.empty() && isSizeName(size.name) && !usualInteger(size.name))
                m_model.mainSize = size.name;
        }
        if (!m_model.mainSize.empty())
            return;
        inventMainSize();
        // An integer with an ordinary name is a size if the kernel's reach depends on it.
        const Measurement measured = m_model.measure(m_sizes);
        for (const SizeInput &size : m_inputs.sizes) {
            if (!usualInteger(size.name)
                && m_model.changesFootprint(size.name, m_sizes[size.name] * 64, m_sizes, measured)) {
                m_model.mainSize = size.name;
                m_isMainSizeInvented = false;
                break;
            }
        }
        m_model.forgetBlock();
    }

    // For a kernel that has no size among its guessed parameters, the launch alone says how much it does.
    void inventMainSize()
    {
        double given = 0;
        for (const Input &parameter : m_inputs.parameters) {
            const std::string *text =
                parameter.kind == Input::Kind::Integer ? parameter.value.as<std::string>() : nullptr;
            const auto *number = parameter.value.as<std::int64_t>();
            if (!usualInteger(parameter.name))
                given = std::max(given,
                                 text         ? m_model.evaluate(*text, m_sizes).value_or(0)
                                     : number ? double(*number)
                                              : 0);
        }
        m_model.mainSize = freeName("N", [&](const std::string &name) {
            const auto isMacro = [&](const source::Definition &definition) { return definition.name == name; };
            const bool isBuffer =
                std::ranges::contains(m_inputs.buffers, name, &BufferInput::name) || m_scope.findBuffer(name);
            return isBuffer
                || (!m_sizes.contains(name)
                    && (m_index.findGlobal(name) || std::ranges::contains(m_scope.constants, name, &Constant::name)
                        || std::ranges::any_of(m_index.preprocessed().definitions, isMacro)));
        });
        m_isMainSizeInvented = m_sizes.emplace(m_model.mainSize, given > 1 ? given : 64).second;
        if (m_isMainSizeInvented)
            m_newSizes.push_back(m_model.mainSize);
        if (m_isMainSizeInvented && given <= 1)
            m_openSizes.push_back(m_model.mainSize);
    }

    KernelModel::ShapeRule ruleFromTexts(std::vector<SizeText> texts)
    {
        texts.resize(3, "1");
        return [this, texts](const Sizes &sizes) {
            const auto along = [&](int axis) {
                return Symbolic::number({m_model.evaluate(texts[axis], sizes).value_or(0)});
            };
            return dimensionsOf(Symbolic::triple(along(0), along(1), along(2)));
        };
    }

    // The source's own launch, where the function that holds it is called with these sizes.
    KernelModel::ShapeRule ruleFromHost(Symbolic HostLaunch::*part)
    {
        return [this, part](Sizes sizes) {
            for (const auto &[name, input] : std::views::zip(m_hostLaunch->argumentNames, m_inputs.parameters))
                if (input.kind == Input::Kind::Integer && !name.empty())
                    if (const auto value = m_model.evaluate(*input.value.as<std::string>(), sizes))
                        sizes[name] = *value;
            const HostProgram changed = readHostProgram(m_index, sizes);
            const HostLaunch *launch = changed.launchOf(m_kernel.name);
            return dimensionsOf((launch ? launch : m_hostLaunch)->*part);
        };
    }

    void followUserOrHostBlock()
    {
        if (!isGuessed("block"))
            m_model.blockRule = ruleFromTexts(m_launch.block);
        else if (m_hostLaunch)
            m_model.blockRule = ruleFromHost(&HostLaunch::block);
        if (!isGuessed("grid"))
            m_model.gridRule = ruleFromTexts(m_launch.grid);
    }

    // A size that leaves the last block partly idle, so that a missing bounds check shows. It stays a multiple of 4,
    // which keeps rows aligned for vector loads.
    static double fillingNoBlock(double size, const Dimensions &block)
    {
        constexpr double step = 4;
        const auto isFilled = [&](double threads) { return threads > step && std::fmod(size, threads) == 0; };
        for (size = std::ceil(size / step) * step; size > step && std::ranges::any_of(block, isFilled);)
            size -= step;
        return size;
    }

    bool fitsUsersBuffers(const Measurement &measured) const
    {
        return std::ranges::all_of(std::views::zip(m_inputs.buffers, measured.counts), [](const auto &pair) {
            const auto &[buffer, count] = pair;
            return !buffer.fixedCount || count <= *buffer.fixedCount;
        });
    }

    // The largest that keeps every buffer small enough to look at: 1,000 elements, 60 × 60, or 12 × 12 × 12.
    void chooseOpenSizes()
    {
        constexpr double maxElements = 16384;
        if (m_openSizes.empty())
            return;
        const auto tryOut = [&](double size) {
            for (const std::string &name : m_openSizes)
                m_sizes[name] = size;
            return m_model.measure(m_sizes);
        };
        const Measurement first = tryOut(64);
        const bool isOneBlock = std::ranges::none_of(std::span(first.footprint.usesSymbol).subspan(3), std::identity())
            && first.block[0] > 1;
        // A kernel that is told no size cannot check one, so there the blocks are whole.
        const bool wantsWholeBlocks = isOneBlock || m_isMainSizeInvented;
        std::vector<double> candidates = wantsWholeBlocks
            ? std::vector<double>{isOneBlock ? first.block[0] : 1024, 64, 32, 16, 8, 4}
            : std::vector<double>{1000, 60, 28, 12, 4};
        std::erase_if(candidates, [largest = candidates[0]](double size) { return size > largest; });
        std::size_t usersSizes = 0;
        for (const BufferInput &buffer : m_inputs.buffers)
            if (const auto users = m_scope.findBuffer(buffer.name); users && !buffer.isSymbol)
                candidates.insert(candidates.begin() + usersSizes++, std::ranges::max(m_scope.buffers[*users].shape));
        for (const auto &[index, size] : std::views::enumerate(candidates)) {
            const Measurement measured = tryOut(size);
            const bool isUsers = std::size_t(index) < usersSizes;
            const bool isSmall =
                std::ranges::all_of(measured.counts, [&](double count) { return count <= maxElements; })
                && measured.sharedBytes <= 48 << 10;
            if (fitsUsersBuffers(measured) && (isSmall || isUsers)) {
                m_model.forgetBlock();
                if (!isUsers && !wantsWholeBlocks)
                    tryOut(fillingNoBlock(size, m_model.measure(m_sizes).block));
                else if (const double tile = tileOf(measured.footprint, measured.block); !isUsers && !isOneBlock)
                    tryOut(std::ceil(size / tile) * tile);
                m_model.forgetBlock();
                return;
            }
        }
        tryOut(wantsWholeBlocks ? 64 : 60); // Something else makes it large, such as a macro.
    }

    // Where the kernel's own guards lead to the same grid, they are followed instead, since they tell how it grows.
    void followHostGrid()
    {
        const auto grid = m_hostLaunch ? ruleFromHost(&HostLaunch::grid)(m_sizes) : std::nullopt;
        if (!grid || !isGuessed("grid") || !isGuessed("block") || m_differsFromHost)
            return;
        m_followsHostGrid = m_model.measure(m_sizes).grid != *grid || m_isMainSizeInvented;
        if (m_followsHostGrid)
            m_model.gridRule = ruleFromHost(&HostLaunch::grid);
        m_model.trustsHostCounts = std::ranges::all_of(
            m_kernel.parameters, [&](const Parameter &parameter) { return isGuessed(parameter.name); });
    }

    double countOf(std::size_t buffer, const Measurement &measured) const
    {
        const BufferInput &input = m_inputs.buffers[buffer];
        return input.fixedCount.value_or(m_model.trustsHostCounts ? input.hostCount.value_or(measured.counts[buffer])
                                                                  : measured.counts[buffer]);
    }

    bool isQuick(const Measurement &measured) const
    {
        double bytes = 0;
        for (std::size_t buffer = 0; buffer < m_inputs.buffers.size(); ++buffer)
            bytes += m_inputs.buffers[buffer].isUsers
                ? 0
                : countOf(buffer, measured) * m_inputs.buffers[buffer].element.size;
        return bytes <= maxBytes && measured.threads() * measured.footprint.stepsPerThread <= maxSteps;
    }

    // Only sizes that were guessed: what the source states stays, however long it takes.
    void shrinkUntilQuick()
    {
        constexpr double smallestShrunk = 28;
        for (Measurement measured = m_model.measure(m_sizes); !m_openSizes.empty() && !isQuick(measured);
             measured = m_model.measure(m_sizes)) {
            const double half = std::floor(m_sizes[m_openSizes[0]] / 2);
            if (half < smallestShrunk)
                return;
            for (const std::string &name : m_openSizes)
                m_sizes[name] = m_isMainSizeInvented ? half : fillingNoBlock(half, measured.block);
        }
    }

    // Integers that the kernel loads may index any buffer or array, so they must fit the smallest of those.
    void limitIndices()
    {
        if (m_isMainSizeInvented) {
            m_model.indexLimit = 1;
            const Measurement measured = m_model.measure(m_sizes);
            for (std::size_t buffer = 0; buffer < m_inputs.buffers.size(); ++buffer)
                m_model.indexLimit = std::max(*m_model.indexLimit, countOf(buffer, measured));
        }
        while (const double capacity = m_model.measure(m_sizes).footprint.capacityOverrunByData) {
            const double limit = m_model.indexLimit.value_or(std::max(m_sizes[m_model.mainSize], 256.0));
            if (limit <= 1)
                return;
            m_model.indexLimit = std::floor(capacity < limit ? std::max(capacity, 1.0) : limit / 2);
        }
    }

    std::vector<std::string> sizesThatMatter() const
    {
        constexpr std::size_t maxSizes = 16;
        std::vector<std::string> names;
        const auto isUsed = [&](const std::string &name) {
            const auto mentionsIt = [&](const auto &text) { return mentions(text, name); };
            return std::ranges::contains(m_inputs.sizes, name, &SizeInput::name)
                || std::ranges::contains(m_index.macroConstants() | std::views::values, name)
                || (name == m_model.mainSize && !m_followsHostGrid)
                || (!isGuessed("grid") && std::ranges::any_of(m_launch.grid, mentionsIt))
                || (!isGuessed("block") && std::ranges::any_of(m_launch.block, mentionsIt))
                || std::ranges::any_of(m_inputs.parameters, [&](const Input &input) {
                       return input.kind == Input::Kind::Integer && mentionsIt(*input.value.as<std::string>());
                   });
        };
        for (const auto &[name, value] : m_sizes)
            if (value >= 1 && isUsed(name) && names.size() < maxSizes)
                names.push_back(name);
        return names;
    }

    void writeLaunchShape(const SizeWriter &writer)
    {
        const auto textsOf = [&](Dimensions Measurement::*part) {
            std::vector<SizeText> texts;
            for (int axis = 0; axis < 3; ++axis)
                texts.push_back(writer.exactly((m_measured.*part)[axis],
                                               [&](const Measurement &measured) { return (measured.*part)[axis]; }));
            while (texts.size() > 1 && texts.back() == "1")
                texts.pop_back();
            return texts;
        };
        if (isGuessed("grid"))
            m_launch.grid = textsOf(&Measurement::grid);
        if (isGuessed("block"))
            m_launch.block = textsOf(&Measurement::block);
        if (!isGuessed("shared_bytes"))
            return;
        const double fromHost = m_model.trustsHostCounts ? m_hostLaunch->sharedBytes.value_or(0) : 0;
        m_launch.sharedBytes = !m_kernel.usesDynamicShared
            ? "0"
            : writer.exactly(fromHost > 0 ? fromHost : m_measured.sharedBytes, &Measurement::sharedBytes);
    }

    std::vector<SizeText> shapeFor(std::size_t index, const SizeWriter &writer)
    {
        const BufferInput &buffer = m_inputs.buffers[index];
        const double count = countOf(index, m_measured);
        const Region &region = m_measured.footprint.regions[index];
        // With no size to go by, only the kernel's reach tells. A list of offsets has one more than there are rows.
        const bool followsReach =
            m_isMainSizeInvented || region.hasUnknownAccesses || region.isIndexedByData || isAscendingName(buffer.name);
        if (buffer.innerExtents.empty() && !buffer.isSymbol) {
            if (m_model.trustsHostCounts && buffer.hostCount)
                return writer.exactShape(index, count);
            const bool mayHideOverrun = followsReach && !region.hasUnknownAccesses && !isAscendingName(buffer.name);
            const auto intended =
                mayHideOverrun ? intendedCountOf(index, m_measured, m_isMainSizeInvented) : std::nullopt;
            if (intended && !intended->isSure)
                m_uncertain.insert(buffer.name);
            return intended ? writer.exactShape(index, intended->count) : writer.likelyShape(index, followsReach);
        }
        const double inner = std::ranges::fold_left(buffer.innerExtents, 1.0, std::multiplies());
        std::vector<SizeText> shape;
        if (!buffer.isSymbol || buffer.innerExtents.empty())
            shape.push_back(
                buffer.isSymbol ? "1" : writer.exactly(std::ceil(count / inner), [&](const Measurement &measured) {
                    return std::ceil(measured.counts[index] / inner);
                }));
        std::ranges::transform(buffer.innerExtents, std::back_inserter(shape), wholeNumber);
        return shape.size() <= 4 ? shape : std::vector{fmt::format("{}", fmt::join(shape, " * "))};
    }

    bool wantsFractions() const
    {
        const Declaration *kernel = m_index.findKernel(baseName(m_kernel.name));
        const auto growsFast = [](const Token &token) {
            return token.text.contains("exp") || token.text.starts_with("pow")
                || token.isOneOf({"acosf", "asinf", "acos", "asin"});
        };
        return std::ranges::any_of(m_measured.footprint.regions, &Region::hasUnknownAccesses)
            || (kernel && std::ranges::any_of(kernel->body, growsFast));
    }

    void writeBuffers(const SizeWriter &writer)
    {
        FillStyle style{.wantsFractions = wantsFractions()};
        for (const auto &[index, buffer] : std::views::enumerate(m_inputs.buffers)) {
            const bool isUnusedVariable =
                buffer.isSymbol && !m_measured.footprint.namesUsed.contains(baseName(buffer.name));
            if (buffer.isUsers || isUnusedVariable
                || std::ranges::contains(m_project.buffers, buffer.name, &BufferSpec::name))
                continue;
            BufferSpec spec{.name = buffer.name,
                            .type = buffer.element.name,
                            .shape = shapeFor(index, writer),
                            .symbol = buffer.isSymbol,
                            .guessed = true};
            style.count = fmt::format("{}", fmt::join(spec.shape, " * "));
            if (style.count.contains("cdiv") || style.count.contains('+'))
                style.count = wholeNumber(m_model.evaluate(style.count, m_sizes).value_or(1));
            style.firstLetter = m_model.firstLetterFor(buffer.element);
            style.indexLimitValue = m_model.indexLimitFor(buffer.element, m_sizes);
            const bool isMainSize =
                !m_model.indexLimit && style.indexLimitValue == m_sizes[m_model.mainSize] && buffer.element.size > 2;
            style.indexLimit = isMainSize ? m_model.mainSize : wholeNumber(style.indexLimitValue);
            spec.contents = contentsFor(buffer, m_measured.footprint.regions[index], m_inputs, style);
            style.ordinal += std::holds_alternative<Formula>(spec.contents);
            m_project.buffers.push_back(std::move(spec));
        }
    }

    // An integer that shapes nothing is only a number.
    void writeArgumentsAndConstants()
    {
        for (const auto &[argument, input] : std::views::zip(m_launch.arguments, m_inputs.parameters)) {
            if (!argument.empty())
                continue;
            argument = valueToWrite(input, m_inputs);
            const std::string name = input.kind == Input::Kind::Integer ? *argument.as<std::string>() : "";
            if (std::ranges::contains(m_newSizes, name) && !isSizeName(name) && !shapesSomething(name)) {
                const bool isArbitrary = std::ranges::contains(m_openSizes, name)
                    && std::ranges::none_of(m_measured.footprint.regions, &Region::hasUnknownAccesses)
                    && !m_model.changesFootprint(name, smallNumber, m_sizes, m_measured);
                argument = {static_cast<std::int64_t>(isArbitrary ? smallNumber : m_sizes[name])};
            }
        }
        for (const std::string &name : m_newSizes) {
            m_project.constants.push_back({name, static_cast<std::int64_t>(m_sizes[name])});
            m_launch.guessed.push_back(markOf(m_project.constants.back()));
        }
    }

    bool shapesSomething(const std::string &name) const
    {
        const auto mentionsIt = [&](const SizeText &text) { return mentions(text, name); };
        return std::ranges::any_of(m_launch.grid, mentionsIt) || mentionsIt(m_launch.sharedBytes)
            || std::ranges::any_of(m_project.buffers, [&](const BufferSpec &buffer) {
                   return std::ranges::any_of(buffer.shape, mentionsIt);
               });
    }

    static constexpr double smallNumber = 3;

    LaunchSpec &m_launch;
    const KernelInfo &m_kernel;
    Project &m_project;
    const SourceIndex &m_index;
    Scope m_scope;
    Sizes m_sizes;
    HostProgram m_host;
    const HostLaunch *m_hostLaunch;
    Inputs m_inputs;
    KernelModel m_model;
    std::vector<std::string> m_newSizes; // which the project does not have yet
    std::vector<std::string> m_openSizes; // of those, the ones that nothing gives a value
    bool m_isMainSizeInvented = false;
    bool m_followsHostGrid = false;
    bool m_differsFromHost = false; // the user has changed a size that the source states
    Measurement m_measured;
    std::set<std::string> m_uncertain; // buffers whose overrun may be the guess's fault
};

} // namespace

std::string markOf(const Constant &constant)
{
    return std::visit([&](const auto &value) { return fmt::format("{} = {}", constant.name, value); }, constant.value);
}

std::set<std::string> proposeLaunch(LaunchSpec &launch, const KernelInfo &kernel, Project &project,
                                    const Program &program, const SourceIndex &index)
{
    return LaunchProposer(launch, kernel, project, program, index).run();
}

} // namespace kernelpad::proposal
