#pragma once

#include <QStringList>
#include <string>
#include <string_view>
#include <vector>

namespace kernelpad::ui {

QString toQt(std::string_view text);
QStringList toQtList(const std::vector<std::string> &texts);

// For a menu item, button or tab, where & would mark a mnemonic.
QString plainMenuText(QString text);

// For a tooltip, which Qt would otherwise read as HTML: keeps the user's text as text, and wraps it.
QString plainToolTip(const QString &text);

} // namespace kernelpad::ui
