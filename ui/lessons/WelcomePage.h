#pragma once

#include <QDialog>
#include <filesystem>

class QListWidget;

namespace kernelpad::ui {

// Lessons with their progress, examples by topic and recent files, to choose one from.
class WelcomePage : public QDialog {
    Q_OBJECT
public:
    WelcomePage(const QStringList &recentFiles, QWidget *parent);

signals:
    void fileWanted(const std::filesystem::path &file);
    void setUpWanted();

private:
    QWidget *column(const QString &name, const QString &heading, QListWidget *list);
    QWidget *lessonColumn();
    QWidget *exampleColumn();
    QWidget *recentColumn(const QStringList &files);
    void choose(const QString &file);
};

} // namespace kernelpad::ui
