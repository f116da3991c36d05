#include "ui/common/FlowLayout.h"

namespace kernelpad::ui {

FlowLayout::FlowLayout(QWidget *parent)
    : QLayout(parent)
{
    setContentsMargins({});
    setSpacing(6);
}

FlowLayout::~FlowLayout()
{
    qDeleteAll(m_items);
}

void FlowLayout::setGeometry(const QRect &rect)
{
    QLayout::setGeometry(rect);
    arrange(rect, true);
}

int FlowLayout::arrange(const QRect &rect, bool place) const
{
    constexpr int rowSpacing = 2;
    std::vector<std::vector<QLayoutItem *>> rows;
    int used = 0;
    for (QLayoutItem *item : m_items) {
        if (item->isEmpty())
            continue;
        if (rows.empty() || used + item->sizeHint().width() > rect.width()) {
            rows.emplace_back();
            used = 0;
        }
        rows.back().push_back(item);
        used += item->sizeHint().width() + spacing();
    }
    int y = rect.top();
    for (const auto &row : rows) {
        int height = 0;
        for (const QLayoutItem *item : row)
            height = std::max(height, item->sizeHint().height());
        for (int x = rect.left(); QLayoutItem *item : row) {
            const QSize size = item->sizeHint().boundedTo({rect.width(), height});
            if (place)
                item->setGeometry({QPoint(x, y + (height - size.height()) / 2), size});
            x += size.width() + spacing();
        }
        y += height + rowSpacing;
    }
    return std::max(0, y - rect.top() - rowSpacing);
}

} // namespace kernelpad::ui
