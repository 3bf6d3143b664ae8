// float4 and its kin, with the alignments that CUDA gives them.
#pragma once

#include "qualifiers.h"

#define CUDA_SIM_VECTORS(name, T)                                                       \
  struct name##1 { T x; };                                                              \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                    \
  struct name##3 { T x, y, z; };                                                        \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };         \
  CUDA_SIM_INLINE name##1 make_##name##1(T x) { return {x}; }                           \
  CUDA_SIM_INLINE name##2 make_##name##2(T x, T y) { return {x, y}; }                   \
  CUDA_SIM_INLINE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }           \
  CUDA_SIM_INLINE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

CUDA_SIM_VECTORS(char, signed char)
CUDA_SIM_VECTORS(uchar, unsigned char)
CUDA_SIM_VECTORS(short, short)
CUDA_SIM_VECTORS(ushort, unsigned short)
CUDA_SIM_VECTORS(int, int)
CUDA_SIM_VECTORS(uint, unsigned)
CUDA_SIM_VECTORS(long, long)
CUDA_SIM_VECTORS(ulong, unsigned long)
CUDA_SIM_VECTORS(longlong, long long)
CUDA_SIM_VECTORS(ulonglong, unsigned long long)
CUDA_SIM_VECTORS(float, float)
CUDA_SIM_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __device__ constexpr operator uint3() const { return {x, y, z}; }
};
