// Accesses for which the host compiler makes no hook. With an argument the host does not wait for the kernel before
// that one, and with `cured` after it, it follows the finding's advice. With none, correct look-alikes.
#include <atomic>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <string>
#include <thread>
#include <unistd.h>
#include "expect.h"

constexpr int n = 64;
struct Item { int id; float value; };
struct Large { double parts[9]; };
struct State { int count; char name[60]; Item items[n]; };
__global__ void compute(State* s) { s->items[threadIdx.x].value = threadIdx.x + 1; }
__global__ void total(const Large* v, double* sum) { atomicAdd(sum, v[threadIdx.x].parts[8]); }
__global__ void shout(char* text) { text[threadIdx.x] -= 32; }
__global__ void increase(int* v) { ++v[threadIdx.x]; }
[[gnu::noipa]] void show(Item item) { printf("%d %g\n", item.id, item.value); }
[[gnu::noipa]] Large make(double last) { return {0, 0, 0, 0, 0, 0, 0, 0, last}; }
template <class T> T* managed(int count) {
    T* made;
    OK(cudaMallocManaged(&made, count * sizeof(T)));
    return (T*)memset(made, 0, count * sizeof(T));
}
void correct(State* s, int* pinned, int* v);
void anyData();
void otherCalls(State* s);
int main(int count, char** arguments) {
    const std::string mistake = count > 1 ? arguments[1] : "";
    const auto cure = [&] { if (count > 2) OK(cudaDeviceSynchronize()); };
    State* s = managed<State>(1);
    Large* large = managed<Large>(n);
    char* text = strcpy(managed<char>(1000), "hello");
    int *pinned, *v;
    OK(cudaMallocHost(&pinned, 2 * n * sizeof(int)));
    OK(cudaMalloc(&v, n * sizeof(int)));
    s->count = n;
    const auto is = [&](const char* name) { return mistake == name || mistake == "all"; };
    if (is("passed_struct")) { compute<<<1, n>>>(s), cure(); if (s->count > 0) show(s->items[n - 1]); }
    if (is("returned_struct")) total<<<1, n>>>(large, managed<double>(1)), cure(), large[count] = make(1);
    if (is("printed_string")) shout<<<1, 5>>>(text), cure(), printf("%s!\n", text);
    if (is("scanned_number")) total<<<1, n>>>(large, managed<double>(1)), cure(), sscanf("1", "%lf", large->parts + 8);
    if (is("written_to_file")) compute<<<1, 1>>>(s), cure(), write(open("out", O_WRONLY | O_CREAT, 0600), s, sizeof *s);
    if (is("passed_after_free")) { if (count < 3) OK(cudaFree(s)); show(s->items[0]); }
    if (is("later_stream")) {
        OK(cudaMemset(v, 0, n * sizeof(int)));
        cudaStream_t stream;
        OK(cudaStreamCreateWithFlags(&stream, count > 2 ? cudaStreamDefault : cudaStreamNonBlocking));
        increase<<<1, n, 0, stream>>>(v);
    }
    if (mistake == "callback_waits_for_host") { // no mistake
        static std::atomic<bool> isOpen;
        OK(cudaLaunchHostFunc(0, [](void*) { while (!isOpen) usleep(1000); }, nullptr));
        compute<<<1, n>>>(s);
        EXPECT(cudaStreamQuery(0) == cudaErrorNotReady);
        isOpen = true;
        OK(cudaDeviceSynchronize());
        EXPECT(s->items[1].value == 2);
    }
    if (mistake == "registered_memory_is_partial") {
        static State own;
        OK(cudaHostRegister(&own, sizeof own, 0));
        compute<<<1, n>>>(&own), show(own.items[1]);
    }
    if (is("large_array_unfilled")) {
        int* many;
        OK(cudaMallocManaged(&many, 1 << 21));
        for (int index = 0; index < (1 << 19) - (count < 3); ++index) many[index] = index;
        increase<<<1, n>>>(many + (1 << 19) - n);
    }
    if (mistake == "other_calls_of_the_system") otherCalls(s);
    if (mistake.empty()) correct(s, pinned, v), anyData(), puts("ok");
}

