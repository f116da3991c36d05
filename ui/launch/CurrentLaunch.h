#pragma once

#include "ui/session/Workspace.h"

namespace kernelpad::ui {

// The selected launch, as the parts of the launch panel read and edit it.
class CurrentLaunch {
public:
    explicit CurrentLaunch(Workspace &workspace)
        : m_workspace(workspace)
    {
    }

    Workspace &workspace() const { return m_workspace; }
    std::uint32_t index() const;
    // An empty launch when the project has none.
    const LaunchSpec &spec() const;
    bool isGuessed(const std::string &part) const;

    // Null until the launch's kernel has compiled.
    const KernelInfo *kernel() const;
    // The session's scope with `pass`, as it is in the first pass.
    Scope scope() const;

    // `part` is a key of LaunchSpec::guessed: the mark is cleared, and a run of edits to one part is one step.
    void edit(const QString &description, const std::string &part,
              const std::function<void(LaunchSpec &)> &change) const;

private:
    Workspace &m_workspace;
};

} // namespace kernelpad::ui
