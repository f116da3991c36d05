#include "ui/session/Workspace.h"

namespace kernelpad::ui {

Workspace::Workspace()
{
    QObject::connect(&document, &Document::aboutToReset, &selection, &Selection::clear);
    QObject::connect(&store, &ProjectStore::warningsFound, &session, &Session::setProjectWarnings);
    QObject::connect(&store, &ProjectStore::sourcesChangedOnDisk, &session, &Session::recompile);
}

} // namespace kernelpad::ui
