// A thread of the running block. It has its own stack, and runs until it must wait.
#pragma once

#include "../include/cuda_sim/engine.h"
#include "fibre.h"
#include "shadow.h"
#include "trace.h"

extern "C" {
cuda_sim::Indices cuda_sim_indices;
}

namespace cuda_sim {
namespace {

constexpr int MAX_THREADS = 1 << THREAD_BITS;
constexpr size_t STACK_BYTES = 1 << 20;

Indices& indices = cuda_sim_indices;

struct Launch {
  Call call;
  const char* kernel;
  int threads;
  uint64_t shared_accesses;
  bool has_trapped;
} current;

enum class State { READY, PAUSED, AT_SHUFFLE, AT_WARP_BARRIER, AT_BARRIER, FINISHED, FAULTED };

struct Thread {
  static constexpr int MAX_DEPTH = 32;

  Trace* trace;
  char* stack;
  Site site;  // Of its latest step.
  int depth;
  void* returning_frame;  // Of a function that has announced its return, but has yet to leave.
  int number;
  State state;
  uint3 index;

  // What it brings to a barrier or a shuffle, and what it takes away.
  Lanes mask;
  int source;
  Bits offered, received;
  Lanes votes;

  Fibre fibre;
  Site callers[MAX_DEPTH];

  bool is_on_stack(const void* address) const {
    return uintptr_t(address) - uintptr_t(stack) < STACK_BYTES;
  }

  bool waits_with(const Thread& other) const {
    if (state != other.state || site != other.site || depth != other.depth) return false;
    for (int i = 0; i < depth; ++i)
      if (callers[i] != other.callers[i]) return false;
    return true;
  }
};

Thread threads[MAX_THREADS];
Thread* running;  // Null in host code.
Fibre scheduler;

void resume(Thread& thread) {
  running = &thread;
  indices.thread = thread.index;
  scheduler.switch_to(thread.fibre);
  running = nullptr;
}

void suspend(State state) {
  running->state = state;
  running->fibre.switch_to(scheduler);
}

[[noreturn]] void stop(State state) {
  suspend(state);
  __builtin_unreachable();
}

__attribute__((always_inline)) inline void record(Site site, uint32_t access, uint32_t flags = 0) {
  Thread& thread = *running;
  thread.site = site;
  uint32_t place = flags | (Step::OUTERMOST - thread.depth) << SITE_BITS | site;
  if (!thread.trace->add({place, access})) suspend(State::PAUSED);
}

uint3 index_in(dim3 size, uint64_t number) {
  uint64_t row = number / size.x;
  return {unsigned(number % size.x), unsigned(row % size.y), unsigned(row / size.y)};
}

Phrase named(const char* what, uint3 index) {
  return {"%s (%u, %u, %u)", what, index.x, index.y, index.z};
}

Phrase named(const Thread& thread) { return named("thread", thread.index); }

Phrase running_block() {
  return {"in %s, %s", current.kernel, named("block", indices.block).text};
}

// Reports what the running thread was about to do, and stops it short of that.
[[noreturn]] void fault(Tally& tally, Site site, const Phrase& deed) {
  if (tally.count(site))
    tally.describe(site, "%s: %s %s", running_block().text, named(*running).text, deed.text);
  stop(State::FAULTED);
}

}  // namespace
}  // namespace cuda_sim
