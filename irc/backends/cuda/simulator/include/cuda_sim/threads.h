// Indices, barriers, shuffles and votes.
#pragma once

#include "engine.h"

// No hook is called for reading a constant.
extern "C" const cuda_sim::Indices cuda_sim_indices;
#define threadIdx (cuda_sim_indices.thread)
#define blockIdx (cuda_sim_indices.block)
#define blockDim (cuda_sim_indices.block_size)
#define gridDim (cuda_sim_indices.grid_size)
constexpr int warpSize = 32;

CUDA_SIM_INLINE void __syncthreads() { cuda_sim::barrier(false); }
CUDA_SIM_INLINE int __syncthreads_count(int vote) { return cuda_sim::barrier(vote); }
CUDA_SIM_INLINE int __syncthreads_or(int vote) { return cuda_sim::barrier(vote) != 0; }
CUDA_SIM_INLINE int __syncthreads_and(int vote) { return cuda_sim::barrier(!vote) == 0; }
CUDA_SIM_INLINE void __syncwarp(unsigned mask = ~0u) { cuda_sim::sync_warp(mask); }
CUDA_SIM_INLINE void __threadfence() {}
CUDA_SIM_INLINE void __threadfence_block() {}
CUDA_SIM_INLINE void __trap() { cuda_sim::trap(); }

CUDA_SIM_INLINE unsigned __ballot_sync(unsigned mask, int vote) {
  return cuda_sim::ballot(mask, vote);
}
CUDA_SIM_INLINE int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
CUDA_SIM_INLINE int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

namespace cuda_sim {

// A source outside [first, last] leaves a lane its own value.
template <class T>
CUDA_SIM_INLINE T shuffled(unsigned mask, T value, int source, int first, int last) {
  static_assert(sizeof(T) <= sizeof(Bits), "a shuffle moves one scalar");
  union { Bits bits; T value; } both = {0};
  both.value = value;
  both.bits = shuffle(mask, both.bits, first <= source && source <= last ? source : lane());
  return both.value;
}

}  // namespace cuda_sim

template <class T>
CUDA_SIM_INLINE T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  int first = cuda_sim::lane() & -width;
  return cuda_sim::shuffled(mask, value, first + (source & (width - 1)), 0, warpSize - 1);
}

template <class T>
CUDA_SIM_INLINE T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  int lane = cuda_sim::lane();
  return cuda_sim::shuffled(mask, value, lane - delta % warpSize, lane & -width, lane);
}

template <class T>
CUDA_SIM_INLINE T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  int lane = cuda_sim::lane();
  return cuda_sim::shuffled(mask, value, lane + delta % warpSize, lane, lane | (width - 1));
}

template <class T>
CUDA_SIM_INLINE T __shfl_xor_sync(unsigned mask, T value, int flipped, int width = warpSize) {
  int lane = cuda_sim::lane();
  return cuda_sim::shuffled(mask, value, (lane ^ flipped) & (warpSize - 1), 0, lane | (width - 1));
}

template <class T>
CUDA_SIM_INLINE T __ldg(const T* address) { return *address; }
