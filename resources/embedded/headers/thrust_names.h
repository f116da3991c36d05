// What device code takes from Thrust and CuPy, whose own headers need a host compiler, in the form of library_names.h.

//: thrust::min
namespace thrust {
template <class T>
__device__ constexpr T min(const T &a, const T &b)
{
    return b < a ? b : a;
}
} // namespace thrust

//: thrust::max
namespace thrust {
template <class T>
__device__ constexpr T max(const T &a, const T &b)
{
    return a < b ? b : a;
}
} // namespace thrust

//: thrust::swap
namespace thrust {
template <class T>
__device__ void swap(T &a, T &b)
{
    T first = a;
    a = b;
    b = first;
}
} // namespace thrust

//: thrust::complex thrust::abs thrust::arg thrust::norm thrust::conj thrust::polar thrust::proj thrust::exp thrust::log
//: thrust::log10 thrust::pow thrust::sqrt thrust::sin thrust::cos thrust::tan thrust::sinh thrust::cosh thrust::tanh
#include <cuda/std/complex>
namespace thrust {
using ::cuda::std::$;
}
__kp_mixed_complex

//: cupy/complex.cuh
#include <cuda/std/complex>
using ::cuda::std::complex;
namespace thrust {
using ::cuda::std::complex;
}
__kp_mixed_complex

// Unlike std::complex, these mix with any real type.

//: __kp_mixed_complex
#define __kp_mixed_complex
#define __kp_complex_operator(op) \
    template <class T, class U, class R = cuda::std::enable_if_t<cuda::std::is_arithmetic<U>::value && !cuda::std::is_same<T, U>::value, decltype(T() + U())>> \
    __device__ cuda::std::complex<R> operator op(const cuda::std::complex<T> &a, U b) { return cuda::std::complex<R>(a) op R(b); } \
    template <class T, class U, class R = cuda::std::enable_if_t<cuda::std::is_arithmetic<U>::value && !cuda::std::is_same<T, U>::value, decltype(T() + U())>> \
    __device__ cuda::std::complex<R> operator op(U a, const cuda::std::complex<T> &b) { return R(a) op cuda::std::complex<R>(b); }
__kp_complex_operator(+) __kp_complex_operator(-) __kp_complex_operator(*) __kp_complex_operator(/)

//: thrust::pair thrust::make_pair
#include <cuda/std/utility>
namespace thrust {
using ::cuda::std::$;
}

//: thrust::tuple thrust::make_tuple thrust::tie thrust::get thrust::tuple_size thrust::tuple_element
#include <cuda/std/tuple>
namespace thrust {
using ::cuda::std::$;
}

//: thrust::plus thrust::minus thrust::multiplies thrust::divides thrust::modulus thrust::negate thrust::less
//: thrust::less_equal thrust::greater thrust::greater_equal thrust::equal_to thrust::not_equal_to thrust::logical_and
//: thrust::logical_or thrust::logical_not thrust::bit_and thrust::bit_or thrust::bit_xor
#include <cuda/std/functional>
namespace thrust {
using ::cuda::std::$;
}

//: thrust::maximum thrust::minimum thrust::square thrust::identity
namespace thrust {
template <class T = void> struct maximum { __device__ T operator()(const T &a, const T &b) const { return a < b ? b : a; } };
template <class T = void> struct minimum { __device__ T operator()(const T &a, const T &b) const { return a < b ? a : b; } };
template <class T> struct square { __device__ T operator()(const T &a) const { return a * a; } };
template <class T> struct identity { __device__ T operator()(const T &a) const { return a; } };
template <> struct maximum<void> { template <class A, class B> __device__ auto operator()(A a, B b) const { return a < b ? b : a; } };
template <> struct minimum<void> { template <class A, class B> __device__ auto operator()(A a, B b) const { return a < b ? a : b; } };
} // namespace thrust

//: thrust::constant_iterator thrust::make_constant_iterator
namespace thrust {
template <class T> struct constant_iterator {
    T value;
    long at = 0;
    __device__ explicit constant_iterator(T each, long index = 0) : value(each), at(index) { }
    __device__ T operator*() const { return value; }
    __device__ T operator[](long) const { return value; }
    __device__ constant_iterator &operator++() { return ++at, *this; }
    __device__ constant_iterator operator+(long by) const { return constant_iterator(value, at + by); }
    __device__ long operator-(constant_iterator other) const { return at - other.at; }
    __device__ bool operator==(constant_iterator other) const { return at == other.at; }
    __device__ bool operator!=(constant_iterator other) const { return at != other.at; }
};
template <class T> __device__ constant_iterator<T> make_constant_iterator(T each) { return constant_iterator<T>(each); }
} // namespace thrust

