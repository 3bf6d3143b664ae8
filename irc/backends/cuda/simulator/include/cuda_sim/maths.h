// What CUDA adds to the C library's maths. The approximate intrinsics are computed in full.
#pragma once

#define _GLIBCXX_BITS_SPECFUN_H  // Leaves out C++17's special functions, which are slow to parse.
#include <math.h>

#include "qualifiers.h"

#define CUDA_SIM_ORDER(Result, A, B)                                                      \
  CUDA_SIM_INLINE Result min(A a, B b) { return (Result)a < (Result)b ? (Result)a : b; }  \
  CUDA_SIM_INLINE Result max(A a, B b) { return (Result)a > (Result)b ? (Result)a : b; }
#define CUDA_SIM_INTEGER_ORDER(T)                     \
  CUDA_SIM_ORDER(T, T, T)                             \
  CUDA_SIM_ORDER(unsigned T, unsigned T, unsigned T)  \
  CUDA_SIM_ORDER(unsigned T, T, unsigned T)           \
  CUDA_SIM_ORDER(unsigned T, unsigned T, T)
CUDA_SIM_INTEGER_ORDER(int)
CUDA_SIM_INTEGER_ORDER(long)
CUDA_SIM_INTEGER_ORDER(long long)

namespace cuda_sim {

// Unlike the C library's, these put -0 below +0, as a GPU does.
template <class T>
CUDA_SIM_INLINE T least(T a, T b) {
  return a < b || b != b || (a == b && __builtin_signbit(a)) ? a : b;
}

template <class T>
CUDA_SIM_INLINE T greatest(T a, T b) {
  return a > b || b != b || (a == b && __builtin_signbit(b)) ? a : b;
}

// The integer nearest to a whole number `x`. NaN gives 0 from a float to 32 bits, and otherwise
// the integer with only its top bit set.
template <class Integer, class Float>
CUDA_SIM_INLINE Integer saturated(Float x) {
  constexpr Integer top = Integer(1ull << (8 * sizeof(Integer) - 1));
  constexpr Integer lowest = top < 0 ? top : 0, highest = ~lowest;
  if (x != x) return sizeof(Float) == 4 && sizeof(Integer) == 4 ? 0 : top;
  return x <= Float(lowest) ? lowest : x >= Float(highest) ? highest : Integer(x);
}

}  // namespace cuda_sim

#define fminf(...) cuda_sim::least<float>(__VA_ARGS__)
#define fmaxf(...) cuda_sim::greatest<float>(__VA_ARGS__)
#define fmin(...) cuda_sim_fmin(__VA_ARGS__)
#define fmax(...) cuda_sim_fmax(__VA_ARGS__)

#define CUDA_SIM_FLOAT_ORDER(Result, A, B)                                                  \
  CUDA_SIM_INLINE Result min(A a, B b) { return cuda_sim::least<Result>(a, b); }            \
  CUDA_SIM_INLINE Result max(A a, B b) { return cuda_sim::greatest<Result>(a, b); }         \
  CUDA_SIM_INLINE Result fmin(A a, B b) { return min(a, b); }                               \
  CUDA_SIM_INLINE Result fmax(A a, B b) { return max(a, b); }
CUDA_SIM_FLOAT_ORDER(float, float, float)
CUDA_SIM_FLOAT_ORDER(double, double, double)
CUDA_SIM_FLOAT_ORDER(double, float, double)
CUDA_SIM_FLOAT_ORDER(double, double, float)

#define CUDA_SIM_ROUNDED(prefix, T)                                     \
  CUDA_SIM_INLINE T prefix##add_rn(T a, T b) { return a + b; }          \
  CUDA_SIM_INLINE T prefix##sub_rn(T a, T b) { return a - b; }          \
  CUDA_SIM_INLINE T prefix##mul_rn(T a, T b) { return a * b; }          \
  CUDA_SIM_INLINE T prefix##div_rn(T a, T b) { return a / b; }          \
  CUDA_SIM_INLINE T prefix##rcp_rn(T a) { return 1 / a; }               \
  CUDA_SIM_INLINE T prefix##sqrt_rn(T a) { return __builtin_sqrt(a); }
