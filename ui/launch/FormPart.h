#pragma once

#include "ui/launch/CurrentLaunch.h"

#include <QWidget>

class QGridLayout;

namespace kernelpad::ui {

// Some rows of the launch form.
class FormPart : public QWidget {
public:
    virtual void refresh() = 0;

protected:
    explicit FormPart(CurrentLaunch launch);

    // A caption on the left, in a column that is as wide in every part.
    void addRow(const QString &caption, QWidget *control);
    void clearRows();
    void changeEvent(QEvent *event) override;

    QGridLayout *grid() const { return m_grid; }
    const CurrentLaunch &launch() const { return m_launch; }

private:
    void fitCaptions();

    CurrentLaunch m_launch;
    QGridLayout *m_grid;
    int m_rows = 0;
};

} // namespace kernelpad::ui
