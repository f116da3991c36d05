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
    __device__ cuda::std::complex<R> operator op(U a, const cuda::std::complex<T> &b) { return R(a) op cuda::std::complex<R>(b); } \
    template <class T, class U, class R = cuda::std::enable_if_t<!cuda::std::is_same<T, U>::value, decltype(T() + U())>> \
    __device__ cuda::std::complex<R> operator op(const cuda::std::complex<T> &a, const cuda::std::complex<U> &b) { return cuda::std::complex<R>(a) op cuda::std::complex<R>(b); }
#define __kp_complex_comparison(op) \
    template <class T, class U, class R = cuda::std::enable_if_t<cuda::std::is_arithmetic<U>::value && !cuda::std::is_same<T, U>::value, decltype(T() + U())>> \
    __device__ bool operator op(const cuda::std::complex<T> &a, U b) { return cuda::std::complex<R>(a) op R(b); }
__kp_complex_comparison(==) __kp_complex_comparison(!=)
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

// An iterator has operator*, move(steps) and stepsFrom(other), and gets its other operators from this.

//: __kp_iterator
namespace thrust {
template <class It> struct __kp_iterator {
    __device__ decltype(auto) operator[](long at) const { return *(static_cast<const It &>(*this) + at); }
    __device__ friend It &operator+=(It &it, long by) { return it.move(by), it; }
    __device__ friend It &operator-=(It &it, long by) { return it += -by; }
    __device__ friend It &operator++(It &it) { return it += 1; }
    __device__ friend It &operator--(It &it) { return it -= 1; }
    __device__ friend It operator++(It &it, int) { return (it += 1) - 1; }
    __device__ friend It operator--(It &it, int) { return (it -= 1) + 1; }
    __device__ friend It operator+(It it, long by) { return it += by; }
    __device__ friend It operator+(long by, It it) { return it += by; }
    __device__ friend It operator-(It it, long by) { return it -= by; }
    __device__ friend long operator-(const It &a, const It &b) { return a.stepsFrom(b); }
    __device__ friend bool operator==(const It &a, const It &b) { return a - b == 0; }
    __device__ friend bool operator!=(const It &a, const It &b) { return a - b != 0; }
    __device__ friend bool operator<(const It &a, const It &b) { return a - b < 0; }
    __device__ friend bool operator>(const It &a, const It &b) { return a - b > 0; }
    __device__ friend bool operator<=(const It &a, const It &b) { return a - b <= 0; }
    __device__ friend bool operator>=(const It &a, const It &b) { return a - b >= 0; }
};
#define __kp_follows(It, member) \
    __device__ void move(long by) { member += by; } \
    __device__ long stepsFrom(const It &other) const { return member - other.member; }
} // namespace thrust

// What an algorithm holds of an element: a copy, also where the iterator gives a tuple of references.

//: __kp_value
namespace thrust {
template <class T> __device__ T valueOf(T);
template <class T, class = void> struct ValueOf { typedef T type; };
#define __kp_value(I) typename ValueOf<decltype(valueOf(**(I *)nullptr))>::type
}

//: thrust::constant_iterator thrust::make_constant_iterator
namespace thrust {
template <class T> struct constant_iterator : __kp_iterator<constant_iterator<T>> {
    T value;
    long at;
    __device__ explicit constant_iterator(T each, long index = 0) : value(each), at(index) { }
    __device__ T operator*() const { return value; }
    __kp_follows(constant_iterator, at)
};
template <class T> __device__ constant_iterator<T> make_constant_iterator(T each, long index = 0) { return constant_iterator<T>(each, index); }
} // namespace thrust

//: thrust::counting_iterator thrust::make_counting_iterator
namespace thrust {
template <class T> struct counting_iterator : __kp_iterator<counting_iterator<T>> {
    T value;
    __device__ explicit counting_iterator(T first = T()) : value(first) { }
    __device__ T operator*() const { return value; }
    __device__ void move(long by) { value += by; }
    __device__ long stepsFrom(counting_iterator other) const { return long(value) - long(other.value); }
};
template <class T> __device__ counting_iterator<T> make_counting_iterator(T first) { return counting_iterator<T>(first); }
} // namespace thrust

