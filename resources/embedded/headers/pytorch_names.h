// What kernels of PyTorch extensions take from its headers, in the form of library_names.h.

// PyTorch's narrow floats compute in float. The result is narrow again beside an integer, and otherwise the wider type.

//: __kp_narrow_float __kp_narrow_operators __kp_narrow_names
#define __kp_narrow_float(T, Bits, fractionBits) \
    Bits x; \
    static constexpr int __kp_fraction = fractionBits; \
    typedef void __kp_narrow; \
    struct from_bits_t { }; \
    __device__ static constexpr from_bits_t from_bits() { return {}; } \
    T() = default; \
    __device__ constexpr T(Bits bits, from_bits_t) : x(bits) { }
#define __kp_narrow_beside(T, op, Other, Result, Wide) \
    __device__ inline Result operator op(T a, Other b) { return Wide(float(a)) op Wide(Result(b)); } \
    __device__ inline Result operator op(Other a, T b) { return Wide(Result(a)) op Wide(float(b)); }
#define __kp_narrow_arithmetic(T, op) \
    __device__ inline T operator op(T a, T b) { return float(a) op float(b); } \
    __device__ inline T &operator op##=(T &a, T b) { return a = a op b; } \
    __device__ inline float &operator op##=(float &a, T b) { return a op##= float(b); } \
    __kp_narrow_beside(T, op, float, float, float) __kp_narrow_beside(T, op, double, double, double) \
    __kp_narrow_beside(T, op, int, T, float) __kp_narrow_beside(T, op, long, T, float)
#define __kp_narrow_comparison(T, op) \
    __device__ inline bool operator op(T a, T b) { return float(a) op float(b); } \
    template <class U, class = char[!__is_class(U)]> __device__ bool operator op(T a, U b) { return float(a) op b; } \
    template <class U, class = char[!__is_class(U)]> __device__ bool operator op(U a, T b) { return a op float(b); }
#define __kp_narrow_operators(T) \
    __device__ inline T operator-(T a) { return -float(a); } \
    __kp_narrow_arithmetic(T, +) __kp_narrow_arithmetic(T, -) __kp_narrow_arithmetic(T, *) __kp_narrow_arithmetic(T, /) \
    __kp_narrow_comparison(T, ==) __kp_narrow_comparison(T, !=) __kp_narrow_comparison(T, <) \
    __kp_narrow_comparison(T, >) __kp_narrow_comparison(T, <=) __kp_narrow_comparison(T, >=)
#define __kp_narrow_names(T) \
    __device__ inline c10::T __ldg(const c10::T *from) { return c10::T(__ldg(&from->x), c10::T::from_bits()); } \
    namespace at { using c10::T; } \
    namespace torch { using c10::T; }

//: at::Half c10::Half torch::Half
namespace c10 {
struct alignas(sizeof(unsigned short)) Half {
    __kp_narrow_float(Half, unsigned short, 10)
    __device__ Half(float value) : x(__half_as_ushort(__float2half(value))) { }
    __device__ operator float() const { return __half2float(__ushort_as_half(x)); }
    __device__ Half(const __half &value) : x(__half_as_ushort(value)) { }
    __device__ operator __half() const { return __ushort_as_half(x); }
};
__kp_narrow_operators(Half)
} // namespace c10
__kp_narrow_names(Half)
template <class = void>
__device__ c10::Half atomicAdd(c10::Half *to, c10::Half value)
{
    return atomicAdd(reinterpret_cast<__half *>(to), value.operator __half());
}

//: at::BFloat16 c10::BFloat16 torch::BFloat16
namespace c10 {
struct alignas(sizeof(unsigned short)) BFloat16 {
    __kp_narrow_float(BFloat16, unsigned short, 7)
    __device__ BFloat16(float value) : x(__bfloat16_as_ushort(__float2bfloat16(value))) { }
    __device__ operator float() const { return __bfloat162float(__ushort_as_bfloat16(x)); }
    __device__ BFloat16(const __nv_bfloat16 &value) : x(__bfloat16_as_ushort(value)) { }
    __device__ operator __nv_bfloat16() const { return __ushort_as_bfloat16(x); }
};
__kp_narrow_operators(BFloat16)
} // namespace c10
__kp_narrow_names(BFloat16)
template <class = void>
__device__ c10::BFloat16 atomicAdd(c10::BFloat16 *to, c10::BFloat16 value)
{
    return atomicAdd(reinterpret_cast<__nv_bfloat16 *>(to), value.operator __nv_bfloat16());
}