//: thrust::transform_iterator thrust::make_transform_iterator
namespace thrust {
template <class F, class It> struct transform_iterator {
    It at;
    F change;
    __device__ transform_iterator(It first, F function) : at(first), change(function) { }
    __device__ auto operator*() const { return F(change)(*at); }
    __device__ auto operator[](long by) const { return F(change)(at[by]); }
    __device__ transform_iterator &operator++() { return ++at, *this; }
    __device__ transform_iterator operator+(long by) const { return transform_iterator(at + by, change); }
    __device__ long operator-(const transform_iterator &other) const { return at - other.at; }
    __device__ bool operator==(const transform_iterator &other) const { return at == other.at; }
    __device__ bool operator!=(const transform_iterator &other) const { return at != other.at; }
};
template <class F, class It> __device__ transform_iterator<F, It> make_transform_iterator(It first, F function) { return {first, function}; }
} // namespace thrust

//: thrust::device_pointer_cast thrust::raw_pointer_cast
namespace thrust {
template <class T> __device__ T *$(T *pointer) { return pointer; }
}

//: thrust::counting_iterator thrust::make_counting_iterator
namespace thrust {
template <class T> struct counting_iterator {
    T value;
    __device__ explicit counting_iterator(T first = T()) : value(first) { }
    __device__ T operator*() const { return value; }
    __device__ T operator[](long at) const { return T(value + at); }
    __device__ counting_iterator &operator++() { return ++value, *this; }
    __device__ counting_iterator operator+(long by) const { return counting_iterator(T(value + by)); }
    __device__ long operator-(counting_iterator other) const { return long(value) - long(other.value); }
    __device__ bool operator==(counting_iterator other) const { return value == other.value; }
    __device__ bool operator!=(counting_iterator other) const { return value != other.value; }
};
template <class T> __device__ counting_iterator<T> make_counting_iterator(T first) { return counting_iterator<T>(first); }
} // namespace thrust

// In a kernel, either policy runs an algorithm in the calling thread.

