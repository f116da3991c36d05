// What every fill and check formula sees.
#define initial(buffer) kp_initial_##buffer

// As a return type, converts each returned value as a cast would.
template <class T> struct kp_cast {
    T value;
    template <class From> __device__ kp_cast(const From &from) : value(static_cast<T>(from)) { }
};

// A field of a packed struct may be misaligned.
template <bool aligned, class T> __device__ void kp_store(char *to, const T &value)
{
    if (aligned)
        *reinterpret_cast<T *>(to) = value;
    else
        memcpy(to, &value, sizeof value);
}

__host__ __device__ constexpr long long cdiv(long long a, long long b) { return (a + b - 1) / b; }

// CUDA has no min or max for an int beside a long long, which is what `min(i, 5)` is.
template <class A, class B> __host__ __device__ constexpr auto min(A a, B b) -> decltype(a + b) { return b < a ? b : a; }
template <class A, class B> __host__ __device__ constexpr auto max(A a, B b) -> decltype(a + b) { return a < b ? b : a; }
