// What the other headers ask of the engine.
#pragma once

#include <stddef.h>

#include "vectors.h"

namespace cuda_sim {

using Bits = unsigned long long;

struct Indices {
  uint3 thread, block, block_size, grid_size;
};

// A kernel, and a function that knows its type and so can call it.
struct Call {
  void (*invoke)(const Call&);
  void* kernel;
  void** arguments;
};

int launch(const Call& call, dim3 grid, dim3 block, size_t dynamic_shared_bytes);

// Returns how many threads voted true.
int barrier(bool vote);
Bits shuffle(unsigned mask, Bits value, int source_lane);
unsigned ballot(unsigned mask, bool vote);
void sync_warp(unsigned mask);
int lane();
[[noreturn]] void trap();

// Conversions for 16-bit floats with this many bits of fraction. They round to nearest even.
unsigned short narrow(long double value, int fraction_bits);
float widen(unsigned short bits, int fraction_bits);

}  // namespace cuda_sim
