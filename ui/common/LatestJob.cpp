#include "ui/common/LatestJob.h"

#include <QTimer>
#include <mutex>
#include <optional>
#include <utility>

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
    struct Mailbox {
        std::mutex mutex;
        std::optional<Progress> newest;
    };
    const auto mailbox = std::make_shared<Mailbox>();
    const std::stop_token token = m_stop.get_token();
    const auto collect = [this, mailbox, token] {
        std::unique_lock lock(mailbox->mutex);
        const Progress progress = *std::exchange(mailbox->newest, std::nullopt);
        lock.unlock();
        if (m_busy && !token.stop_requested())
            emit progressed(progress);
    };
    // Reports that come while one is waiting take its place, so the last is never dropped.
    return {token, [this, mailbox, collect](const Progress &progress) {
                const std::scoped_lock lock(mailbox->mutex);
                if (!std::exchange(mailbox->newest, progress))
                    QMetaObject::invokeMethod(
                        this, [this, collect] { QTimer::singleShot(std::chrono::milliseconds(50), this, collect); });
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
