#pragma once

#include <QWidget>

class QLineEdit;

namespace kernelpad::ui {

class CodeView;
class GradualText;
class ToneLabel;
struct Workspace;

// What the kernels printed in the last run.
class OutputPanel : public QWidget {
    Q_OBJECT

public:
    explicit OutputPanel(Workspace &workspace);

private:
    void takeResult();
    void showMatchingLines();

    Workspace &m_workspace;
    QString m_output;
    CodeView *m_view;
    GradualText *m_text;
    QWidget *m_tools;
    QLineEdit *m_filter;
    ToneLabel *m_cutNote;
};

} // namespace kernelpad::ui
