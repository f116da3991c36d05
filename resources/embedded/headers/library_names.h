// What device code takes from headers that NVRTC cannot compile. A source gets the lines under a "//:" list when it
// uses one of those names; the first list that matches decides, and $ stands for the name without its namespace.
// libcu++ costs up to a second to read, so the commonest names are declared here without it.

//: std
namespace std {
}

//: std::move std::forward std::initializer_list
namespace std {
}

//: std::size_t std::ptrdiff_t std::int*_t std::uint*_t std::printf std::memcpy std::memset std::malloc std::free
//: std::abs std::labs std::llabs std::fabs* std::sqrt* std::cbrt* std::hypot* std::pow std::powf std::exp std::expf
//: std::exp2* std::expm1* std::log std::logf std::log2* std::log10* std::log1p* std::sin std::sinf std::cos std::cosf
//: std::tan* std::asin* std::acos* std::atan* std::sinh* std::cosh* std::erf* std::tgamma* std::lgamma* std::floor*
//: std::ceil* std::trunc* std::round std::roundf std::lround* std::llround* std::rint* std::lrint* std::nearbyint*
//: std::fmod* std::remainder* std::fma* std::fmin* std::fdim* std::copysign* std::ldexp* std::frexp* std::modf*
//: std::scalbn* std::nextafter* std::isnan std::isinf std::isfinite std::signbit std::ilogb* std::logb* std::llrint*
//: std::remquo* std::nan std::nanf std::max_align_t std::float_t std::double_t
namespace std {
using ::$;
}

//: max_align_t
struct alignas(16) max_align_t { long long parts[4]; };

// Integers and mixed types make a function of <cmath> work in double.

//: sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc
//: tgamma lgamma floor ceil trunc round rint nearbyint fabs
template <class T, class = char[!__is_class(T) && T(1) / 2 == 0]>
__device__ __forceinline__ double $(T value) { return ::$((double)value); }

//: pow atan2 fmax fmin fmod hypot fdim remainder
template <class A, class B, class = char[!__is_class(A) && !__is_class(B)]>
__device__ __forceinline__ double $(A a, B b) { return ::$((double)a, (double)b); }

// What promotePowers() calls in place of pow.

//: _Pw
template <class A, class B> __device__ __forceinline__ auto _Pw(A base, B exponent) -> decltype(pow(base, exponent)) { return pow(base, exponent); }
__device__ __forceinline__ double _Pw(float base, int exponent) { return pow((double)base, (double)exponent); }

//: __kp_type
template <class T> using __kp_type = T;

//: alloca __builtin_alloca
#define $(size) __kp_alloca(size)

//: __kp_alloca
__device__ __forceinline__ void *__kp_alloca(size_t size)
{
    void *memory;
    asm volatile("alloca.u64 %0, %1, 16;\n\tcvta.local.u64 %0, %0;" : "=l"(memory) : "l"((size + 15) / 16 * 16) : "memory");
    return memory;
}

//: __builtin_inff __builtin_huge_valf
#define $() __builtin_bit_cast(float, 0x7f800000)

//: __builtin_inf __builtin_huge_val
#define $() __builtin_bit_cast(double, 0x7ff0000000000000LL)

//: __builtin_nanf
#define $(text) __builtin_bit_cast(float, 0x7fc00000)

//: __builtin_nan
#define $(text) __builtin_bit_cast(double, 0x7ff8000000000000LL)

//: __builtin_memcpy
#define $ memcpy

//: __builtin_memset
#define $ memset

//: __builtin_offsetof
#define $(type, member) offsetof(type, member)

//: __const __const__
#define $ const

//: __asm__ __asm
#define $ asm

//: __volatile__ __volatile
#define $ volatile

//: __signed__
#define $ signed

//: __extension__
#define $

//: __kp_unreferenced
template <class T> struct __kp_unreferenced { typedef T type; };
template <class T> struct __kp_unreferenced<T &> { typedef T type; };

//: __typeof__ __typeof typeof
#define $(...) typename __kp_unreferenced<decltype(__VA_ARGS__)>::type

//: std::nullptr_t
namespace std {
typedef decltype(nullptr) nullptr_t;
}

//: __kp_constexpr14
#if __cplusplus >= 201402L
#define $ constexpr
#else
#define $
#endif

//: __kp_less
struct __kp_less { template <class A, class B> __device__ constexpr bool operator()(const A &a, const B &b) const { return a < b; } };

