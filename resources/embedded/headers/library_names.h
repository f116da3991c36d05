// What device code takes from headers that NVRTC cannot compile. A source gets the lines under a "//:" list when it
// uses one of those names; the first list that matches decides, and $ stands for the name without its namespace.
// libcu++ costs up to a second to read, so the commonest names are declared here without it.
// After `using namespace std;` any word of the source is looked up, so std's names are spelt out with no *, and a list
// declares no everyday word but the one that was asked for.

//: std
namespace std {
}

//: std::move std::forward std::initializer_list
namespace std {
}

//: std::size_t std::ptrdiff_t std::max_align_t std::float_t std::double_t std::int8_t std::int16_t std::int32_t
//: std::int64_t std::int_least8_t std::int_least16_t std::int_least32_t std::int_least64_t std::int_fast8_t
//: std::int_fast16_t std::int_fast32_t std::int_fast64_t std::intptr_t std::intmax_t std::uint8_t std::uint16_t
//: std::uint32_t std::uint64_t std::uint_least8_t std::uint_least16_t std::uint_least32_t std::uint_least64_t
//: std::uint_fast8_t std::uint_fast16_t std::uint_fast32_t std::uint_fast64_t std::uintptr_t std::uintmax_t std::printf
//: std::memcpy std::memset std::malloc std::free std::abs std::labs std::llabs std::isnan std::isinf std::isfinite
//: std::signbit std::fabs std::fabsf std::sqrt std::sqrtf std::cbrt std::cbrtf std::hypot std::hypotf std::pow
//: std::powf std::exp std::expf std::exp2 std::exp2f std::expm1 std::expm1f std::log std::logf std::log2 std::log2f
//: std::log10 std::log10f std::log1p std::log1pf std::sin std::sinf std::cos std::cosf std::tan std::tanf std::asin
//: std::asinf std::acos std::acosf std::atan std::atanf std::atan2 std::atan2f std::sinh std::sinhf std::cosh
//: std::coshf std::tanh std::tanhf std::asinh std::asinhf std::acosh std::acoshf std::atanh std::atanhf std::erf
//: std::erff std::erfc std::erfcf std::tgamma std::tgammaf std::lgamma std::lgammaf std::floor std::floorf std::ceil
//: std::ceilf std::trunc std::truncf std::round std::roundf std::lround std::lroundf std::llround std::llroundf
//: std::rint std::rintf std::lrint std::lrintf std::llrint std::llrintf std::nearbyint std::nearbyintf std::fmod
//: std::fmodf std::remainder std::remainderf std::remquo std::remquof std::fma std::fmaf std::fmax std::fmaxf std::fmin
//: std::fminf std::fdim std::fdimf std::copysign std::copysignf std::ldexp std::ldexpf std::frexp std::frexpf std::modf
//: std::modff std::scalbn std::scalbnf std::nextafter std::nextafterf std::ilogb std::ilogbf std::logb std::logbf
//: std::nan std::nanf
namespace std {
using ::$;
}

//: max_align_t
struct alignas(16) max_align_t { long long parts[4]; };

// Integers and mixed types make a function of <cmath> work in double. The empty pack lets any other template win.

//: sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc
//: tgamma lgamma floor ceil trunc round rint nearbyint fabs
template <class T, class... None, class = char[!__is_class(T) && T(1) / 2 == 0 && sizeof...(None) == 0]>
__device__ __forceinline__ double $(T value, None...) { return ::$((double)value); }

//: pow atan2 fmax fmin fmod hypot fdim remainder
template <class A, class B, class... None, class = char[!__is_class(A) && !__is_class(B) && sizeof...(None) == 0]>
__device__ __forceinline__ double $(A a, B b, None...) { return ::$((double)a, (double)b); }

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

//: std::min_element
namespace std {
template <class I, class F = __kp_less> __device__ constexpr I min_element(I at, I end, F less = F()) { I best = at; for (; at != end; ++at) if (less(*at, *best)) best = at; return best; }
}

//: std::max_element
namespace std {
template <class I, class F = __kp_less> __device__ constexpr I max_element(I at, I end, F less = F()) { I best = at; for (; at != end; ++at) if (less(*best, *at)) best = at; return best; }
}

//: std::lower_bound
namespace std {
template <class I, class T, class F = __kp_less> __device__ constexpr I $(I first, I end, const T &value, F less = F())
{
    for (auto count = end - first; count > 0;)
        if (less(first[count / 2], value))
            first += count / 2 + 1, count -= count / 2 + 1;
        else
            count /= 2;
    return first;
}
} // namespace std

