#pragma once

#include "ui/analysis/Analyser.h"
#include "ui/common/Notices.h"
#include "ui/document/Document.h"
#include "ui/document/ProjectStore.h"
#include "ui/editor/LineDecorations.h"
#include "ui/session/Selection.h"
#include "ui/session/Session.h"

namespace kernelpad::ui {

// The state that a window's panels share. It outlives them, and they never call each other.
struct Workspace {
    Theme theme;
    Notices notices;
    Document document;
    ProjectStore store{document, notices};
    Session session{document};
    Analyser analyser{session};
    Selection selection;
    LineDecorations decorations;

    Workspace();
};

} // namespace kernelpad::ui
