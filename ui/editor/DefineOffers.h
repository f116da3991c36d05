#pragma once

#include <string>

class QObject;

namespace kernelpad::ui {

class Document;
struct Workspace;

// Keeps a button beside each #define that could become a constant of the project, for as long as `owner` lives.
void offerDefinesAsConstants(Workspace &workspace, QObject &owner);
void makeDefineAdjustable(Document &document, const std::string &name);

} // namespace kernelpad::ui
