// Stands in for CUDA's header of this name.
#pragma once

#include "cuda_sim/narrow.h"

using __nv_bfloat16 = cuda_sim::Narrow<7>;
using nv_bfloat16 = __nv_bfloat16;
struct alignas(4) __nv_bfloat162 { __nv_bfloat16 x, y; };
using nv_bfloat162 = __nv_bfloat162;

CUDA_SIM_NARROW_CONVERSIONS(bfloat16, __nv_bfloat16)
CUDA_SIM_INLINE __nv_bfloat162 __floats2bfloat162_rn(float x, float y) { return {x, y}; }
CUDA_SIM_INLINE float2 __bfloat1622float2(__nv_bfloat162 pair) { return {pair.x, pair.y}; }