//: thrust::transform_iterator thrust::make_transform_iterator
namespace thrust {
template <class F, class It> struct transform_iterator : __kp_iterator<transform_iterator<F, It>> {
    It at;
    F change;
    __device__ transform_iterator(It first, F function = F()) : at(first), change(function) { }
    __device__ auto operator*() const { return F(change)(*at); }
    __kp_follows(transform_iterator, at)
};
template <class F, class It> __device__ transform_iterator<F, It> make_transform_iterator(It first, F function) { return {first, function}; }
} // namespace thrust

//: thrust::permutation_iterator thrust::make_permutation_iterator
namespace thrust {
template <class It, class Indices> struct permutation_iterator : __kp_iterator<permutation_iterator<It, Indices>> {
    Indices at;
    It elements;
    __device__ permutation_iterator(It first, Indices indices) : at(indices), elements(first) { }
    __device__ decltype(auto) operator*() const { return elements[*at]; }
    __kp_follows(permutation_iterator, at)
};
template <class It, class Indices> __device__ permutation_iterator<It, Indices> make_permutation_iterator(It first, Indices indices) { return {first, indices}; }
} // namespace thrust

//: thrust::reverse_iterator thrust::make_reverse_iterator
namespace thrust {
template <class It> struct reverse_iterator : __kp_iterator<reverse_iterator<It>> {
    It after;
    __device__ explicit reverse_iterator(It end) : after(end) { }
    __device__ It base() const { return after; }
    __device__ decltype(auto) operator*() const { return *(after - 1); }
    __device__ void move(long by) { after -= by; }
    __device__ long stepsFrom(const reverse_iterator &other) const { return other.after - after; }
};
template <class It> __device__ reverse_iterator<It> make_reverse_iterator(It end) { return reverse_iterator<It>(end); }
} // namespace thrust

//: thrust::discard_iterator thrust::make_discard_iterator
namespace thrust {
struct Discarded { template <class T> __device__ const T &operator=(const T &value) const { return value; } };
template <class System = void> struct discard_iterator : __kp_iterator<discard_iterator<System>> {
    long at;
    __device__ discard_iterator(long index = 0) : at(index) { }
    __device__ Discarded operator*() const { return {}; }
    __kp_follows(discard_iterator, at)
};
template <class = void> __device__ discard_iterator<> make_discard_iterator(long index = 0) { return index; }
} // namespace thrust

//: thrust::zip_iterator thrust::make_zip_iterator
#include <cuda/std/tuple>
namespace thrust {
template <class Tuple> struct zip_iterator;
template <class... Its> struct zip_iterator<::cuda::std::tuple<Its...>> : __kp_iterator<zip_iterator<::cuda::std::tuple<Its...>>> {
    typedef ::cuda::std::tuple<__kp_value(Its)...> value_type;
    ::cuda::std::tuple<Its...> at;
    __device__ zip_iterator(::cuda::std::tuple<Its...> first) : at(first) { }
    __device__ const auto &get_iterator_tuple() const { return at; }
    __device__ auto operator*() const { return ::cuda::std::apply([](const Its &...each) { return ::cuda::std::tuple<decltype(*each)...>(*each...); }, at); }
    __device__ void move(long by) { ::cuda::std::apply([&](Its &...each) { ((each += by), ...); }, at); }
    __device__ long stepsFrom(const zip_iterator &other) const { return ::cuda::std::get<0>(at) - ::cuda::std::get<0>(other.at); }
};
template <class... Ts> struct ValueOf<::cuda::std::tuple<Ts...>> { typedef ::cuda::std::tuple<typename ValueOf<::cuda::std::decay_t<Ts>>::type...> type; };
template <class... Its> __device__ zip_iterator<::cuda::std::tuple<Its...>> make_zip_iterator(::cuda::std::tuple<Its...> first) { return first; }
template <class... Its> __device__ zip_iterator<::cuda::std::tuple<Its...>> make_zip_iterator(Its... first) { return ::cuda::std::tuple<Its...>(first...); }
} // namespace thrust

