#pragma once

#include <QDialog>

namespace kernelpad::ui {

class SceneFeed;
struct Workspace;

// Edits the project's named views of shared arrays. It is not modal, so the picture follows as they are typed.
class SharedViewsDialog : public QDialog {
    Q_OBJECT
public:
    SharedViewsDialog(Workspace &workspace, SceneFeed &feed, QWidget *parent);
};

} // namespace kernelpad::ui
