#pragma once

#include "app/cli/Commands.h"

namespace kernelpad::cli {

Result<Status> doctorCommand(const Arguments &arguments, Answer &answer);

} // namespace kernelpad::cli
