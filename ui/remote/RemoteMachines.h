#pragma once

#include "ui/common/LatestJob.h"
#include "ui/common/Theme.h"

#include <QAbstractListModel>
#include <QProcess>

namespace kernelpad::ui {

struct RemoteMachine {
    QString name; // the host, for one that was added by its name
    QString command;
    bool isHost = false;
};

// The user's remote machines. They are kept in the user's settings and never in a project, which must not be able to
// run a command.
class RemoteMachines : public QAbstractListModel {
    Q_OBJECT
public:
    explicit RemoteMachines(QObject *parent);

    int rowCount(const QModelIndex &parent = {}) const override;
    QVariant data(const QModelIndex &index, int role) const override;
    const RemoteMachine &at(int row) const { return m_machines.at(row); }

    // A single word is a host for ssh; anything longer is a command that starts a worker. Gives the row.
    std::optional<int> add(const QString &hostOrCommand);
    void remove(int row);

    // One of these at a time. They report as they go.
    void test(int row);
    void copyWorker(int row);
    void cancel();

signals:
    void reported(const QString &text, kernelpad::ui::Tone tone);

private:
    void save() const;

    QList<RemoteMachine> m_machines;
    LatestJob m_test;
    std::unique_ptr<QProcess> m_copying;
};

} // namespace kernelpad::ui
