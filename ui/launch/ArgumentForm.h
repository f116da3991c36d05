#pragma once

#include "ui/launch/FormPart.h"

namespace kernelpad::ui {

class TextField;
class ToneLabel;

// A field for each parameter of the launch's kernel.
class ArgumentForm : public FormPart {
    Q_OBJECT
public:
    explicit ArgumentForm(CurrentLaunch launch);
    void refresh() override;

private:
    struct Argument {
        TextField *field = nullptr;
        ToneLabel *outcome = nullptr;
    };

    void build();
    void setArgument(std::size_t index, const std::string &text);

    QStringList m_declarations;
    std::vector<Parameter> m_parameters;
    std::vector<Argument> m_arguments;
};

} // namespace kernelpad::ui