//: thrust::seq thrust::device thrust::for_each thrust::for_each_n thrust::fill thrust::fill_n thrust::sequence
//: thrust::copy thrust::copy_n thrust::copy_if thrust::remove thrust::remove_if thrust::transform thrust::reduce
//: thrust::transform_reduce thrust::inner_product thrust::exclusive_scan thrust::inclusive_scan thrust::find
//: thrust::find_if thrust::count thrust::count_if thrust::any_of thrust::none_of thrust::all_of thrust::equal
//: thrust::min_element thrust::max_element thrust::partition_point thrust::lower_bound thrust::upper_bound
//: thrust::binary_search thrust::reverse thrust::unique thrust::merge thrust::is_sorted thrust::sort
//: thrust::stable_sort thrust::sort_by_key thrust::stable_sort_by_key
namespace thrust {
struct Sequential { };
constexpr Sequential seq, device;
template <class T> __device__ T valueOf(T);
struct Less { template <class A, class B> __device__ bool operator()(const A &a, const B &b) const { return a < b; } };
struct Same { template <class A, class B> __device__ bool operator()(const A &a, const B &b) const { return a == b; } };
struct Plus { template <class A, class B> __device__ auto operator()(const A &a, const B &b) const { return a + b; } };
struct Times { template <class A, class B> __device__ auto operator()(const A &a, const B &b) const { return a * b; } };
#define __kp_value(I) decltype(valueOf(**(I *)nullptr))
template <class I> __device__ void swapAt(I a, I b) { __kp_value(I) held = *a; *a = *b; *b = held; }
template <class I, class F> __device__ I for_each(Sequential, I at, I end, F f) { for (; at != end; ++at) f(*at); return at; }
template <class I, class N, class F> __device__ I for_each_n(Sequential, I at, N n, F f) { return for_each(seq, at, at + n, f); }
template <class I, class T> __device__ void fill(Sequential, I at, I end, const T &value) { for (; at != end; ++at) *at = value; }
template <class I, class N, class T> __device__ I fill_n(Sequential, I at, N n, const T &value) { return fill(seq, at, at + n, value), at + n; }
template <class I, class T = __kp_value(I)> __device__ void sequence(Sequential, I first, I end, T start = T(0), T step = T(1)) { for (long n = 0; n < end - first; ++n) first[n] = start + step * T(n); }
template <class I, class O> __device__ O copy(Sequential, I at, I end, O to) { for (; at != end; ++at, ++to) *to = *at; return to; }
template <class I, class N, class O> __device__ O copy_n(Sequential, I at, N n, O to) { return copy(seq, at, at + n, to); }
template <class I, class O, class F> __device__ O copy_if(Sequential, I at, I end, O to, F f) { for (; at != end; ++at) if (f(*at)) *to = *at, ++to; return to; }
template <class I, class F> __device__ I remove_if(Sequential, I at, I end, F f) { I to = at; for (; at != end; ++at) if (!f(*at)) *to = *at, ++to; return to; }
template <class I, class T> __device__ I remove(Sequential, I at, I end, T value) { return remove_if(seq, at, end, [&](const __kp_value(I) &each) { return each == value; }); }
template <class I, class O, class F> __device__ O transform(Sequential, I at, I end, O to, F f) { for (; at != end; ++at, ++to) *to = f(*at); return to; }
template <class I, class J, class O, class F> __device__ O transform(Sequential, I at, I end, J other, O to, F f) { for (; at != end; ++at, ++other, ++to) *to = f(*at, *other); return to; }
template <class I, class T = __kp_value(I), class F = Plus> __device__ T reduce(Sequential, I at, I end, T sum = T(), F f = F()) { for (; at != end; ++at) sum = f(sum, *at); return sum; }
template <class I, class G, class T, class F> __device__ T transform_reduce(Sequential, I at, I end, G g, T sum, F f) { for (; at != end; ++at) sum = f(sum, g(*at)); return sum; }
template <class I, class J, class T, class F = Plus, class G = Times> __device__ T inner_product(Sequential, I at, I end, J other, T sum, F f = F(), G g = G()) { for (; at != end; ++at, ++other) sum = f(sum, g(*at, *other)); return sum; }
template <class I, class O, class T = __kp_value(I), class F = Plus> __device__ O exclusive_scan(Sequential, I at, I end, O to, T sum = T(), F f = F()) { for (; at != end; ++at, ++to) { const T next = f(sum, *at); *to = sum; sum = next; } return to; }
template <class I, class O, class F = Plus> __device__ O inclusive_scan(Sequential, I at, I end, O to, F f = F())
{
    if (at == end)
        return to;
    __kp_value(I) sum = *at;
    for (*to = sum, ++to; ++at != end; ++to)
        *to = sum = f(sum, *at);
    return to;
}
template <class I, class F> __device__ I find_if(Sequential, I at, I end, F f) { while (at != end && !f(*at)) ++at; return at; }
template <class I, class T> __device__ I find(Sequential, I at, I end, const T &value) { while (at != end && !(*at == value)) ++at; return at; }
template <class I, class F> __device__ long count_if(Sequential, I at, I end, F f) { long n = 0; for (; at != end; ++at) n += bool(f(*at)); return n; }
template <class I, class T> __device__ long count(Sequential, I at, I end, const T &value) { long n = 0; for (; at != end; ++at) n += *at == value; return n; }
template <class I, class F> __device__ bool any_of(Sequential, I at, I end, F f) { return find_if(seq, at, end, f) != end; }
template <class I, class F> __device__ bool none_of(Sequential, I at, I end, F f) { return !any_of(seq, at, end, f); }
template <class I, class F> __device__ bool all_of(Sequential, I at, I end, F f) { return count_if(seq, at, end, f) == end - at; }
template <class I, class J, class F = Same> __device__ bool equal(Sequential, I at, I end, J other, F f = F()) { while (at != end && f(*at, *other)) ++at, ++other; return at == end; }
template <class I, class F = Less> __device__ I min_element(Sequential, I at, I end, F f = F()) { I best = at; for (; at != end; ++at) if (f(*at, *best)) best = at; return best; }
template <class I, class F = Less> __device__ I max_element(Sequential, I at, I end, F f = F()) { I best = at; for (; at != end; ++at) if (f(*best, *at)) best = at; return best; }
template <class I, class F> __device__ I partition_point(Sequential, I first, I end, F f)
{
    for (long n = end - first; n > 0;)
        if (f(first[n / 2]))
            first = first + (n / 2 + 1), n -= n / 2 + 1;
        else
            n /= 2;
    return first;
}
template <class I, class T, class F = Less> __device__ I lower_bound(Sequential, I at, I end, const T &value, F f = F()) { return partition_point(seq, at, end, [&](const __kp_value(I) &each) { return f(each, value); }); }
template <class I, class T, class F = Less> __device__ I upper_bound(Sequential, I at, I end, const T &value, F f = F()) { return partition_point(seq, at, end, [&](const __kp_value(I) &each) { return !f(value, each); }); }
template <class I, class T, class F = Less> __device__ bool binary_search(Sequential, I at, I end, const T &value, F f = F()) { at = lower_bound(seq, at, end, value, f); return at != end && !f(value, *at); }
template <class I> __device__ void reverse(Sequential, I at, I end) { for (long n = 0; n < (end - at) / 2; ++n) swapAt(at + n, at + (end - at - 1 - n)); }
template <class I, class F = Same> __device__ I unique(Sequential, I first, I end, F f = F()) { long kept = 0; for (long n = 0; n < end - first; ++n) if (n == 0 || !f(first[kept - 1], first[n])) first[kept++] = first[n]; return first + kept; }
template <class I, class J, class O, class F = Less> __device__ O merge(Sequential, I a, I endA, J b, J endB, O to, F f = F()) { for (; a != endA && b != endB; ++to) if (f(*b, *a)) *to = *b, ++b; else *to = *a, ++a; return copy(seq, b, endB, copy(seq, a, endA, to)); }
template <class I, class F = Less> __device__ bool is_sorted(Sequential, I first, I end, F f = F()) { for (long n = 1; n < end - first; ++n) if (f(first[n], first[n - 1])) return false; return true; }
// Insertion, which is stable and needs no memory. It suits the short rows that one thread sorts.
template <class I, class F, class Swap> __device__ void sortBySwaps(I first, I end, F f, Swap swap) { for (long n = 1; n < end - first; ++n) for (long k = n; k > 0 && f(first[k], first[k - 1]); --k) swap(k); }
template <class I, class F = Less> __device__ void stable_sort(Sequential, I first, I end, F f = F()) { sortBySwaps(first, end, f, [&](long k) { swapAt(first + k, first + (k - 1)); }); }
template <class I, class V, class F = Less> __device__ void stable_sort_by_key(Sequential, I first, I end, V values, F f = F()) { sortBySwaps(first, end, f, [&](long k) { swapAt(first + k, first + (k - 1)), swapAt(values + k, values + (k - 1)); }); }
template <class I, class F = Less> __device__ void sort(Sequential, I first, I end, F f = F()) { stable_sort(seq, first, end, f); }
template <class I, class V, class F = Less> __device__ void sort_by_key(Sequential, I first, I end, V values, F f = F()) { stable_sort_by_key(seq, first, end, values, f); }
} // namespace thrust