//: thrust::device_ptr thrust::device_pointer_cast thrust::raw_pointer_cast
namespace thrust {
template <class T> struct device_ptr : __kp_iterator<device_ptr<T>> {
    T *pointer;
    __device__ explicit device_ptr(T *raw = nullptr) : pointer(raw) { }
    template <class U> __device__ device_ptr(device_ptr<U> other) : pointer(other.pointer) { }
    __device__ T *get() const { return pointer; }
    __device__ T &operator*() const { return *pointer; }
    __kp_follows(device_ptr, pointer)
};
template <class T> __device__ device_ptr<T> device_pointer_cast(T *pointer) { return device_ptr<T>(pointer); }
template <class T> __device__ T *raw_pointer_cast(T *pointer) { return pointer; }
template <class T> __device__ T *raw_pointer_cast(device_ptr<T> pointer) { return pointer.get(); }
} // namespace thrust

// In a kernel, either policy runs an algorithm in the calling thread.

//: thrust::seq thrust::device thrust::for_each thrust::for_each_n thrust::fill thrust::fill_n thrust::sequence
//: thrust::copy thrust::copy_n thrust::copy_if thrust::remove thrust::remove_if thrust::transform thrust::reduce
//: thrust::transform_reduce thrust::inner_product thrust::exclusive_scan thrust::inclusive_scan thrust::find
//: thrust::find_if thrust::count thrust::count_if thrust::any_of thrust::none_of thrust::all_of thrust::equal
//: thrust::min_element thrust::max_element thrust::partition_point thrust::lower_bound thrust::upper_bound
//: thrust::binary_search thrust::reverse thrust::unique thrust::merge thrust::is_sorted thrust::sort
//: thrust::stable_sort thrust::sort_by_key thrust::stable_sort_by_key thrust::adjacent_difference thrust::replace
//: thrust::replace_if thrust::tabulate thrust::generate thrust::gather thrust::scatter thrust::swap_ranges
//: thrust::unique_copy thrust::reverse_copy thrust::set_intersection thrust::set_union thrust::set_difference
namespace thrust {
struct Sequential { };
constexpr Sequential seq, device;
struct Less { template <class A, class B> __device__ bool operator()(const A &a, const B &b) const { return a < b; } };
struct Same { template <class A, class B> __device__ bool operator()(const A &a, const B &b) const { return a == b; } };
struct Plus { template <class A, class B> __device__ auto operator()(const A &a, const B &b) const { return a + b; } };
struct Times { template <class A, class B> __device__ auto operator()(const A &a, const B &b) const { return a * b; } };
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
template <class I, class O> __device__ O adjacent_difference(Sequential, I at, I end, O to) { __kp_value(I) before{}; for (I first = at; at != end; ++at, ++to) { const __kp_value(I) value = *at; *to = at == first ? value : value - before; before = value; } return to; }
template <class I, class F, class T> __device__ void replace_if(Sequential, I at, I end, F f, const T &with) { for (; at != end; ++at) if (f(*at)) *at = with; }
template <class I, class T> __device__ void replace(Sequential, I at, I end, T old, T with) { for (; at != end; ++at) if (*at == old) *at = with; }
template <class I, class F> __device__ void tabulate(Sequential, I first, I end, F f) { for (long n = 0; n < end - first; ++n) first[n] = f(n); }
template <class I, class F> __device__ void generate(Sequential, I at, I end, F f) { for (; at != end; ++at) *at = f(); }
template <class M, class I, class O> __device__ O gather(Sequential, M at, M end, I from, O to) { for (; at != end; ++at, ++to) *to = from[*at]; return to; }
template <class I, class M, class O> __device__ void scatter(Sequential, I at, I end, M index, O to) { for (; at != end; ++at, ++index) to[*index] = *at; }
template <class I> __device__ I swap_ranges(Sequential, I at, I end, I other) { for (; at != end; ++at, ++other) swapAt(at, other); return other; }
template <class I, class O, class F = Same> __device__ O unique_copy(Sequential, I at, I end, O to, F f = F()) { while (at != end) { const __kp_value(I) kept = *at; *to = kept, ++to; while (++at != end && f(kept, *at)) { } } return to; }
template <class I, class O> __device__ O reverse_copy(Sequential, I first, I end, O to) { for (; end != first; ++to) *to = *--end; return to; }
template <class I, class J, class O, class F = Less> __device__ O set_intersection(Sequential, I a, I endA, J b, J endB, O to, F f = F()) { while (a != endA && b != endB) if (f(*a, *b)) ++a; else if (f(*b, *a)) ++b; else *to = *a, ++to, ++a, ++b; return to; }
template <class I, class J, class O, class F = Less> __device__ O set_difference(Sequential, I a, I endA, J b, J endB, O to, F f = F()) { while (a != endA && b != endB) if (f(*a, *b)) *to = *a, ++to, ++a; else if (f(*b, *a)) ++b; else ++a, ++b; return copy(seq, a, endA, to); }
template <class I, class J, class O, class F = Less> __device__ O set_union(Sequential, I a, I endA, J b, J endB, O to, F f = F()) { for (; a != endA && b != endB; ++to) if (f(*a, *b)) *to = *a, ++a; else if (f(*b, *a)) *to = *b, ++b; else *to = *a, ++a, ++b; return copy(seq, b, endB, copy(seq, a, endA, to)); }
// Insertion, which is stable and needs no memory. It suits the short rows that one thread sorts.
template <class I, class F, class Swap> __device__ void sortBySwaps(I first, I end, F f, Swap swap) { for (long n = 1; n < end - first; ++n) for (long k = n; k > 0 && f(first[k], first[k - 1]); --k) swap(k); }
template <class I, class F = Less> __device__ void stable_sort(Sequential, I first, I end, F f = F()) { sortBySwaps(first, end, f, [&](long k) { swapAt(first + k, first + (k - 1)); }); }
template <class I, class V, class F = Less> __device__ void stable_sort_by_key(Sequential, I first, I end, V values, F f = F()) { sortBySwaps(first, end, f, [&](long k) { swapAt(first + k, first + (k - 1)), swapAt(values + k, values + (k - 1)); }); }
template <class I, class F = Less> __device__ void sort(Sequential, I first, I end, F f = F()) { stable_sort(seq, first, end, f); }
template <class I, class V, class F = Less> __device__ void sort_by_key(Sequential, I first, I end, V values, F f = F()) { stable_sort_by_key(seq, first, end, values, f); }
} // namespace thrust

//: thrust::minmax_element thrust::equal_range thrust::mismatch thrust::reduce_by_key
#include <cuda/std/utility>
namespace thrust {
template <class P, class I> __device__ ::cuda::std::pair<I, I> minmax_element(P policy, I at, I end) { return {min_element(policy, at, end), max_element(policy, at, end)}; }
template <class P, class I, class T> __device__ ::cuda::std::pair<I, I> equal_range(P policy, I at, I end, const T &value) { return {lower_bound(policy, at, end, value), upper_bound(policy, at, end, value)}; }
template <class P, class I, class J> __device__ ::cuda::std::pair<I, J> mismatch(P, I at, I end, J other) { while (at != end && *at == *other) ++at, ++other; return {at, other}; }
template <class P, class K, class V, class KO, class VO> __device__ ::cuda::std::pair<KO, VO> reduce_by_key(P, K at, K end, V values, KO keys, VO sums)
{
    for (; at != end; ++keys, ++sums) {
        const __kp_value(K) key = *at;
        __kp_value(V) sum = *values;
        for (++values; ++at != end && *at == key; ++values)
            sum = sum + *values;
        *keys = key, *sums = sum;
    }
    return {keys, sums};
}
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