CUDA_SIM_ROUNDED(__f, float)
CUDA_SIM_ROUNDED(__d, double)

CUDA_SIM_INLINE float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
CUDA_SIM_INLINE double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
CUDA_SIM_INLINE double rsqrt(double x) { return 1 / sqrt(x); }
CUDA_SIM_INLINE float rsqrtf(float x) { return rsqrt(double(x)); }
CUDA_SIM_INLINE float rsqrt(float x) { return rsqrtf(x); }
CUDA_SIM_INLINE float __frsqrt_rn(float x) { return rsqrtf(x); }
CUDA_SIM_INLINE double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }
CUDA_SIM_INLINE float normcdff(float x) { return normcdf(x); }
CUDA_SIM_INLINE float __fdividef(float a, float b) { return a / b; }
CUDA_SIM_INLINE float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }

// The C library declares these names without defining them.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf

#define CUDA_SIM_TO_INTEGER(name, Integer, Float, rounded) \
  CUDA_SIM_INLINE Integer name(Float x) { return cuda_sim::saturated<Integer>(rounded(x)); }
#define CUDA_SIM_CONVERSIONS(name, Integer, Float)                                  \
  CUDA_SIM_TO_INTEGER(__##Float##2##name##_rn, Integer, Float, rint)                \
  CUDA_SIM_TO_INTEGER(__##Float##2##name##_rz, Integer, Float, trunc)               \
  CUDA_SIM_TO_INTEGER(__##Float##2##name##_rd, Integer, Float, floor)               \
  CUDA_SIM_TO_INTEGER(__##Float##2##name##_ru, Integer, Float, ceil)                \
  CUDA_SIM_INLINE Float __##name##2##Float##_rn(Integer x) { return Float(x); }
#define CUDA_SIM_INTEGER_CONVERSIONS(name, Integer) \
  CUDA_SIM_CONVERSIONS(name, Integer, float)        \
  CUDA_SIM_CONVERSIONS(name, Integer, double)
CUDA_SIM_INTEGER_CONVERSIONS(int, int)
CUDA_SIM_INTEGER_CONVERSIONS(uint, unsigned)
CUDA_SIM_INTEGER_CONVERSIONS(ll, long long)
CUDA_SIM_INTEGER_CONVERSIONS(ull, unsigned long long)
CUDA_SIM_INLINE float __double2float_rn(double x) { return float(x); }

#define CUDA_SIM_BIT_CAST(name, To, From) \
  CUDA_SIM_INLINE To name(From x) { return __builtin_bit_cast(To, x); }
CUDA_SIM_BIT_CAST(__float_as_int, int, float)
CUDA_SIM_BIT_CAST(__float_as_uint, unsigned, float)
CUDA_SIM_BIT_CAST(__int_as_float, float, int)
CUDA_SIM_BIT_CAST(__uint_as_float, float, unsigned)
CUDA_SIM_BIT_CAST(__double_as_longlong, long long, double)
CUDA_SIM_BIT_CAST(__longlong_as_double, double, long long)

CUDA_SIM_INLINE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
CUDA_SIM_INLINE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
CUDA_SIM_INLINE int __ffs(int x) { return __builtin_ffs(x); }
CUDA_SIM_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
CUDA_SIM_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
CUDA_SIM_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
CUDA_SIM_INLINE int __mulhi(int a, int b) { return (long long)a * b >> 32; }
CUDA_SIM_INLINE unsigned __umulhi(unsigned a, unsigned b) { return 1ull * a * b >> 32; }
CUDA_SIM_INLINE long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }
CUDA_SIM_INLINE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}

CUDA_SIM_INLINE unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed = reversed << 1 | (x >> bit & 1);
  return reversed;
}
CUDA_SIM_INLINE unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