//: std::upper_bound
namespace std {
template <class I, class T, class F = __kp_less> __device__ constexpr I $(I first, I end, const T &value, F less = F())
{
    for (auto count = end - first; count > 0;)
        if (!less(value, first[count / 2]))
            first += count / 2 + 1, count -= count / 2 + 1;
        else
            count /= 2;
    return first;
}
} // namespace std

//: std::fill
namespace std {
template <class I, class T> __device__ constexpr void fill(I at, I end, const T &value) { for (; at != end; ++at) *at = value; }
}

//: std::fill_n
namespace std {
template <class I, class N, class T> __device__ constexpr I fill_n(I at, N count, const T &value) { for (; count > 0; --count, ++at) *at = value; return at; }
}

//: std::copy
namespace std {
template <class I, class O> __device__ constexpr O copy(I at, I end, O to) { for (; at != end; ++at, ++to) *to = *at; return to; }
}

//: std::copy_n
namespace std {
template <class I, class N, class O> __device__ constexpr O copy_n(I at, N count, O to) { for (; count > 0; --count, ++at, ++to) *to = *at; return to; }
}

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

//: std::addressof
namespace std {
template <class T> __device__ constexpr T *addressof(T &object) { return __builtin_addressof(object); }
}

//: std::launder
namespace std {
template <class T> __device__ constexpr T *launder(T *pointer) { return pointer; }
}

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

//: std::integral_constant std::bool_constant std::true_type std::false_type std::void_t std::is_constant_evaluated
//: std::enable_if std::enable_if_t std::conditional std::conditional_t std::remove_cv std::remove_cv_t
//: std::remove_cvref std::remove_cvref_t std::remove_const std::remove_const_t std::remove_reference
//: std::remove_reference_t std::remove_pointer std::remove_pointer_t std::remove_volatile std::remove_volatile_t
//: std::remove_extent std::remove_extent_t std::remove_all_extents std::remove_all_extents_t std::add_cv std::add_cv_t
//: std::add_const std::add_const_t std::add_volatile std::add_volatile_t std::add_pointer std::add_pointer_t
//: std::add_lvalue_reference std::add_lvalue_reference_t std::add_rvalue_reference std::add_rvalue_reference_t
//: std::decay std::decay_t std::common_type std::common_type_t std::make_signed std::make_signed_t std::make_unsigned
//: std::make_unsigned_t std::underlying_type std::underlying_type_t std::invoke_result std::invoke_result_t
//: std::result_of std::result_of_t std::aligned_storage std::aligned_storage_t std::type_identity std::type_identity_t
//: std::conjunction std::conjunction_v std::disjunction std::disjunction_v std::negation std::negation_v
//: std::alignment_of std::alignment_of_v std::extent std::extent_v std::rank std::rank_v
//: std::has_unique_object_representations std::has_unique_object_representations_v std::is_void std::is_void_v
//: std::is_null_pointer std::is_null_pointer_v std::is_integral std::is_integral_v std::is_floating_point
//: std::is_floating_point_v std::is_array std::is_array_v std::is_enum std::is_enum_v std::is_union std::is_union_v
//: std::is_class std::is_class_v std::is_function std::is_function_v std::is_pointer std::is_pointer_v
//: std::is_lvalue_reference std::is_lvalue_reference_v std::is_rvalue_reference std::is_rvalue_reference_v
//: std::is_member_object_pointer std::is_member_object_pointer_v std::is_member_function_pointer
//: std::is_member_function_pointer_v std::is_fundamental std::is_fundamental_v std::is_arithmetic std::is_arithmetic_v
//: std::is_scalar std::is_scalar_v std::is_object std::is_object_v std::is_compound std::is_compound_v
//: std::is_reference std::is_reference_v std::is_member_pointer std::is_member_pointer_v std::is_const std::is_const_v
//: std::is_volatile std::is_volatile_v std::is_trivial std::is_trivial_v std::is_trivially_copyable
//: std::is_trivially_copyable_v std::is_standard_layout std::is_standard_layout_v std::is_pod std::is_pod_v
//: std::is_literal_type std::is_literal_type_v std::is_empty std::is_empty_v std::is_polymorphic std::is_polymorphic_v
//: std::is_abstract std::is_abstract_v std::is_final std::is_final_v std::is_aggregate std::is_aggregate_v
//: std::is_signed std::is_signed_v std::is_unsigned std::is_unsigned_v std::is_bounded_array std::is_bounded_array_v
//: std::is_unbounded_array std::is_unbounded_array_v std::is_scoped_enum std::is_scoped_enum_v std::is_same
//: std::is_same_v std::is_base_of std::is_base_of_v std::is_convertible std::is_convertible_v
//: std::is_nothrow_convertible std::is_nothrow_convertible_v std::is_invocable std::is_invocable_v std::is_invocable_r
//: std::is_invocable_r_v std::is_nothrow_invocable std::is_nothrow_invocable_v std::is_nothrow_invocable_r
//: std::is_nothrow_invocable_r_v std::is_swappable std::is_swappable_v std::is_swappable_with std::is_swappable_with_v
//: std::is_nothrow_swappable std::is_nothrow_swappable_v std::is_nothrow_swappable_with
//: std::is_nothrow_swappable_with_v std::is_constructible std::is_constructible_v std::is_default_constructible
//: std::is_default_constructible_v std::is_copy_constructible std::is_copy_constructible_v std::is_move_constructible
//: std::is_move_constructible_v std::is_assignable std::is_assignable_v std::is_copy_assignable
//: std::is_copy_assignable_v std::is_move_assignable std::is_move_assignable_v std::is_destructible
//: std::is_destructible_v std::is_trivially_constructible std::is_trivially_constructible_v
//: std::is_trivially_default_constructible std::is_trivially_default_constructible_v
//: std::is_trivially_copy_constructible std::is_trivially_copy_constructible_v std::is_trivially_move_constructible
//: std::is_trivially_move_constructible_v std::is_trivially_assignable std::is_trivially_assignable_v
//: std::is_trivially_copy_assignable std::is_trivially_copy_assignable_v std::is_trivially_move_assignable
//: std::is_trivially_move_assignable_v std::is_trivially_destructible std::is_trivially_destructible_v
//: std::is_nothrow_constructible std::is_nothrow_constructible_v std::is_nothrow_default_constructible
//: std::is_nothrow_default_constructible_v std::is_nothrow_copy_constructible std::is_nothrow_copy_constructible_v
//: std::is_nothrow_move_constructible std::is_nothrow_move_constructible_v std::is_nothrow_assignable
//: std::is_nothrow_assignable_v std::is_nothrow_copy_assignable std::is_nothrow_copy_assignable_v
//: std::is_nothrow_move_assignable std::is_nothrow_move_assignable_v std::is_nothrow_destructible
//: std::is_nothrow_destructible_v
#include <cuda/std/type_traits>
namespace std {
using ::cuda::std::$;
}

