#pragma once

#include "ui/launch/FormPart.h"

#include <array>

namespace kernelpad::ui {

class TextField;
class ToneLabel;

// A launch's grid, block and dynamic shared memory.
class ShapeForm : public FormPart {
    Q_OBJECT
public:
    explicit ShapeForm(CurrentLaunch launch);
    void refresh() override;

private:
    struct Extent {
        std::string part;
        std::vector<SizeText> LaunchSpec::*sizes;
        std::array<TextField *, 3> fields{};
        ToneLabel *outcome = nullptr;
    };

    void addExtent(Extent &extent, const QString &caption, const QString &help);
    void refreshExtent(const Extent &extent, const Scope &scope);

    Extent m_blocks{"grid", &LaunchSpec::grid};
    Extent m_threads{"block", &LaunchSpec::block};
    TextField *m_shared;
    ToneLabel *m_sharedOutcome;
};

} // namespace kernelpad::ui
