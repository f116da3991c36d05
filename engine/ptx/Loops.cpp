#include "engine/ptx/Loops.h"

namespace kernelpad::ptx {

std::vector<Loop> loopsOf(const Function &function)
{
    std::map<std::string_view, const Statement *> targets;
    for (const Label &label : function.labels)
        targets.emplace(label.name, function.statements.data() + label.statement);
    std::vector<Loop> loops;
    for (const Statement &branch : function.statements)
        if (const auto target = branch.opcode == "bra" ? targets.find(branch.arguments.at(0).name) : targets.end();
            target != targets.end() && target->second <= &branch)
            loops.push_back({target->second, &branch});
    return loops;
}

} // namespace kernelpad::ptx