//: std::pair std::make_pair std::declval std::exchange std::integer_sequence std::index_sequence
//: std::make_integer_sequence std::make_index_sequence std::index_sequence_for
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

// These come with std::complex. Asked for alone, they would clash with a source's own struct complex.

//: std::conj std::norm std::arg std::real std::imag
namespace std {
}

// libcu++'s complex number is aligned to its whole size, and the standard one only as its parts are.

//: std::complex std::polar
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
    __device__ constexpr complex operator+() const { return *this; }
    __device__ constexpr complex operator-() const { return {-re, -im}; }
    __device__ friend constexpr bool operator==(complex a, complex b) { return a.re == b.re && a.im == b.im; }
    __device__ friend constexpr bool operator!=(complex a, complex b) { return !(a == b); }
    __kp_complex_binary(+) __kp_complex_binary(-) __kp_complex_binary(*) __kp_complex_binary(/)
};
__kp_complex_unary(T, real) __kp_complex_unary(T, imag) __kp_complex_unary(T, abs) __kp_complex_unary(T, arg)
__kp_complex_unary(T, norm) __kp_complex_unary(complex<T>, conj) __kp_complex_unary(complex<T>, exp)
__kp_complex_unary(complex<T>, log) __kp_complex_unary(complex<T>, sqrt) __kp_complex_unary(complex<T>, sin)
__kp_complex_unary(complex<T>, cos) __kp_complex_unary(complex<T>, tan) __kp_complex_unary(complex<T>, asin)
__kp_complex_unary(complex<T>, acos) __kp_complex_unary(complex<T>, atan) __kp_complex_unary(complex<T>, sinh)
__kp_complex_unary(complex<T>, cosh) __kp_complex_unary(complex<T>, tanh) __kp_complex_unary(complex<T>, asinh)
__kp_complex_unary(complex<T>, acosh) __kp_complex_unary(complex<T>, atanh)
__kp_complex_unary(complex<T>, log10) __kp_complex_unary(complex<T>, proj)
template <class T, class U> __device__ complex<decltype(T() + U())> pow(const complex<T> &z, const complex<U> &w) { return ::cuda::std::pow(z.wide(), w.wide()); }
template <class T, class U, class = char[!__is_class(U)]> __device__ auto pow(const complex<T> &z, U w) -> complex<typename decltype(::cuda::std::pow(z.wide(), w))::value_type> { return ::cuda::std::pow(z.wide(), w); }
template <class T, class U, class = char[!__is_class(T)]> __device__ auto pow(T z, const complex<U> &w) -> complex<typename decltype(::cuda::std::pow(z, w.wide()))::value_type> { return ::cuda::std::pow(z, w.wide()); }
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
