// Pointers to rows that are kept in memory, returned or chosen.
#include "twins.cuh"

#include <cuda/std/span>

struct Span {
    int *items;
    int count;
};

struct Grid {
    int cells[4][8];

    __device__ int *operator[](int y) { return cells[y]; }
};

struct Account {
    int recent[4];
    int history[4];
    int total;

    __device__ int *older() { return history; }
};

struct Node {
    int *row;
};

KERNEL(rowInLocalTable, 2, 3)
{
    __shared__ int tile[4][8];
    int *rows[4];
    for (int y = 0; y < in[3]; ++y)
        rows[y] = tile[y];
    rows[T][in[EITHER(7, 6)]] = 1; // out_of_bounds
}

KERNEL(rowInTableOfConstants, 1, 1)
{
    __shared__ int tile[4][8];
    int *rows[2] = {tile[1], tile[2]};
    rows[1][in[EITHER(7, 6)]] = 1; // out_of_bounds
}

KERNEL(rowInSharedTable, 2, 64)
{
    __shared__ int tile[4][8];
    __shared__ int *rows[4];
    if (T >= 60)
        rows[T - 60] = tile[T - 60];
    __syncthreads();
    if (T == 1)
        rows[2][in[0] - EITHER(2, 1)] = 1; // out_of_bounds
}

__device__ int table[4][8];

KERNEL(rowInGlobalMemory, 1, 64)
{
    Node *nodes = reinterpret_cast<Node *>(out);
    if (T == 40)
        nodes[0].row = table[in[0]];
    __syncthreads();
    if (T == 0)
        nodes[0].row[in[EITHER(7, 6)]] = 1; // out_of_bounds
}

KERNEL(rowInCopiedSpan, 1, 2)
{
    __shared__ int tile[8][8];
    const Span first{tile[2 * T + 1], EITHER(9, 8)};
    Span second = first;
    second.items[second.count - 1] = 1; // out_of_bounds
}

KERNEL(rowInSpanByValue, 1, 2)
{
    __shared__ int tile[8][8];
    const auto clear = [](Span span) {
        for (int k = 0; k EITHER(<=, <) span.count; ++k)
            span.items[k] = 0; // out_of_bounds
    };
    clear({tile[2 * T + 1], in[7]});
}

KERNEL(localRowInSpanByReference, 1, 2)
{
    int sums[3][4] = {};
    const auto last = [](const Span &span) {
        return span.items[span.count - EITHER(0, 1)]; // out_of_bounds
    };
    const Span span{sums[in[0]], 4};
    const Span copy = span;
    out[T] = last(copy);
}

KERNEL(rowInLibrarySpan, 1, 2)
{
    __shared__ int tile[8][8];
    const cuda::std::span<int> span(tile[2 * T + 1], EITHER(9, 8));
    for (int &item : span)
        item = 1; // out_of_bounds
}

KERNEL(rowCapturedByValue, 1, 2)
{
    __shared__ int tile[8][8];
    int *row = tile[2 * T + 1];
    const auto set = [=](int x) {
        row[x] = 1; // out_of_bounds
    };
    set(in[EITHER(7, 6)]);
}

KERNEL(rowCapturedByReference, 1, 2)
{
    __shared__ int tile[8][8];
    int *at = tile[2 * T + 1];
    const auto put = [&](int value) {
        *at++ = value; // out_of_bounds
    };
    for (int k = 0; k < in[EITHER(8, 7)]; ++k)
        put(k);
}

KERNEL(rowFromSubscriptOperator, 1, 2)
{
    __shared__ Grid grid;
    grid[T + 1][in[EITHER(7, 6)]] = 1; // out_of_bounds
}

KERNEL(memberFromFunction, 1, 2)
{
    Account account = {};
    account.older()[in[EITHER(3, 2)]] = 1; // out_of_bounds
    out[T] = account.total;
}

KERNEL(pointerToFirstMember, 1, 2)
{
    const Account *accounts = reinterpret_cast<Account *>(in);
    __shared__ Account staged[2];
    staged[T] = accounts[T];
    const int *recent = staged[T].recent;
    out[T] = recent[in[EITHER(3, 2)]]; // out_of_bounds
}

KERNEL(rowChosenByBranch, 1, 2)
{
    __shared__ int tile[8][8];
    int *row = T == 0 ? tile[in[0]] : tile[in[2]];
    row[in[EITHER(7, 6)]] = 1; // out_of_bounds
}

KERNEL(rowsSwappedEachTurn, 1, 8)
{
    __shared__ int lines[4][8];
    int *from = lines[1], *to = lines[2];
    lines[1][T] = lines[2][T] = lines[3][T] = T;
    for (int turn = 0; turn < in[1]; ++turn) {
        __syncthreads();
        to[T] = from[turn == 1 ? EITHER(T + 1, (T + 1) % 8) : T]; // out_of_bounds
        int *spare = from;
        from = to;
        to = spare;
    }
}

KERNEL(flatPointersTakeTheirPlaces, 1, 1)
{
    __shared__ int tile[4][8];
    int *rows[2];
    rows[in[0]] = tile[in[0]];
    rows[1][7] = 1;
    rows[in[0]] = &tile[in[0]][0];
    rows[0] = tile[0];
    rows[1][in[20]] = rows[0][in[30]] = 1;
    Span span{tile[in[1]], 8};
    span.items[7] = 1;
    span = {&tile[0][0] + 16, 16};
    span.items[span.count - 1] = 1;
}

KERNEL(castsBesideSubscripts, 1, 32)
{
    __shared__ int first[4][8], second[4][8];
    second[T / 8][T % 8] = T;
    ((int *)first)[T] = second[T / 8][T % 8];
    out[T] = reinterpret_cast<int *>(first)[T] + first[T / 8][T % 8];
    out[T] += (*first)[T] + second[T / 8][T % 8];
    out[T] += *(*first + T) + second[T / 8][T % 8];
}

KERNEL(localArrayBehindCopiedSpan, 1, 2)
{
    int first[4] = {}, second[4] = {}, third[4] = {};
    const Span span{second, 4};
    const Span copy = span;
    copy.items[in[EITHER(3, 2)]] = 1; // out_of_bounds
    out[T] = first[T] + second[T] + third[T];
}

KERNEL(memberBehindThis, 1, 2)
{
    struct Stack {
        int size;
        int items[4];
        int spare;

        __device__ void push(int item)
        {
            items[size++] = item; // out_of_bounds
        }
    };
    Stack stack = {};
    for (int k = 0; k < in[EITHER(4, 3)]; ++k)
        stack.push(k);
    out[T] = stack.spare;
}

KERNEL(memberBehindParameter, 1, 2)
{
    const auto note = [](Account *account, int day) {
        account->history[day] = 1; // out_of_bounds
    };
    Account account = {};
    note(&account, in[EITHER(3, 2)]);
    out[T] = account.total;
}

__constant__ int taps[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};

KERNEL(referenceToRow, 1, 32)
{
    const int(&row)[3] = taps[in[0]];
    out[T] = row[T % EITHER(4, 3)]; // out_of_bounds
}

#define CELL(y, x) cells[y][x]

KERNEL(rowInMacro, 1, 8)
{
    __shared__ int cells[4][8];
    CELL(1, T + EITHER(1, 0)) = 1; // out_of_bounds
}
