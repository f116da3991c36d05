#pragma once

#include "ui/problems/Problem.h"

#include <QAbstractItemModel>

namespace kernelpad::ui {

struct Workspace;

// Everything that the Session has to complain of, the gravest first, with notes as children. It also keeps the
// editor's marks, and the buttons of fixes, in the Workspace's decorations.
class ProblemModel : public QAbstractItemModel {
    Q_OBJECT

public:
    explicit ProblemModel(Workspace &workspace, QObject *parent = nullptr);

    const Problem &problem(const QModelIndex &index) const;
    // "matmul.cu:9", and for a finding whether the project has changed since.
    QString placeOf(const QModelIndex &index) const;
    // A fix's places hold only for the text that was compiled.
    bool canFix() const;
    void fix(const Fix &fix);
    // Selects the line, and a finding's element and thread.
    void reveal(const QModelIndex &index);

    QModelIndex index(int row, int column, const QModelIndex &parent = {}) const override;
    QModelIndex parent(const QModelIndex &child) const override;
    int rowCount(const QModelIndex &parent = {}) const override;
    int columnCount(const QModelIndex & = {}) const override { return 1; }
    QVariant data(const QModelIndex &index, int role) const override;

private:
    void take(std::vector<Problem> &group, std::vector<Problem> fresh);
    void takeProgram();
    void takeScope();
    void takeResult();
    void followState();
    void offerFixes();

    Workspace &m_workspace;
    std::vector<Problem> m_ofCompiler;
    std::vector<Problem> m_ofProject;
    std::vector<Problem> m_ofRun;
    std::vector<const Problem *> m_rows;
};

} // namespace kernelpad::ui
