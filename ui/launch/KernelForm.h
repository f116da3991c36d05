#pragma once

#include "ui/launch/FormPart.h"

class QComboBox;

namespace kernelpad::ui {

class TextField;

// Which kernel a launch starts, and a template's arguments.
class KernelForm : public FormPart {
    Q_OBJECT
public:
    // `buttons` go to the right of the kernel's name.
    KernelForm(CurrentLaunch launch, QWidget *buttons);
    void refresh() override;

private:
    const KernelTemplate *templateCalled(const std::string &name) const;
    void choose(const std::string &name);
    void showTemplate(const KernelTemplate *kernel);
    void setTemplateArgument(std::size_t index, const std::string &text);

    QComboBox *m_kernels;
    QWidget *m_templateRow;
    QStringList m_parameterNames;
    std::vector<TextField *> m_fields;
};

} // namespace kernelpad::ui
