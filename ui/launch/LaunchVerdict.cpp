#include "ui/launch/LaunchVerdict.h"

#include "engine/base/Fail.h"
#include "engine/base/Text.h"
#include "ui/common/Strings.h"

namespace kernelpad::ui {
namespace {

constexpr std::uint64_t lanesInWarp = 32;

Result<PlannedLaunch> checkedPass(const LaunchSpec &spec, const Scope &scope, const Program &program,
                                  const DeviceLimits &limits, std::int64_t pass)
{
    const std::vector<DeviceAddress> nowhere(scope.buffers.size());
    PlannedLaunch planned = KP_TRY(planLaunch(spec, scope, program, nowhere, pass));
    const KernelResources &resources = planned.kernel->resources;
    KP_TRY(checkShape(planned.launch.shape, limits,
                      {.staticSharedBytes = resources.sharedBytes, .registers = resources.registers}));
    return planned;
}

Result<LaunchVerdict> describeLaunch(const LaunchSpec &spec, const Scope &scope, const Program &program,
                                     const DeviceLimits &limits)
{
    const PlannedLaunch first = KP_TRY(checkedPass(spec, scope, program, limits, 0));
    const std::int64_t passes = KP_TRY(within("repeat", evaluateSize(spec.repeat, scope)));
    if (passes < 0)
        return fail("repeat is {}; it cannot be negative.", passes);
    if (passes > 1)
        KP_TRY(within("in the last pass", checkedPass(spec, scope, program, limits, passes - 1)));

    const LaunchShape &shape = first.launch.shape;
    if (first.kernel->usesDynamicShared && shape.sharedBytes == 0)
        return LaunchVerdict{QObject::tr("The kernel declares an extern __shared__ array, but gets 0 bytes for it. "
                                         "Give a size, such as %1 * sizeof(float).")
                                 .arg(shape.block.volume()),
                             Tone::Warning};

    std::string text =
        fmt::format("{} × {} = {}", counted(shape.grid.volume(), "block"), counted(shape.block.volume(), "thread"),
                    counted(saturatingProduct(shape.grid.volume(), shape.block.volume()), "thread"));
    if (const std::uint64_t used = shape.block.volume() % lanesInWarp; used != 0 && shape.block.volume() > lanesInWarp)
        text += fmt::format(" · each block's last warp has {}", counted(lanesInWarp - used, "idle lane"));
    if (const std::uint64_t shared = first.kernel->resources.sharedBytes + shape.sharedBytes; shared > 0)
        text += fmt::format(" · {} of {} shared memory", byteCount(shared), byteCount(limits.sharedBytesPerBlock));
    if (passes != 1)
        text += fmt::format(" · {} passes", grouped(passes));
    return LaunchVerdict{toQt(text)};
}

} // namespace

LaunchVerdict judgeLaunch(const LaunchSpec &spec, const Scope &scope, const Program &program,
                          const DeviceLimits &limits)
{
    const auto verdict = describeLaunch(spec, scope, program, limits);
    return verdict ? *verdict : LaunchVerdict{toQt(verdict.error().message), Tone::Error};
}

} // namespace kernelpad::ui
