// Stands in for CUDA's header of this name.
#pragma once

#include "cuda_sim/narrow.h"

using __half = cuda_sim::Narrow<10>;
using half = __half;
struct alignas(4) __half2 { __half x, y; };
using half2 = __half2;

CUDA_SIM_NARROW_CONVERSIONS(half, __half)
CUDA_SIM_INLINE __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
CUDA_SIM_INLINE float2 __half22float2(__half2 pair) { return {pair.x, pair.y}; }