//: thrust::distance
namespace thrust {
template <class I> __device__ long distance(I first, I end) { return end - first; }
}

// These give the numbers that Thrust's own give.

//: thrust::default_random_engine thrust::minstd_rand thrust::uniform_real_distribution thrust::uniform_int_distribution
//: thrust::normal_distribution thrust::random
namespace thrust {
inline namespace random {
struct minstd_rand {
    typedef unsigned result_type;
    static constexpr unsigned min = 1, max = 2147483646;
    unsigned state;
    __device__ explicit minstd_rand(unsigned first = 1) { seed(first); }
    __device__ void seed(unsigned first = 1) { state = first % (max + 1) == 0 ? 1 : first % (max + 1); }
    __device__ unsigned operator()() { return state = state * 48271ULL % (max + 1); }
    __device__ void discard(unsigned long long n)
    {
        for (unsigned long long factor = 48271; n > 0; n /= 2, factor = factor * factor % (max + 1))
            state = n % 2 ? state * factor % (max + 1) : state;
    }
};
typedef minstd_rand default_random_engine;
template <class T = double> struct uniform_real_distribution {
    T low, high;
    __device__ explicit uniform_real_distribution(T a = 0, T b = 1) : low(a), high(b) { }
    template <class E> __device__ T operator()(E &engine) const { return T(engine() - E::min) / (T(1) + T(E::max - E::min)) * (high - low) + low; }
};
template <class T = int> struct uniform_int_distribution {
    T low, high;
    __device__ explicit uniform_int_distribution(T a = 0, T b = 2147483647) : low(a), high(b) { }
    template <class E> __device__ T operator()(E &engine) const { return T(uniform_real_distribution<double>(low, high + 1.0)(engine)); }
};
template <class T = double> struct normal_distribution {
    T centre, spread;
    __device__ explicit normal_distribution(T mean = 0, T deviation = 1) : centre(mean), spread(deviation) { }
    template <class E> __device__ T operator()(E &engine) const
    {
        const unsigned range = E::max - E::min, drawn = engine() - E::min;
        const bool isUpper = drawn > range / 2;
        const T step = T(1.0 / range), tail = T(isUpper ? range - drawn : drawn) * step + step / 2;
        return centre + spread * T(isUpper ? 1.4142135623730950488 : -1.4142135623730950488) * erfcinv(2 * tail);
    }
};
} // namespace random
} // namespace thrust
