#include "ui/common/LatestJob.h"

#include <QDeadlineTimer>

namespace kernelpad::ui {

LatestJob::LatestJob(QObject *parent)
    : QObject(parent)
{
    m_pool.setMaxThreadCount(1);
    // A worker process may be tied to the life of the thread that started it.
    m_pool.setExpiryTimeout(-1);
}

LatestJob::~LatestJob()
{
    m_stop.request_stop();
    m_pool.clear();
    m_pool.waitForDone();
}

void LatestJob::cancel()
{
    m_stop.request_stop();
    m_pool.clear();
    if (std::exchange(m_busy, false))
        emit busyChanged();
}

Job LatestJob::jobForLatest()
{
    const std::stop_token token = m_stop.get_token();
    return {token, [this, token, quiet = QDeadlineTimer(0)](const Progress &progress) mutable {
                if (!quiet.hasExpired())
                    return;
                quiet.setRemainingTime(std::chrono::milliseconds(50));
                QMetaObject::invokeMethod(this, [this, token, progress] {
                    if (!token.stop_requested())
                        emit progressed(progress);
                });
            }};
}

void LatestJob::enqueue(std::function<Delivery(const Job &)> work)
{
    m_stop.request_stop();
    m_stop = {};
    m_pool.clear();
    m_pool.start([this, work = std::move(work), job = jobForLatest()] {
        QMetaObject::invokeMethod(this, [this, token = job.stop, delivery = work(job)] {
            if (token.stop_requested())
                return;
            m_busy = false;
            delivery();
            emit busyChanged();
        });
    });
    if (!std::exchange(m_busy, true))
        emit busyChanged();
}

} // namespace kernelpad::ui
