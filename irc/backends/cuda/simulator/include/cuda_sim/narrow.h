// What the two 16-bit float types have in common.
#pragma once

#include "engine.h"
#include "maths.h"

namespace cuda_sim {

template <int fraction_bits>
struct Narrow {
  // With a constant value, a shared array needs no guard variable, whose reads would be counted.
  unsigned short bits = 0;

  Narrow() = default;
  template <class Number, class = decltype(Number() * 1.0L)>
  __device__ Narrow(Number value) : bits(narrow(value, fraction_bits)) {}
  __device__ operator float() const { return widen(bits, fraction_bits); }

  __device__ static Narrow of_bits(unsigned short bits) { return __builtin_bit_cast(Narrow, bits); }
};

// An exact match for both operands, so these are preferred to float's own operators. Rounding
// first to float changes no result, as it has over twice the precision.
#define CUDA_SIM_NARROW_OPERATOR(sign, name)                                                     \
  template <int n>                                                                               \
  CUDA_SIM_INLINE Narrow<n> operator sign(Narrow<n> a, Narrow<n> b) {                            \
    return float(a) sign float(b);                                                               \
  }                                                                                              \
  template <int n>                                                                               \
  CUDA_SIM_INLINE Narrow<n>& operator sign##=(Narrow<n>& a, Narrow<n> b) { return a = a sign b; } \
  template <int n>                                                                               \
  CUDA_SIM_INLINE Narrow<n> name(Narrow<n> a, Narrow<n> b) { return a sign b; }                  \
  template <int n>                                                                               \
  CUDA_SIM_INLINE Narrow<n> name##_rn(Narrow<n> a, Narrow<n> b) { return a sign b; }
CUDA_SIM_NARROW_OPERATOR(+, __hadd)
CUDA_SIM_NARROW_OPERATOR(-, __hsub)
CUDA_SIM_NARROW_OPERATOR(*, __hmul)
CUDA_SIM_NARROW_OPERATOR(/, __hdiv)

template <int n>
CUDA_SIM_INLINE Narrow<n> operator-(Narrow<n> a) { return a.of_bits(a.bits ^ 0x8000); }
template <int n>
CUDA_SIM_INLINE Narrow<n> __hneg(Narrow<n> a) { return -a; }
template <int n>
CUDA_SIM_INLINE Narrow<n> __habs(Narrow<n> a) { return a.of_bits(a.bits & 0x7fff); }
template <int n>
CUDA_SIM_INLINE Narrow<n> __hmin(Narrow<n> a, Narrow<n> b) { return least<float>(a, b); }
template <int n>
CUDA_SIM_INLINE Narrow<n> __hmax(Narrow<n> a, Narrow<n> b) { return greatest<float>(a, b); }
template <int n>
CUDA_SIM_INLINE bool __hisnan(Narrow<n> a) { return float(a) != float(a); }
template <int n>
CUDA_SIM_INLINE Narrow<n> __hfma(Narrow<n> a, Narrow<n> b, Narrow<n> c) {
  return (long double)a * float(b) + float(c);
}

}  // namespace cuda_sim

// The conversions, whose names hold the type's.
#define CUDA_SIM_NARROW_CONVERSIONS(name, T)                                       \
  CUDA_SIM_INLINE float __##name##2float(T x) { return x; }                        \
  CUDA_SIM_INLINE T __float2##name(float x) { return x; }                          \
  CUDA_SIM_INLINE T __float2##name##_rn(float x) { return x; }                     \
  CUDA_SIM_INLINE T __double2##name(double x) { return x; }                        \
  CUDA_SIM_INLINE T __int2##name##_rn(int x) { return x; }                         \
  CUDA_SIM_INLINE T __uint2##name##_rn(unsigned x) { return x; }                   \
  CUDA_SIM_INLINE T __ll2##name##_rn(long long x) { return x; }                    \
  CUDA_SIM_INLINE T __ull2##name##_rn(unsigned long long x) { return x; }          \
  CUDA_SIM_INLINE int __##name##2int_rn(T x) { return __float2int_rn(x); }         \
  CUDA_SIM_INLINE int __##name##2int_rz(T x) { return __float2int_rz(x); }         \
  CUDA_SIM_INLINE short __##name##_as_short(T x) { return x.bits; }                \
  CUDA_SIM_INLINE unsigned short __##name##_as_ushort(T x) { return x.bits; }      \
  CUDA_SIM_INLINE T __short_as_##name(short bits) { return T::of_bits(bits); }     \
  CUDA_SIM_INLINE T __ushort_as_##name(unsigned short bits) { return T::of_bits(bits); }
