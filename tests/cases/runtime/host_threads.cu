// One thread waits for the device, and another reads the result. With no argument each is told in a proper way.
#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <omp.h>
#include <semaphore.h>
#include <string>
#include <thread>
#include <unistd.h>
#include "expect.h"

__global__ void set(int* v, int value) { v[threadIdx.x] = value; }
__global__ void setVolatile(volatile int* flag, int* v) { *flag = 1, v[threadIdx.x] = 1; }
__global__ void publish(volatile int* flag, int* v) { *v = 7, __threadfence_system(), *flag = 1; }
int *v, *other, turn;
cudaStream_t stream, second;

void launch() { set<<<1, 32, 0, stream>>>(v, ++turn); }
void wait() { OK(cudaStreamSynchronize(stream)); }
void read() { EXPECT(v[3] == turn); }
template <class Tell, class Hear> void handOver(Tell tell, Hear hear) {
    launch();
    std::thread waiter([&] { wait(), tell(); });
    hear(), read();
    waiter.join();
}
// Only its file tells, which orders nothing that a program may rely on.
void untold() {
    std::remove("waited");
    handOver([] { std::fclose(std::fopen("waited", "w")); }, [] { while (access("waited", F_OK) != 0) usleep(100); });
}

void properWays() {
    launch(), std::thread(wait).join(), read();
    launch(), wait(), std::thread([] { read(); }).join();
    launch(), std::async(std::launch::async, wait).get(), read();
    pthread_t thread;
    launch(), pthread_create(&thread, nullptr, [](void*) -> void* { wait(), pthread_exit(nullptr); return nullptr; }, nullptr);
    pthread_join(thread, nullptr), read();
    std::atomic<bool> flag{false};
    handOver([&] { flag = true; }, [&] { while (!flag) usleep(100); });
    static volatile bool plain;
    handOver([] { plain = true; }, [] { while (!plain) usleep(100); });
    const auto initialise = [] { [[maybe_unused]] static const int value = (launch(), wait(), turn); read(); };
    std::once_flag once;
    for (const std::function<void()>& use : {std::function<void()>(initialise), std::function<void()>([&] { std::call_once(once, [] { launch(), wait(); }), read(); })}) {
        std::thread first(use);
        usleep(200000), use(), first.join();
    }
    std::promise<void> promise;
    handOver([&] { promise.set_value(); }, [&] { promise.get_future().wait(); });
    std::mutex mutex;
    std::condition_variable changed;
    bool isDone = false;
    handOver([&] { std::lock_guard lock(mutex); isDone = true, changed.notify_one(); },
             [&] { std::unique_lock lock(mutex); changed.wait(lock, [&] { return isDone; }); });
    static sem_t posted;
    sem_init(&posted, 0, 0);
    launch(), cudaLaunchHostFunc(stream, [](void*) { read(), sem_post(&posted); }, nullptr);
    sem_wait(&posted), read();
#pragma omp parallel num_threads(3)
    {
#pragma omp single
        launch();
#pragma omp single
        wait();
        read();
    }
    // What a thread has waited for is done before its later work, in any stream.
    launch();
    std::thread([] { wait(), set<<<1, 32, 0, second>>>(v, turn + 100), set<<<1, 32, 0, second>>>(v, turn); }).join();
    OK(cudaStreamSynchronize(second));
    read();
}

int main(int count, char** arguments) {
    const std::string mistake = count > 1 ? arguments[1] : "";
    int *flag, *device;
    OK(cudaMallocManaged(&v, 128));
    OK(cudaMallocHost(&other, 128));
    OK(cudaMalloc(&flag, 4));
    OK(cudaMalloc(&device, 256));
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamCreate(&second));
    if (mistake == "another_thread_waited") untold();
    if (mistake == "callback_tells_nobody") launch(), cudaLaunchHostFunc(stream, [](void*) {}, nullptr), read();
    if (mistake == "callback_in_other_stream") launch(), cudaLaunchHostFunc(second, [](void*) { read(); }, nullptr);
    if (mistake == "volatile_is_no_wait") setVolatile<<<1, 32>>>(flag, v), turn = v[0];
    if (mistake == "proper_ways") properWays();
    if (int ends[2]; mistake == "told_by_pipe" && pipe(ends) == 0)
        handOver([&] { EXPECT(write(ends[1], "", 1) == 1); }, [&] { char byte; EXPECT(read(ends[0], &byte, 1) == 1); });
    if (mistake == "long_ago") {
        for (int index = 0; index < 200; ++index) cudaMemsetAsync((char*)device + index, 1, 1, stream);
        cudaMemsetAsync(device, 2, 1, second);
    }
    if (!mistake.empty()) return cudaDeviceSynchronize();

    properWays();
    *other = 0;
    publish<<<1, 1, 0, stream>>>(other, v);
    while (!*(volatile int*)other) usleep(100);
    EXPECT(*v == 7);
    puts("ok");
}
