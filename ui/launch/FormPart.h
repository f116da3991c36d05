#pragma once

#include "ui/launch/CurrentLaunch.h"

#include <QWidget>

class QGridLayout;

namespace kernelpad::ui {

// Some rows of the launch form.
class FormPart : public QWidget {
public:
    virtual void refresh() = 0;
    int widestCaption() const;
    void setCaptionWidth(int width);

protected:
    explicit FormPart(CurrentLaunch launch);

    void addRow(const QString &caption, QWidget *control);
    void clearRows();

    QGridLayout *grid() const { return m_grid; }
    const CurrentLaunch &launch() const { return m_launch; }

private:
    CurrentLaunch m_launch;
    QGridLayout *m_grid;
    int m_rows = 0;
};

} // namespace kernelpad::ui
