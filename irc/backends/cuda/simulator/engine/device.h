// The functions that a kernel calls.
#pragma once

#include "../include/cuda_sim/atomics.h"
#include "accesses.h"
#include "banks.h"

namespace cuda_sim {
namespace {

Thread& calling_thread(Site site) {
  if (!running) give_up("host code calls a function of the device", site);
  return *running;
}

const Thread& wait(State state, Site site, Bits offered, Lanes mask = 0, int source = 0) {
  Thread& thread = calling_thread(site);
  record(site, 0);
  thread.offered = offered;
  thread.mask = mask;
  thread.source = source;
  suspend(state);
  return thread;
}

__attribute__((noinline)) void check_atomic(void* address, size_t bytes, Site site) {
  if (calling_thread(site).is_on_stack(address)) refuse(ATOMIC, address, bytes, site, "");
  check<ATOMIC>(address, bytes, site);
}

}  // namespace

int barrier(bool vote) { return wait(State::AT_BARRIER, CALLER, vote).received; }

Bits shuffle(unsigned mask, Bits value, int source_lane) {
  return wait(State::AT_SHUFFLE, CALLER, value, mask, source_lane).received;
}

unsigned ballot(unsigned mask, bool vote) {
  return wait(State::AT_SHUFFLE, CALLER, vote, mask).votes;
}

void sync_warp(unsigned mask) { wait(State::AT_WARP_BARRIER, CALLER, 0, mask); }

int lane() { return calling_thread(CALLER).number % LANES; }

void trap() {
  calling_thread(CALLER);
  current.has_trapped = true;
  fault(errors, CALLER, {"traps"});
}

extern "C" void* cuda_sim_memcpy(void* to, const void* from, size_t bytes) {
  check_pieces<READ>(from, bytes, BANK_BYTES, CALLER);
  check_pieces<WRITE>(to, bytes, BANK_BYTES, CALLER);
  return memmove(to, from, bytes);
}

extern "C" void* cuda_sim_memset(void* to, int byte, size_t bytes) {
  check_pieces<WRITE>(to, bytes, BANK_BYTES, CALLER);
  return memset(to, byte, bytes);
}

}  // namespace cuda_sim

#define DEFINE_ATOMIC(name, T, stored)                  \
  T name(T* address, T value) {                         \
    cuda_sim::check_atomic(address, sizeof(T), CALLER); \
    T old = *address;                                   \
    *address = stored;                                  \
    return old;                                         \
  }
CUDA_SIM_ATOMICS(DEFINE_ATOMIC)

#define DEFINE_SWAP(T)                                  \
  T atomicCAS(T* address, T expected, T value) {        \
    cuda_sim::check_atomic(address, sizeof(T), CALLER); \
    T old = *address;                                   \
    if (old == expected) *address = value;              \
    return old;                                         \
  }
CUDA_SIM_SWAPS(DEFINE_SWAP)
