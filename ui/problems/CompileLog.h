#pragma once

#include "ui/editor/text/CodeView.h"

namespace kernelpad::ui {

class GradualText;
struct Workspace;

// What the compiler printed, word for word. A click or Enter on a line that names a place goes there.
class CompileLog : public CodeView {
    Q_OBJECT

public:
    explicit CompileLog(Workspace &workspace);

    QString toolTipAt(QPoint point) const override;

protected:
    void keyPressEvent(QKeyEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void mouseReleaseEvent(QMouseEvent *event) override;

private:
    void refresh();
    void markPlaces();
    SourceLocation placeAt(QPoint point) const;
    void follow(SourceLocation place);

    Workspace &m_workspace;
    GradualText *m_text;
};

} // namespace kernelpad::ui