//: at::Float8_e4m3fn c10::Float8_e4m3fn torch::Float8_e4m3fn
namespace c10 {
struct alignas(sizeof(__nv_fp8_storage_t)) Float8_e4m3fn {
    __kp_narrow_float(Float8_e4m3fn, __nv_fp8_storage_t, 3)
    __device__ Float8_e4m3fn(float value) : x(__nv_cvt_float_to_fp8(value, __NV_NOSAT, __NV_E4M3)) { }
    __device__ operator float() const { return __half2float(__nv_cvt_fp8_to_halfraw(x, __NV_E4M3)); }
};
__kp_narrow_operators(Float8_e4m3fn)
} // namespace c10
__kp_narrow_names(Float8_e4m3fn)

//: at::Float8_e5m2 c10::Float8_e5m2 torch::Float8_e5m2
namespace c10 {
struct alignas(sizeof(__nv_fp8_storage_t)) Float8_e5m2 {
    __kp_narrow_float(Float8_e5m2, __nv_fp8_storage_t, 2)
    __device__ Float8_e5m2(float value) : x(__nv_cvt_float_to_fp8(value, __NV_NOSAT, __NV_E5M2)) { }
    __device__ operator float() const { return __half2float(__nv_cvt_fp8_to_halfraw(x, __NV_E5M2)); }
};
__kp_narrow_operators(Float8_e5m2)
} // namespace c10
__kp_narrow_names(Float8_e5m2)

//: c10::complex
#include <cuda/std/complex>
namespace c10 {
using ::cuda::std::complex;
}

//: c10::cuda
namespace c10 { namespace cuda { namespace compat {
using ::abs; using ::ceil; using ::copysign; using ::exp; using ::floor; using ::log; using ::log1p; using ::max; using ::min;
using ::normcdf; using ::pow; using ::rsqrt; using ::sincos; using ::sqrt; using ::tan; using ::tanh;
} } }

//: at::ceil_div
namespace at {
template <class T>
__device__ constexpr T ceil_div(T a, T b)
{
    return (a + b - 1) / b;
}
} // namespace at

//: at::acc_type at::opmath_type
namespace at {
template <class T, class = void>
struct WideEnoughToAdd {
    typedef T type;
};
template <class T>
struct WideEnoughToAdd<T, typename T::__kp_narrow> {
    typedef float type;
};
template <>
struct WideEnoughToAdd<__half> {
    typedef float type;
};
template <>
struct WideEnoughToAdd<__nv_bfloat16> {
    typedef float type;
};
template <class T>
using opmath_type = typename WideEnoughToAdd<T>::type;
template <class T, bool isCuda>
struct AccumulatorOf : WideEnoughToAdd<T> {};
template <bool isCuda>
struct AccumulatorOf<int, isCuda> {
    typedef int64_t type;
};
template <class T, bool isCuda>
using acc_type = typename AccumulatorOf<T, isCuda>::type;
} // namespace at

//: torch::PackedTensorAccessor* at::PackedTensorAccessor* torch::GenericPackedTensorAccessor
//: at::GenericPackedTensorAccessor torch::RestrictPtrTraits at::RestrictPtrTraits torch::DefaultPtrTraits
//: at::DefaultPtrTraits
namespace at {
template <class T>
struct DefaultPtrTraits {};
template <class T>
struct RestrictPtrTraits {};
template <class T, size_t N, class Index>
struct TensorAccessor {
    T *first;
    const Index *sizes, *strides;
    __device__ Index size(int axis) const { return sizes[axis]; }
    __device__ Index stride(int axis) const { return strides[axis]; }
    __device__ T *data() const { return first; }
    __device__ decltype(auto) operator[](Index at) const
    {
        if constexpr (N == 1)
            return first[at * strides[0]];
        else
            return TensorAccessor<T, N - 1, Index>{first + at * strides[0], sizes + 1, strides + 1};
    }
};
template <class T, size_t N, template <class> class = DefaultPtrTraits, class Index = int64_t>
struct GenericPackedTensorAccessor {
    T *first;
    Index sizes[N], strides[N];
    __device__ Index size(int axis) const { return sizes[axis]; }
    __device__ Index stride(int axis) const { return strides[axis]; }
    __device__ T *data() const { return first; }
    __device__ decltype(auto) operator[](Index at) const
    {
        return TensorAccessor<T, N, Index>{first, sizes, strides}[at];
    }
};
template <class T, size_t N, template <class> class P = DefaultPtrTraits, class Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, N, P, Index>;
template <class T, size_t N, template <class> class P = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, N, P, int>;
template <class T, size_t N, template <class> class P = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, N, P, int64_t>;
} // namespace at
namespace torch {
using namespace at;
}
