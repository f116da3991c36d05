#pragma once

#include "engine/data/HostArray.h"
#include "ui/common/LatestJob.h"

namespace kernelpad::ui {

struct Workspace;

// Asks where an array should go, and writes it there in the background.
class Exporter : public QObject {
    Q_OBJECT
public:
    explicit Exporter(Workspace &workspace);

    void browse(QWidget *parent, const std::string &name, const HostArray &array);

private:
    void write(const QString &file, const HostArray &array);

    Workspace &m_workspace;
    LatestJob m_job;
};

} // namespace kernelpad::ui
