// Which lanes of a warp execute a shared access together.
//
// Lanes run one after another, and each records its path: the basic blocks that it enters, its
// calls and its shared accesses. The paths are then replayed side by side. Without optimization,
// g++ lays code out in the order of the source, so always advancing the lanes that are furthest
// behind makes them meet again after each `if` and each loop. A lane inside a call is behind those
// outside it, and one that jumps back counts as being at the end of its loop.
#pragma once

#include "pages.h"

namespace cuda_sim {
namespace {

constexpr int LANES = 32;
using Lanes = uint32_t;

#define FOR_EACH_LANE(lane, lanes) \
  for (Lanes rest = (lanes), lane; rest && (lane = __builtin_ctz(rest), true); rest &= rest - 1)

struct Step {
  static constexpr uint32_t JUMPS_BACK = 1u << 31, SITE = (1 << SITE_BITS) - 1;
  static constexpr int OUTERMOST = 127;

  uint32_t place;   // JUMPS_BACK, then OUTERMOST less the depth of calls, then the site.
  uint32_t access;  // The low bits of an address, then a byte for the size. Zero if there is none.

  Site site() const { return place & SITE; }
  int bytes() const { return access & 0xff; }
  uint32_t address() const { return access >> 8; }
};

// The loops seen so far, each from the target of a jump back to the latest place that made one.
class Loops {
 public:
  bool knows(Site from, Site to) const {
    Loop recent = recent_[to % RECENT];
    return recent.start == to && from <= recent.end;
  }

  void learn(Site from, Site to) {
    if (search(to) < from) {
      all_.add({to, from});
      for (Loop& loop : recent_) loop = {};
    }
    recent_[to % RECENT] = {to, search(to)};
  }

  Site end_of(Site start) {
    if (!knows(start, start)) learn(start, start);
    return recent_[start % RECENT].end;
  }

 private:
  struct Loop { Site start, end; };
  static constexpr int RECENT = 1024;

  // A loop holds all of any loop that starts inside it, even if it is left from that one's top.
  __attribute__((noinline)) Site search(Site start) const {
    Site end = start, earlier;
    do {
      earlier = end;
      for (Loop loop : all_)
        if (start <= loop.start && loop.start <= end && loop.end > end) end = loop.end;
    } while (end != earlier);
    return end;
  }

  List<Loop> all_;
  Loop recent_[RECENT] = {};
};

Loops loops;

// A part of one lane's path. A lane whose trace is full pauses until all of it is replayed.
class Trace {
 public:
  // Returns whether there is room for more.
  bool add(Step step) {
    int at = end_++;
    steps_[at] = step;
    return at + 1 < CAPACITY;
  }

  bool is_empty() const { return next_ == end_; }
  int size() const { return end_ - next_; }
  const Step* steps() const { return steps_ + next_; }
  void drop(int count) {
    if ((next_ += count) == end_) next_ = end_ = 0;
  }

 private:
  static constexpr int CAPACITY = 2055;  // Not a power of two, for the sake of the CPU's cache.
  int next_ = 0, end_ = 0;
  Step steps_[CAPACITY];
};

Trace traces[LANES];

// Lanes with a lesser rank are further behind. Of two loops that end together, the inner is first.
uint64_t rank(Step step) {
  if (!(step.place & Step::JUMPS_BACK)) return uint64_t(step.place) << 32;
  uint32_t depth = step.place & ~(Step::JUMPS_BACK | Step::SITE);
  return uint64_t(depth | loops.end_of(step.site())) << 32 | ~step.site();
}

Lanes furthest_behind(Lanes lanes) {
  uint64_t least = UINT64_MAX;
  Lanes behind = 0;
  FOR_EACH_LANE(lane, lanes) {
    uint64_t own = rank(*traces[lane].steps());
    if (own < least) least = own, behind = 0;
    if (own == least) behind |= 1u << lane;
  }
  return behind;
}

// How many steps these lanes take before they part.
int common_steps(Lanes lanes) {
  const Trace& first = traces[__builtin_ctz(lanes)];
  int common = first.size();
  FOR_EACH_LANE(lane, lanes) {
    const Step *steps = traces[lane].steps(), *wanted = first.steps();
    int limit = traces[lane].size() < common ? traces[lane].size() : common;
    for (common = 0; common < limit && steps[common].place == wanted[common].place;) ++common;
  }
  return common;
}

// Calls `on_access(lanes, index)` for each access, which is that step of each of those lanes'
// traces. It stops when it needs to know where one of the `paused` lanes goes next.
template <class OnAccess>
void replay(Lanes paused, OnAccess on_access) {
  Lanes left = 0;
  for (int lane = 0; lane < LANES; ++lane) left |= Lanes(!traces[lane].is_empty()) << lane;
  while (left && !(paused & ~left)) {
    Lanes group = furthest_behind(left);
    int count = group == left ? common_steps(group) : 1;
    const Step* steps = traces[__builtin_ctz(group)].steps();
    for (int index = 0; index < count; ++index)
      if (steps[index].access) on_access(group, index);
    FOR_EACH_LANE(lane, group) {
      traces[lane].drop(count);
      if (traces[lane].is_empty()) left &= ~(1u << lane);
    }
  }
}

}  // namespace
}  // namespace cuda_sim
