#include "ui/session/Workspace.h"
#include "ui/window/MainWindow.h"

#include <QApplication>

int main(int argc, char **argv)
{
    const QApplication application(argc, argv);
    kernelpad::ui::Workspace workspace;
    kernelpad::ui::MainWindow window(workspace);
    window.show();
    return QApplication::exec();
}
