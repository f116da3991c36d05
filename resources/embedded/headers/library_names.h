// What device code takes from headers that NVRTC cannot compile. A source gets the lines under a "//:" list when it
// uses one of those names; the first list that matches decides, and $ stands for the name without its namespace.
// libcu++ costs up to a second to read, so the commonest names are declared here without it.

//: std
namespace std {
}

//: std::move std::forward std::initializer_list
namespace std {
}

//: std::size_t std::ptrdiff_t std::int8_t std::int16_t std::int32_t std::int64_t std::uint8_t std::uint16_t
//: std::uint32_t std::uint64_t std::intptr_t std::uintptr_t std::printf std::memcpy std::memset std::malloc std::free
//: std::abs std::labs std::llabs std::fabs* std::sqrt* std::cbrt* std::hypot* std::pow std::powf std::exp std::expf
//: std::exp2* std::expm1* std::log std::logf std::log2* std::log10* std::log1p* std::sin std::sinf std::cos std::cosf
//: std::tan* std::asin* std::acos* std::atan* std::sinh* std::cosh* std::erf* std::tgamma* std::lgamma* std::floor*
//: std::ceil* std::trunc* std::round std::roundf std::lround* std::llround* std::rint* std::lrint* std::nearbyint*
//: std::fmod* std::remainder* std::fma* std::fmin* std::fdim* std::copysign* std::ldexp* std::frexp* std::modf*
//: std::scalbn* std::nextafter* std::isnan std::isinf std::isfinite std::signbit
namespace std {
using ::$;
}

//: pow
template <class A, class B, class = char[!__is_class(A) && !__is_class(B)]>
__device__ double pow(A base, B exponent) { return ::pow((double)base, (double)exponent); }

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

//: std::min
namespace std {
template <class T>
__device__ constexpr const T &min(const T &a, const T &b)
{
    return b < a ? b : a;
}
template <class T>
__device__ T min(initializer_list<T> values)
{
    T least = *values.begin();
    for (const T &value : values)
        least = value < least ? value : least;
    return least;
}
} // namespace std

//: std::max
namespace std {
template <class T>
__device__ constexpr const T &max(const T &a, const T &b)
{
    return a < b ? b : a;
}
template <class T>
__device__ T max(initializer_list<T> values)
{
    T greatest = *values.begin();
    for (const T &value : values)
        greatest = greatest < value ? value : greatest;
    return greatest;
}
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
template <class T, class = void> struct __kp_limits : ::cuda::std::numeric_limits<T> { };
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
#include <cuda/std/type_traits>
namespace std {
using ::cuda::std::$;
}

//: std::pair std::make_pair std::declval std::exchange std::*_sequence
#include <cuda/std/utility>
namespace std {
using ::cuda::std::$;
}

//: std::tuple std::make_tuple std::tie std::get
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

//: std::complex std::conj std::polar
#include <cuda/std/complex>
namespace std {
using ::cuda::std::$;
}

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
