#pragma once

#include "ui/session/Session.h"

#include <utility>

namespace kernelpad::ui {

// Calls `act` whenever Session::program() has come to be that of the text on screen, or is gone. programChanged() will
// not do for marking places: it also brings a program for text that has been typed over, and none after an undo.
inline void onCurrentProgram(const Session &session, const QObject &context, const std::function<void()> &act)
{
    QObject::connect(&session, &Session::stateChanged, &context, [&session, act, compiling = false]() mutable {
        if (std::exchange(compiling, session.isCompiling()) && !compiling)
            act();
    });
    QObject::connect(&session, &Session::programChanged, &context, [&session, act] {
        if (!session.program())
            act();
    });
}

} // namespace kernelpad::ui
