// CUDA's qualifiers, in the terms of g++.
#pragma once

#define __global__
#define __host__
#define __constant__
#define __grid_constant__
#define __noinline__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((void)0)

// g++ calls no hook for a struct that a call passes or returns, but does once the call is inlined.
#define __device__ __attribute__((always_inline))

// Blocks run one at a time, so one copy serves them all. The tag marks the array's symbol, and the
// alignment leaves a gap after it for overruns to fall into.
#define __shared__ static __attribute__((abi_tag("shared"), aligned(1 << 17)))

#define CUDA_SIM_INLINE __device__ inline
