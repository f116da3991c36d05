#pragma once

#include "engine/project/Plan.h"
#include "ui/common/Theme.h"

namespace kernelpad::ui {

struct LaunchVerdict {
    QString text;
    Tone tone = Tone::Muted;
};

// Why the launch would be refused, in its first or last pass, or else how many threads it starts.
LaunchVerdict judgeLaunch(const LaunchSpec &spec, const Scope &scope, const Program &program,
                          const DeviceLimits &limits);

} // namespace kernelpad::ui