//: std::min
namespace std {
template <class T> __device__ constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <class T, class F> __device__ constexpr const T &min(const T &a, const T &b, F less) { return less(b, a) ? b : a; }
template <class T> __device__ __kp_constexpr14 T min(initializer_list<T> values)
{
    T least = *values.begin();
    for (const T &value : values)
        least = value < least ? value : least;
    return least;
}
} // namespace std

//: std::max
namespace std {
template <class T> __device__ constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }
template <class T, class F> __device__ constexpr const T &max(const T &a, const T &b, F less) { return less(a, b) ? b : a; }
template <class T> __device__ __kp_constexpr14 T max(initializer_list<T> values)
{
    T greatest = *values.begin();
    for (const T &value : values)
        greatest = greatest < value ? value : greatest;
    return greatest;
}
} // namespace std

//: std::minmax
#include <cuda/std/utility>
namespace std {
template <class T> __device__ constexpr ::cuda::std::pair<const T &, const T &> minmax(const T &a, const T &b) { return {b < a ? b : a, b < a ? a : b}; }
}

//: std::min_element std::max_element
namespace std {
template <class I, class F = __kp_less> __device__ constexpr I min_element(I at, I end, F less = F()) { I best = at; for (; at != end; ++at) if (less(*at, *best)) best = at; return best; }
template <class I, class F = __kp_less> __device__ constexpr I max_element(I at, I end, F less = F()) { I best = at; for (; at != end; ++at) if (less(*best, *at)) best = at; return best; }
} // namespace std

//: std::lower_bound std::upper_bound
namespace std {
template <class I, class F> __device__ constexpr I partition_point(I first, I end, F isBefore)
{
    for (auto count = end - first; count > 0;)
        if (isBefore(first[count / 2]))
            first += count / 2 + 1, count -= count / 2 + 1;
        else
            count /= 2;
    return first;
}
template <class I, class T, class F = __kp_less> __device__ constexpr I lower_bound(I at, I end, const T &value, F less = F()) { return std::partition_point(at, end, [&](const auto &each) { return less(each, value); }); }
template <class I, class T, class F = __kp_less> __device__ constexpr I upper_bound(I at, I end, const T &value, F less = F()) { return std::partition_point(at, end, [&](const auto &each) { return !less(value, each); }); }
} // namespace std

//: std::fill std::fill_n std::copy std::copy_n
namespace std {
template <class I, class T> __device__ constexpr void fill(I at, I end, const T &value) { for (; at != end; ++at) *at = value; }
template <class I, class N, class T> __device__ constexpr I fill_n(I at, N count, const T &value) { for (; count > 0; --count, ++at) *at = value; return at; }
template <class I, class O> __device__ constexpr O copy(I at, I end, O to) { for (; at != end; ++at, ++to) *to = *at; return to; }
template <class I, class N, class O> __device__ constexpr O copy_n(I at, N count, O to) { for (; count > 0; --count, ++at, ++to) *to = *at; return to; }
} // namespace std

//: std::begin std::end std::size std::data std::distance std::next std::prev std::advance std::iterator_traits
#include <cuda/std/iterator>
namespace std {
using ::cuda::std::$;
}

//: std::byte std::to_integer
#include <cuda/std/cstddef>
namespace std {
using ::cuda::std::$;
}

//: std::addressof std::launder
namespace std {
template <class T> __device__ constexpr T *addressof(T &object) { return __builtin_addressof(object); }
template <class T> __device__ constexpr T *launder(T *pointer) { return pointer; }
} // namespace std

//: std::clamp
namespace std {
template <class T>
__device__ constexpr const T &clamp(const T &value, const T &low, const T &high)
{
    return value < low ? low : high < value ? high : value;
}
} // namespace std

//: std::swap
namespace std {
template <class T>
__device__ void swap(T &a, T &b)
{
    T first = a;
    a = b;
    b = first;
}
} // namespace std

