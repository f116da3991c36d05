#pragma once

#include <QWidget>

namespace kernelpad::ui {

struct Workspace;

// The table of constants, and the source's #defines that could join it.
class ConstantsPanel : public QWidget {
    Q_OBJECT
public:
    explicit ConstantsPanel(Workspace &workspace);

protected:
    void showEvent(QShowEvent *event) override;

private:
    void offerDefines();

    Workspace &m_workspace;
    QWidget *m_offers;
};

} // namespace kernelpad::ui
