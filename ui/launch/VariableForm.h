#pragma once

#include "ui/launch/FormPart.h"

namespace kernelpad::ui {

// Offers a buffer for each __constant__ and __device__ variable that has none.
class VariableForm : public FormPart {
    Q_OBJECT
public:
    explicit VariableForm(CurrentLaunch launch);
    void refresh() override;

private:
    void bind(const VariableInfo &variable);

    std::vector<std::pair<std::string, Type>> m_offered;
};

} // namespace kernelpad::ui
