#pragma once

#include <QString>
#include <string_view>

namespace kernelpad::ui {

QString toQt(std::string_view text);

// For a tooltip, which Qt would otherwise read as HTML: keeps the user's text as text, and wraps it.
QString plainToolTip(const QString &text);

} // namespace kernelpad::ui
