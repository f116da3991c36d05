#include "engine/cpu/native/Native.h"

#include "engine/cpu/execute/Block.h"
#include "engine/cpu/instructions/Shapes.h"
#include "engine/cpu/native/emit/Generate.h"
#include "engine/cpu/native/run/Rows.h"
#include "engine/cpu/native/run/Runner.h"

namespace kernelpad::cpu::native {
namespace {

constexpr std::size_t mostVariants = 32;

bool hasAvx512()
{
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")
        && __builtin_cpu_supports("avx512dq");
}

// The code depends on the size of the block, and on how the values of the Warp bank turn out to vary.
class Variants final : public NativeKernel {
public:
    Variants(Program program, bool mayUseAvx512)
        : m_program(std::move(program))
        , m_mayUseAvx512(mayUseAvx512)
    {
    }

    std::unique_ptr<NativeBlock> attach(Block &block) override
    {
        BlockForm form{.threads = static_cast<unsigned>(std::popcount(block.warps().front().threads())),
                       .hasShorterWarp = block.warps().back().threads() != block.warps().front().threads(),
                       .hasOneWarp = block.warps().size() == 1,
                       .mayUseAvx512 = m_mayUseAvx512};
        for (const Value value : m_program.warpValues)
            form.warpForms.push_back(measureForm(m_program.values[value], block.warps()));

        const std::scoped_lock lock(m_mutex);
        if (m_codes.size() >= mostVariants && !m_codes.contains(form))
            form.warpForms.assign(form.warpForms.size(), LaneForm::varying());
        const auto [found, isNew] = m_codes.try_emplace(form);
        if (isNew)
            if (std::optional<Program> planned = plan(m_program, form))
                found->second = generate(*std::move(planned));
        return found->second ? std::make_unique<Runner>(*found->second, block) : nullptr;
    }

private:
    Program m_program;
    bool m_mayUseAvx512;
    std::mutex m_mutex;
    std::map<BlockForm, std::unique_ptr<Code>> m_codes;
};

} // namespace

std::unique_ptr<NativeKernel> prepare(KernelBuilder &kernel, std::span<const FunctionDraft> drafts, bool mayUseAvx512)
{
    if (!hasWideVectors())
        return nullptr;
    std::optional<Program> program = lower(kernel, drafts);
    return program ? std::make_unique<Variants>(*std::move(program), mayUseAvx512 && hasAvx512()) : nullptr;
}

} // namespace kernelpad::cpu::native
