#pragma once

#include "ui/common/Notices.h"

#include <QWidget>
#include <map>

namespace kernelpad::ui {

// Shows the notices, a row each. A row is called "notice", and its text "noticeText".
class NoticeBar : public QWidget {
    Q_OBJECT
public:
    explicit NoticeBar(Notices &notices);

private:
    void add(const Notice &notice);
    void remove(const QString &topic);

    std::map<QString, QWidget *> m_rows;
};

} // namespace kernelpad::ui