//: std::numeric_limits
#include <cuda/std/limits>
// libstdc++ knows no limits of __half and its kin, and says 0 for each.
template <class T, bool = __is_class(T)> struct __kp_known_limits : ::cuda::std::numeric_limits<T> { };
template <class T> struct __kp_known_limits<T, true> : ::cuda::std::numeric_limits<void *> {
    __device__ static constexpr T min() { return T(); }
    __device__ static constexpr T max() { return T(); }
    __device__ static constexpr T lowest() { return T(); }
    __device__ static constexpr T epsilon() { return T(); }
    __device__ static constexpr T denorm_min() { return T(); }
    __device__ static constexpr T infinity() { return T(); }
    __device__ static constexpr T quiet_NaN() { return T(); }
};
template <class T, class = void> struct __kp_limits : __kp_known_limits<T> { };
template <class T> struct __kp_limits<T, typename T::__kp_narrow> {
    static constexpr int __kp_sign = 1 << (8 * sizeof(T) - 1), __kp_one = 1 << T::__kp_fraction;
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false, has_quiet_NaN = true;
    static constexpr bool has_infinity = T::__kp_fraction != 3;
    static constexpr int digits = T::__kp_fraction + 1, radix = 2;
    __device__ static constexpr T __kp_of(int bits) { return T(bits, T::from_bits()); }
    __device__ static constexpr T min() { return __kp_of(__kp_one); }
    __device__ static constexpr T max() { return __kp_of(__kp_sign - 1 - (has_infinity ? __kp_one : 1)); }
    __device__ static constexpr T lowest() { return __kp_of(__kp_sign | max().x); }
    __device__ static constexpr T epsilon() { return __kp_of(__kp_sign / 2 - digits * __kp_one); }
    __device__ static constexpr T denorm_min() { return __kp_of(1); }
    __device__ static constexpr T infinity() { return __kp_of(__kp_sign - __kp_one); }
    __device__ static constexpr T quiet_NaN() { return __kp_of(__kp_sign - 1); }
};
namespace std {
template <class T> class numeric_limits : public ::__kp_limits<T> { };
}

//: std::is_* std::enable_if* std::conditional* std::remove_cv* std::remove_const* std::remove_reference*
//: std::remove_pointer* std::remove_volatile* std::add_* std::decay* std::common_type* std::make_signed*
//: std::make_unsigned* std::underlying_type* std::integral_constant std::bool_constant std::true_type
//: std::false_type std::void_t std::conjunction* std::disjunction* std::invoke_result* std::alignment_of*
//: std::extent* std::rank* std::negation* std::remove_extent* std::remove_all_extents* std::aligned_storage*
//: std::type_identity* std::result_of* std::has_unique_object_representations*
#include <cuda/std/type_traits>
namespace std {
using ::cuda::std::$;
}

//: std::pair std::make_pair std::declval std::exchange std::*_sequence
#include <cuda/std/utility>
namespace std {
using ::cuda::std::$;
}

//: std::tuple std::make_tuple std::tie std::get std::tuple_size_v std::tuple_element_t std::apply std::ignore
#include <cuda/std/tuple>
namespace std {
using ::cuda::std::$;
}

//: std::array
#include <cuda/std/array>
namespace std {
using ::cuda::std::$;
}

//: std::span
#include <cuda/std/span>
namespace std {
using ::cuda::std::$;
}

//: std::optional std::nullopt
#include <cuda/std/optional>
namespace std {
using ::cuda::std::$;
}

// libcu++'s complex number is aligned to its whole size, and the standard one only as its parts are.

//: std::complex std::conj std::polar std::norm std::arg std::real std::imag
#include <cuda/std/complex>
#define __kp_complex_binary(op) \
    __device__ friend constexpr complex operator op(complex a, complex b) { return a.wide() op b.wide(); } \
    __device__ friend constexpr complex operator op(complex a, T b) { return a.wide() op b; } \
    __device__ friend constexpr complex operator op(T a, complex b) { return a op b.wide(); } \
    template <class U> __device__ __kp_constexpr14 complex &operator op##=(const U &b) { return *this = *this op b; }
#define __kp_complex_unary(Result, name) \
    template <class T> __device__ Result name(const complex<T> &z) { return ::cuda::std::name(z.wide()); }
