// Stands in for CUDA's header of this name, so that g++ can compile a .cu file for the engine.
#pragma once

#include <stddef.h>

#include "cuda_sim/qualifiers.h"

#include "cuda_sim/atomics.h"
#include "cuda_sim/host.h"
#include "cuda_sim/maths.h"
#include "cuda_sim/threads.h"
#include "cuda_sim/vectors.h"

// The C library's accesses cannot be seen, so these two lead to the engine.
extern "C" void* memcpy(void*, const void*, size_t) noexcept __asm__("cuda_sim_memcpy");
extern "C" void* memset(void*, int, size_t) noexcept __asm__("cuda_sim_memset");
