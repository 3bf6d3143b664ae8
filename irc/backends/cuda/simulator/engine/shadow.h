// Finding races. Each piece of memory remembers a read, a write and an atomic access, and each
// new access is compared with those that it would race with if nothing ordered the two.
#pragma once

#include "pages.h"

namespace cuda_sim {
namespace {

// An epoch, then a thread's number. Blocks run in turn, and so do the warps of a block between two
// barriers. So the accesses that nothing orders before the present are a few ranges of stamps.
using Stamp = uint64_t;
constexpr int THREAD_BITS = 10, STAMP_BITS = 63 - SITE_BITS;

int thread_of(Stamp stamp) { return stamp & ((1 << THREAD_BITS) - 1); }

class Clock {
 public:
  void start_launch() { launch_ = advance(), blocks_.clear(); }
  void start_block() { blocks_.add(block_ = advance()); }
  void pass_barrier() { barrier_ = advance(); }
  void start_warp(int first_thread) { warp_ = warp_barrier_ = stamp(first_thread); }
  void pass_warp_barrier() { warp_barrier_ = advance(); }

  Stamp stamp(int thread) const { return epoch_ | thread; }
  Stamp launch() const { return launch_; }
  Stamp block() const { return block_; }

  bool is_since_warp_barrier(Stamp stamp) const { return stamp >= warp_barrier_; }
  bool is_of_other_warp(Stamp stamp) const { return barrier_ <= stamp && stamp < warp_; }
  bool is_of_other_block(Stamp stamp) const { return launch_ <= stamp && stamp < block_; }

  uint64_t block_of(Stamp stamp) const {
    uint64_t started = 0;
    for (Stamp start : blocks_) started += start <= stamp;
    return started - 1;
  }

 private:
  Stamp advance() {
    epoch_ += 1 << THREAD_BITS;
    if (epoch_ >> STAMP_BITS) give_up("the run has too many blocks and barriers");
    return epoch_;
  }

  Stamp epoch_ = 0, launch_ = 0, block_ = 0, barrier_ = 0, warp_ = 0, warp_barrier_ = 0;
  List<Stamp> blocks_;
};

Clock clock;

enum Kind { READ, WRITE, ATOMIC, KINDS };

// An access that memory remembers. With `has_company`, other lanes made one like it.
class Mark {
 public:
  Mark(Stamp stamp, Site site) : bits_((stamp << SITE_BITS | site) << 1) {}
  Stamp stamp() const { return bits_ >> (SITE_BITS + 1); }
  Site site() const { return bits_ >> 1 & ((1 << SITE_BITS) - 1); }
  bool has_company() const { return bits_ & 1; }
  void add_company() { bits_ |= 1; }

 private:
  uint64_t bits_;
};

struct Rival {
  Mark mark;
  Kind kind;
};

// The marks of one buffer. There is one of each kind for each cell, and cells are as wide as the
// accesses so far allow.
class Shadow {
 public:
  Shadow(size_t bytes, bool is_shared) : bytes_(bytes), is_shared_(is_shared) {}

  // Remembers an access. Returns whether it races, and if so sets `rival`.
  template <Kind kind>
  __attribute__((always_inline)) bool visit(size_t offset, size_t bytes, Mark now, Rival& rival) {
    if (!marks_[kind] || (offset | bytes) & ((1 << shift_) - 1)) prepare(kind, offset | bytes);
    bool found = false;
    size_t cell = offset >> shift_, end = (offset + bytes) >> shift_;
    do {
      found |= meets(WRITE, cell, now, rival);
      if (kind != READ) found |= meets(READ, cell, now, rival);
      if (kind != ATOMIC) found |= meets(ATOMIC, cell, now, rival);
      // An unordered mark stays, as it races with all that the new one would, bar its own thread.
      Mark& mark = marks_[kind][cell];
      if (is_unordered(mark, now)) mark.add_company();
      else mark = now;
    } while (++cell < end);
    return found;
  }

  void release() {
    for (Mark*& marks : marks_) unmap(marks), marks = nullptr;
  }

 private:
  __attribute__((always_inline)) bool is_unordered(Mark mark, Mark now) const {
    Stamp stamp = mark.stamp();
    if (clock.is_since_warp_barrier(stamp)) return stamp != now.stamp() || mark.has_company();
    return clock.is_of_other_warp(stamp) || (!is_shared_ && clock.is_of_other_block(stamp));
  }

  __attribute__((always_inline)) bool meets(Kind kind, size_t cell, Mark now, Rival& rival) const {
    if (!marks_[kind] || !is_unordered(marks_[kind][cell], now)) return false;
    rival = {marks_[kind][cell], kind};
    return true;
  }

  // Makes room for marks of `kind`, in cells whose width divides `boundary`.
  __attribute__((noinline)) void prepare(Kind kind, size_t boundary) {
    int shift = __builtin_ctzl(boundary | 1 << shift_);
    for (Mark*& marks : marks_) {
      if (!marks || shift == shift_) continue;
      Mark* finer = reinterpret_cast<Mark*>(map(room(shift)));
      for (size_t cell = 0; cell < bytes_ >> shift; ++cell) {
        Mark mark = marks[cell >> (shift_ - shift)];
        if (mark.stamp() >= clock.launch()) finer[cell] = mark;
      }
      unmap(marks);
      marks = finer;
    }
    shift_ = shift;
    if (!marks_[kind]) marks_[kind] = reinterpret_cast<Mark*>(map(room(shift)));
  }

  size_t room(int shift) const { return ((bytes_ >> shift) + 1) * sizeof(Mark); }
  void unmap(Mark* marks) const { marks && munmap(marks, room(shift_)); }

  Mark* marks_[KINDS] = {};
  size_t bytes_;
  int shift_ = 4;
  bool is_shared_;
};

}  // namespace
}  // namespace cuda_sim