namespace std {
template <class T> class complex {
    T re, im;
public:
    typedef T value_type;
    __device__ constexpr complex(T x = T(), T y = T()) : re(x), im(y) { }
    template <class U> __device__ constexpr complex(const complex<U> &z) : re(z.real()), im(z.imag()) { }
    __device__ constexpr complex(::cuda::std::complex<T> z) : re(z.real()), im(z.imag()) { }
    __device__ constexpr ::cuda::std::complex<T> wide() const { return {re, im}; }
    __device__ constexpr T real() const { return re; }
    __device__ constexpr T imag() const { return im; }
    __device__ __kp_constexpr14 void real(T x) { re = x; }
    __device__ __kp_constexpr14 void imag(T y) { im = y; }
    __device__ constexpr complex operator-() const { return {-re, -im}; }
    __device__ friend constexpr bool operator==(complex a, complex b) { return a.re == b.re && a.im == b.im; }
    __device__ friend constexpr bool operator!=(complex a, complex b) { return !(a == b); }
    __kp_complex_binary(+) __kp_complex_binary(-) __kp_complex_binary(*) __kp_complex_binary(/)
};
__kp_complex_unary(T, real) __kp_complex_unary(T, imag) __kp_complex_unary(T, abs) __kp_complex_unary(T, arg)
__kp_complex_unary(T, norm) __kp_complex_unary(complex<T>, conj) __kp_complex_unary(complex<T>, exp)
__kp_complex_unary(complex<T>, log) __kp_complex_unary(complex<T>, sqrt) __kp_complex_unary(complex<T>, sin)
__kp_complex_unary(complex<T>, cos)
template <class T> __device__ complex<T> polar(const T &length, const T &angle = T()) { return ::cuda::std::polar(length, angle); }
} // namespace std

//: std::plus std::minus std::multiplies std::less std::greater std::equal_to
#include <cuda/std/functional>
namespace std {
using ::cuda::std::$;
}

//: std::bit_cast std::popcount std::countl_zero std::countr_zero std::rotl std::rotr std::bit_ceil std::bit_width
#include <cuda/std/bit>
namespace std {
using ::cuda::std::$;
}

//: std::gcd std::lcm std::accumulate std::iota
#include <cuda/std/numeric>
namespace std {
using ::cuda::std::$;
}

//: half half2 __half* __float2half* __floats2half2_rn __float22half2_rn __hadd2 __hfma2 __hmul2
#include <cuda_fp16.h>

//: nv_bfloat16* __nv_bfloat16* __float2bfloat16* __bfloat16*
#include <cuda_bf16.h>

//: __nv_fp8*
#include <cuda_fp8.h>

//: cuComplex cuFloatComplex cuDoubleComplex make_cuComplex make_cuFloatComplex make_cuDoubleComplex
//: cuCadd* cuCsub* cuCmul* cuCdiv* cuCfma* cuCabs* cuCreal* cuCimag* cuConj*
#include <cuComplex.h>

//: CUtensorMap
struct alignas(64) CUtensorMap {
    unsigned long long opaque[16];
};

//: CUDART_*_F CUDART_INF CUDART_NAN CUDART_PI
#include <math_constants.h>

// <cub/cub.cuh> also holds the host's algorithms, so a source gets the parts that it uses.

//: cub::BlockScan cub::BLOCK_SCAN_*
#include <cub/block/block_scan.cuh>

//: cub::BlockLoad cub::BLOCK_LOAD_* cub::LoadDirect*
#include <cub/block/block_load.cuh>

//: cub::BlockStore cub::BLOCK_STORE_* cub::StoreDirect*
#include <cub/block/block_store.cuh>

//: cub::BlockRadixSort
#include <cub/block/block_radix_sort.cuh>

//: cub::BlockMergeSort
#include <cub/block/block_merge_sort.cuh>

//: cub::BlockHistogram cub::BLOCK_HISTO_*
#include <cub/block/block_histogram.cuh>

//: cub::BlockExchange
#include <cub/block/block_exchange.cuh>

//: cub::BlockDiscontinuity
#include <cub/block/block_discontinuity.cuh>

//: cub::BlockAdjacentDifference
#include <cub/block/block_adjacent_difference.cuh>

//: cub::WarpScan
#include <cub/warp/warp_scan.cuh>

//: cub cub::BlockReduce cub::WarpReduce cub::*
#include <cub/block/block_reduce.cuh>

// The vector arithmetic that CUDA's samples keep in a header of their own.