// The host and the system use the bytes beside those that the device is using.
void correct(State* s, int* pinned, int* v) {
    strcpy(s->name, "state");
    compute<<<1, n>>>(s);
    for (int index = 0; index < s->count; ++index) s->items[index].id = index;
    std::ofstream("data").write(std::string(20000, 'x').data(), 20000);
    const int file = open("data", O_RDONLY);
    EXPECT(read(file, s->name, 5) == 5);
    OK(cudaDeviceSynchronize());
    show(s->items[1]);
    memset(pinned, 0, n * sizeof(int));
    for (int round = 0; round < 20; ++round) {
        int *full = pinned + round % 2 * n, *next = pinned + (round + 1) % 2 * n;
        std::thread reader([&] { EXPECT(pread(file, next, n * sizeof(int), 0) == n * sizeof(int)); });
        OK(cudaMemcpyAsync(v, full, n * sizeof(int), cudaMemcpyHostToDevice));
        reader.join();
        EXPECT(std::filebuf().open("data", std::ios::in)->sgetn((char*)next, 8) == 8);
        OK(cudaDeviceSynchronize());
    }
}

// No value may be taken for the marker of unwritten words, however it gets into an array.
void anyData() {
    struct Bits { unsigned low : 3, rest : 29; };
    struct Pixel { unsigned char r, g, b; };
    for (int value = 0; value < 256; ++value) {
        volatile Bits* bits = (Bits*)malloc(100);
        bits->low = value % 8;
        EXPECT(bits->low == value % 8);
        Pixel *pixels = (Pixel*)malloc(300), pixel{1, 2, (unsigned char)value};
        for (int index = 0; index < 3; ++index) pixels[index] = pixel;
        EXPECT(((volatile Pixel*)pixels)[2].b == value);
        volatile unsigned char* bytes = (unsigned char*)malloc(100);
        for (int index = 0; index < 9; ++index) {
            sscanf(std::to_string(value).c_str(), "%hhu", (unsigned char*)bytes + index);
            EXPECT(bytes[index] == value);
        }
        const std::vector<unsigned> same(n, value == 0 ? 0x0bad0bad : 0x01010101u * value);
        EXPECT(*(volatile unsigned*)&same[5] == same.back() && same.back() != 0);
    }
}

#include <csignal>
#include <sys/time.h>
#include <sys/wait.h>
__global__ void printAndCompute(State* s) { s->items[0].value = 1, printf("\n"); }

// None of these may fail or hang because pages are protected, or because the runtime has threads.
void otherCalls(State* s) {
    static const int null = open("/dev/null", O_WRONLY);
    static std::atomic<bool> isDone;
    strcpy(s->name, "/dev/null");
    compute<<<1, n>>>(s);
    EXPECT(fopen(s->name, "r") != nullptr);
    std::thread printer([&] { while (!isDone) printf("%.1s", s->name), write(null, "x", 1), usleep(20); });
    for (int round = 0; round < 20; ++round) {
        printAndCompute<<<1, 1>>>(s);
        OK(cudaDeviceSynchronize());
        if (fork() == 0) _exit(write(null, "x", 1) != 1);
        int status = 1;
        EXPECT(wait(&status) > 0 && status == 0);
    }
    isDone = true, printer.join();

    signal(SIGVTALRM, [](int) { write(null, "x", 1); });
    const itimerval often{{0, 200}, {0, 200}}, never{};
    setitimer(ITIMER_VIRTUAL, &often, nullptr);
    for (int turn = 0; turn < 300000; ++turn) write(null, "x", 1);
    setitimer(ITIMER_VIRTUAL, &never, nullptr);

    struct Tally { int* to = nullptr; ~Tally() { *to = 7; } };
    OK(cudaLaunchHostFunc(0, [](void* to) { thread_local Tally tally; tally.to = (int*)to; }, managed<int>(1)));
    compute<<<1, n>>>(s);
    signal(SIGSEGV, [](int) { _exit(9); });
    EXPECT(s->name[0] == '/');
    OK(cudaDeviceSynchronize());

    sigset_t alarms;
    sigemptyset(&alarms), sigaddset(&alarms, SIGALRM), sigprocmask(SIG_BLOCK, &alarms, nullptr);
    kill(getpid(), SIGALRM), usleep(10000);
    int taken = 0;
    EXPECT(sigwait(&alarms, &taken) == 0 && taken == SIGALRM);
}
