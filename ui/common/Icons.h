#pragma once

#include "ui/common/Theme.h"

#include <QIcon>

namespace kernelpad::ui {

// resources/icons/NAME.svg, whose currentColor follows the theme.
QIcon icon(std::string_view name, Tone tone = Tone::Text);

} // namespace kernelpad::ui
