// The functions that g++ calls from code built with -fsanitize=thread,bounds and
// -fsanitize-coverage=trace-pc. They take the place of the sanitizers' own libraries.
#pragma once

#include "accesses.h"

namespace cuda_sim {

extern "C" void __tsan_init() {}

#define ACCESS_HOOKS(bytes)                                                                    \
  extern "C" void __tsan_read##bytes(void* address) { check<READ>(address, bytes, CALLER); }     \
  extern "C" void __tsan_write##bytes(void* address) { check<WRITE>(address, bytes, CALLER); }
ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)

// A struct comes here if it is over 16 bytes, or is less aligned than it is long. Its alignment is
// not passed, so a long one is taken to be a vector, and a short one to be made of words.
static size_t widest_piece(size_t bytes) { return bytes > 16 ? 16 : 4; }

extern "C" void __tsan_read_range(void* address, size_t bytes) {
  check_pieces<READ>(address, bytes, widest_piece(bytes), CALLER);
}

extern "C" void __tsan_write_range(void* address, size_t bytes) {
  check_pieces<WRITE>(address, bytes, widest_piece(bytes), CALLER);
}

extern "C" void __tsan_func_entry(void* return_address) {
  if (!running) return;
  Site caller = site_of(return_address);
  if (running->depth == Thread::MAX_DEPTH) give_up("calls are nested too deeply", caller);
  record(caller, 0);
  running->callers[running->depth++] = caller;
  running->site = 0;
  running->returning_frame = nullptr;
}

extern "C" void __tsan_func_exit() {
  if (!running) return;
  running->site = running->callers[--running->depth];
  running->returning_frame = __builtin_dwarf_cfa();
}

__attribute__((noinline)) static void close_new_loop(Site start) {
  loops.learn(running->site, start);
  record(start, 0, Step::JUMPS_BACK);
}

// Called at the top of each basic block.
extern "C" void __sanitizer_cov_trace_pc() {
  if (!running || running->returning_frame == __builtin_dwarf_cfa()) return;
  Site site = CALLER;
  if (site > running->site) return record(site, 0);
  if (loops.knows(running->site, site)) return record(site, 0, Step::JUMPS_BACK);
  close_new_loop(site);
}

struct TypeDescription {
  uint16_t kind, is_signed : 1, log_bits : 15;
  char name[1];
};

struct Subscript {
  const char* file;
  uint32_t line, column;
  const TypeDescription *array, *index;
};

// This sees what no address shows: an overrun of a local array, or of one row into the next.
extern "C" void __ubsan_handle_out_of_bounds(const Subscript* subscript, uint64_t bits) {
  if (!running) give_up("host code indexes outside an array", CALLER);
  int unused = subscript->index->is_signed ? 64 - (1 << subscript->index->log_bits) : 0;
  long index = long(bits << unused) >> unused;
  fault(out_of_bounds, CALLER, {"takes element %ld of a %s", index, subscript->array->name});
}

}  // namespace cuda_sim
