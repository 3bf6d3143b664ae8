// The atomic functions. The engine defines them from the same table.
#pragma once

// Each row has a name, a type, and the value to store, given `old` and `value`.
#define CUDA_SIM_INTEGER_ATOMICS(ROW, T)       \
  ROW(atomicExch, T, value)                    \
  ROW(atomicAdd, T, old + value)               \
  ROW(atomicAnd, T, old & value)               \
  ROW(atomicOr, T, old | value)                \
  ROW(atomicXor, T, old ^ value)               \
  ROW(atomicMin, T, value < old ? value : old) \
  ROW(atomicMax, T, value > old ? value : old)

#define CUDA_SIM_ATOMICS(ROW)                                         \
  CUDA_SIM_INTEGER_ATOMICS(ROW, int)                                  \
  CUDA_SIM_INTEGER_ATOMICS(ROW, unsigned)                             \
  CUDA_SIM_INTEGER_ATOMICS(ROW, unsigned long long)                   \
  ROW(atomicMin, long long, value < old ? value : old)                \
  ROW(atomicMax, long long, value > old ? value : old)                \
  ROW(atomicSub, int, old - value)                                    \
  ROW(atomicSub, unsigned, old - value)                               \
  ROW(atomicInc, unsigned, old >= value ? 0 : old + 1)                \
  ROW(atomicDec, unsigned, old == 0 || old > value ? value : old - 1) \
  ROW(atomicExch, float, value)                                       \
  ROW(atomicAdd, float, old + value)                                  \
  ROW(atomicAdd, double, old + value)

#define CUDA_SIM_SWAPS(ROW) ROW(unsigned short) ROW(int) ROW(unsigned) ROW(unsigned long long)

#define CUDA_SIM_DECLARE_ATOMIC(name, T, stored) T name(T* address, T value);
#define CUDA_SIM_DECLARE_SWAP(T) T atomicCAS(T* address, T expected, T value);
CUDA_SIM_ATOMICS(CUDA_SIM_DECLARE_ATOMIC)
CUDA_SIM_SWAPS(CUDA_SIM_DECLARE_SWAP)