//: helper_math.h cutil_math.h
#define __kp_each2(f) f(x), f(y)
#define __kp_each3(f) f(x), f(y), f(z)
#define __kp_each4(f) f(x), f(y), f(z), f(w)
#define __kp_operator(T, N, op)                                                                                        \
    __device__ inline T##N operator op(T##N a, T##N b)                                                                 \
    {                                                                                                                  \
        return __kp_zip(a, b, [](T p, T q) { return p op q; });                                                        \
    }                                                                                                                  \
    __device__ inline T##N operator op(T##N a, T b)                                                                    \
    {                                                                                                                  \
        return a op make_##T##N(b);                                                                                    \
    }                                                                                                                  \
    __device__ inline T##N operator op(T a, T##N b)                                                                    \
    {                                                                                                                  \
        return make_##T##N(a) op b;                                                                                    \
    }                                                                                                                  \
    __device__ inline void operator op## = (T##N & a, T##N b)                                                          \
    {                                                                                                                  \
        a = a op b;                                                                                                    \
    }                                                                                                                  \
    __device__ inline void operator op## = (T##N & a, T b)                                                             \
    {                                                                                                                  \
        a = a op b;                                                                                                    \
    }
#define __kp_same_value(field) value
#define __kp_zipped(field) f(a.field, b.field)
#define __kp_vector(T, N)                                                                                              \
    __device__ inline T##N make_##T##N(T value)                                                                        \
    {                                                                                                                  \
        return {__kp_each##N(__kp_same_value)};                                                                        \
    }                                                                                                                  \
    template <class F>                                                                                                 \
    __device__ T##N __kp_zip(T##N a, T##N b, F f)                                                                      \
    {                                                                                                                  \
        return {__kp_each##N(__kp_zipped)};                                                                            \
    }                                                                                                                  \
    __kp_operator(T, N, +) __kp_operator(T, N, -) __kp_operator(T, N, *) __kp_operator(T, N, /) __device__ inline T##N \
    operator-(T##N a)                                                                                                  \
    {                                                                                                                  \
        return T(0) - a;                                                                                               \
    }
#define __kp_float_vector(N)                                                                                           \
    __device__ inline float length(float##N a)                                                                         \
    {                                                                                                                  \
        return sqrtf(dot(a, a));                                                                                       \
    }                                                                                                                  \
    __device__ inline float##N normalize(float##N a)                                                                   \
    {                                                                                                                  \
        return a * rsqrtf(dot(a, a));                                                                                  \
    }                                                                                                                  \
    __device__ inline float##N lerp(float##N a, float##N b, float t)                                                   \
    {                                                                                                                  \
        return a + t * (b - a);                                                                                        \
    }                                                                                                                  \
    __device__ inline float##N fminf(float##N a, float##N b)                                                           \
    {                                                                                                                  \
        return __kp_zip(a, b, [](float p, float q) { return fminf(p, q); });                                           \
    }                                                                                                                  \
    __device__ inline float##N fmaxf(float##N a, float##N b)                                                           \
    {                                                                                                                  \
        return __kp_zip(a, b, [](float p, float q) { return fmaxf(p, q); });                                           \
    }                                                                                                                  \
    __device__ inline float##N fabs(float##N a)                                                                        \
    {                                                                                                                  \
        return fmaxf(a, -a);                                                                                           \
    }                                                                                                                  \
    __device__ inline float##N clamp(float##N a, float low, float high)                                                \
    {                                                                                                                  \
        return fmaxf(make_float##N(low), fminf(a, make_float##N(high)));                                               \
    }
__kp_vector(float, 2) __kp_vector(float, 3) __kp_vector(float, 4) __kp_vector(int, 2) __kp_vector(int, 3)
    __kp_vector(int, 4) __device__ inline float dot(float2 a, float2 b)
{
    return a.x * b.x + a.y * b.y;
}
__device__ inline float dot(float3 a, float3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
__device__ inline float dot(float4 a, float4 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}
__kp_float_vector(2) __kp_float_vector(3) __kp_float_vector(4) __device__ inline float3 make_float3(float4 a)
{
    return {a.x, a.y, a.z};
}
__device__ inline float4 make_float4(float3 a, float w = 0)
{
    return {a.x, a.y, a.z, w};
}
__device__ inline float3 cross(float3 a, float3 b)
{
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
__device__ inline float3 reflect(float3 a, float3 normal)
{
    return a - 2 * dot(a, normal) * normal;
}
__device__ inline float lerp(float a, float b, float t)
{
    return a + t * (b - a);
}
__device__ inline float clamp(float a, float low, float high)
{
    return fmaxf(low, fminf(a, high));
}
__device__ inline int clamp(int a, int low, int high)
{
    return max(low, min(a, high));
}
