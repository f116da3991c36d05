#pragma once

#include "engine/base/Job.h"

#include <QObject>
#include <QThreadPool>
#include <memory>

namespace kernelpad::ui {

// Does work off the window's thread, one job at a time. Starting a job stops the one before, whose value is never
// delivered. The destructor waits for the work to notice the stop, so declare this after whatever the work uses.
class LatestJob : public QObject {
    Q_OBJECT
public:
    explicit LatestJob(QObject *parent = nullptr);
    ~LatestJob() override;

    // `work(const Job &)` owns copies of its inputs. `deliver` gets its value on the window's thread.
    template <class Work, class Deliver>
    void start(Work work, Deliver deliver)
    {
        enqueue([work = std::move(work), deliver = std::move(deliver)](const Job &job) -> Delivery {
            return [deliver, value = std::make_shared<decltype(work(job))>(work(job))] { deliver(std::move(*value)); };
        });
    }

    void cancel();
    bool isBusy() const { return m_busy; }

signals:
    void busyChanged(); // after the delivery
    void progressed(const kernelpad::Progress &progress); // at most 20 times a second

private:
    using Delivery = std::function<void()>;
    void enqueue(std::function<Delivery(const Job &)> work);
    Job jobForLatest();

    std::stop_source m_stop;
    bool m_busy = false;
    QThreadPool m_pool;
};

} // namespace kernelpad::ui
