#pragma once

#include "engine/data/HostArray.h"

#include <QObject>
#include <filesystem>

class QWidget;

namespace kernelpad::ui {

struct Workspace;

// Asks where an array should go, and writes it there in the background.
class Exporter : public QObject {
    Q_OBJECT
public:
    explicit Exporter(Workspace &workspace);

    void browse(QWidget *parent, const std::string &name, const HostArray &array);

private:
    void write(const std::filesystem::path &file, const HostArray &array);

    Workspace &m_workspace;
};

} // namespace kernelpad::ui
