#include "ui/session/Session.h"

#include "ui/document/Document.h"

namespace kernelpad::ui {

Session::Session(Document &document)
    : m_document(document)
{
}

Session::~Session() = default;

const DeviceInfo *Session::device() const
{
    return m_machine.devices.empty() ? nullptr : &m_machine.devices.front();
}
bool Session::isCompiling() const
{
    return m_pause.isActive() || m_compileJob.isBusy();
}
bool Session::isRunning() const
{
    return m_wish == Wish::Run || m_runJob.isBusy();
}
void Session::setStopAfter(std::optional<RunPoint> point)
{
    m_runOptions.stopAfter = point;
}
void Session::run()
{
    m_wish = Wish::Run;
}
void Session::stop()
{
    m_wish = Wish::None;
}

} // namespace kernelpad::ui
