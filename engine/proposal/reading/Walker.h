#pragma once

#include "engine/proposal/reading/SourceIndex.h"
#include "engine/proposal/reading/Symbolic.h"

#include <array>
#include <set>

namespace kernelpad::proposal {

struct Access {
    Linear offset; // in bytes
    std::array<double, 3> blockLimits{}; // the greatest blockIdx that its guards let through
    bool isWrite = false;
};

// Memory that code can point into.
struct Region {
    enum class Kind : std::uint8_t { Buffer, DynamicShared, Array };

    Kind kind = Kind::Buffer;
    double capacity = unbounded; // bytes
    double elementBytes = 1;
    Symbolic element; // what a load gives, unless it is an index
    double indexLimit = 0; // loads give this many different integers; 0 when they do not
    double firstIndex = 0;

    double end = 0; // one past the highest byte that is touched
    bool isRead = false;
    bool isWritten = false;
    bool isAddedTo = false;
    bool isSymbolic = false;
    bool isIndexedByData = false;
    bool hasUnknownAccesses = false; // also used in a way that could not be followed
    std::vector<Access> accesses;
};

struct HostLaunch {
    std::string kernel;
    std::vector<std::string> templateArguments; // empty where unknown
    Symbolic grid;
    Symbolic block;
    std::optional<double> sharedBytes;
    std::vector<Symbolic> arguments;
    std::vector<std::string> argumentNames; // empty for one that is not just a name
};

// The memory that a function may access, and the names that it uses.
struct Footprint {
    std::vector<Region> regions;
    std::array<bool, 6> usesSymbol{}; // threadIdx and blockIdx
    std::set<std::string_view> namesUsed;
    // Axes of fixed arrays, by region and by how many axes are left.
    std::set<std::pair<std::size_t, std::size_t>> filledAxes;
    std::set<std::pair<std::size_t, std::size_t>> overrunAxes;
    std::set<double> arrayExtents;
    std::set<double> statedNumbers; // the constant operands, such as N
    std::set<double> derivedNumbers; // those that are sums, such as N - 1, or sizes of the launch
    double capacityOverrunByData = 0; // elements of an array that a loaded index would overrun
    double stepsPerThread = 0;
    std::vector<HostLaunch> launches;
};

// An abstract interpreter: one pass over a function and its callees, with ranges for values. It tells which bytes
// of each buffer a kernel's threads may access, and what host code allocates and launches.
class Walker {
public:
    enum class Side : std::uint8_t { Device, Host };

    Walker(const SourceIndex &index, Side side);

    void setLaunch(const std::array<double, 3> &grid, const std::array<double, 3> &block);
    void setGlobal(std::string name, Symbolic value) { m_globals[std::move(name)] = std::move(value); }
    // For the parameters and variables of these names that nothing else gives a value.
    void setFallbacks(std::map<std::string, double> values) { m_fallbacks = std::move(values); }
    Symbolic addRegion(Region region, std::vector<double> extents = {});

    Symbolic call(const Declaration &function, const std::vector<Symbolic> &arguments, Tokens templateArguments = {});
    Footprint finish() && { return std::move(m_found); }

private:
    enum class Use : std::uint8_t { Read, Write, Add, Symbolic };
    enum class Flow : std::uint8_t { Continues, Exits };

    struct Frame {
        std::vector<std::pair<std::string_view, Symbolic>> variables; // innermost last
        std::map<std::string, std::string> types; // of the template's parameters
        std::optional<Symbolic> returned;
    };

    Flow run(const Statement &statement);
    Flow runIf(const Statement &statement);
    void runLoop(const Statement &loop);
    void widenLoopVariable(const Expression &change, const Linear &count, std::set<std::string_view> &widened);
    void bind(std::string_view name, Symbolic value);
    Symbolic declared(const Declarator &declarator);
    Symbolic declaredArray(const Declarator &declarator, double elementBytes);
    void noteLaunch(const Statement &launch);
    std::vector<std::string> templateArgumentsOf(Tokens list);
    bool assume(const Symbolic &condition, bool holds);

    Symbolic evaluate(const Expression &expression);
    Symbolic valueOfName(std::string_view name);
    Symbolic evaluateMember(const Expression &member);
    Symbolic evaluateUnary(const Expression &unary);
    Symbolic evaluateBinary(const Expression &binary);
    Symbolic evaluateLogical(const Expression &binary);
    Symbolic evaluateConditional(const Expression &conditional);
    Symbolic evaluateCall(const Expression &call);
    std::optional<Symbolic> evaluateBuiltIn(std::string_view name, const std::vector<Symbolic> &arguments);
    Symbolic allocate(const Expression &call);
    Symbolic converted(Symbolic value, Tokens type, bool toPointer);
    Symbolic assign(const Expression &target, std::string_view operation, Symbolic value);

    std::optional<Symbolic> addressOf(const Expression &expression);
    Symbolic *variableOf(const Expression &expression);
    Symbolic *findVariable(std::string_view name);
    Symbolic recordAccess(const Symbolic &pointer, Use use);
    void checkFit(const Symbolic &array, const Symbolic &index);
    void markUnknownAccesses(const Symbolic &value);
    std::optional<Type> typeOf(Tokens type) const;

    const SourceIndex &m_index;
    Side m_side;
    Footprint m_found;
    Ranges m_ranges;
    std::map<std::string, Symbolic, std::less<>> m_globals;
    std::map<std::string, double> m_fallbacks;
    Frame m_frame;
    std::vector<const Declaration *> m_callers;
    double m_repeats = 1; // of the statement at hand, in one thread
    int m_globalDepth = 0; // of globals whose values depend on each other
    int m_budget = 100'000; // expressions
};

} // namespace kernelpad::proposal
