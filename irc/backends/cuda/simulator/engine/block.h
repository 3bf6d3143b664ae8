// Running a block. Each warp in turn runs to the next barrier. A block is abandoned as soon as its
// threads cannot all go on, so that no wait lasts for ever.
#pragma once

#include "banks.h"
#include "thread.h"

namespace cuda_sim {
namespace {

Phrase whereabouts(const Thread& thread) {
  if (thread.state == State::FINISHED) return {"%s has finished", named(thread).text};
  if (thread.state == State::AT_BARRIER)
    return {"%s waits at the barrier of @%u", named(thread).text, thread.site};
  return {"%s waits for lanes %#x at @%u", named(thread).text, thread.mask, thread.site};
}

void report_divergence(const Thread& waiting, const Phrase& obstacle) {
  if (divergent_barriers.count(waiting.site))
    divergent_barriers.describe(waiting.site, "%s: %s, but %s", running_block().text,
                                whereabouts(waiting).text, obstacle.text);
}

class Warp {
 public:
  explicit Warp(int first) : lanes_(threads + first) {
    int count = current.threads - first;
    all_ = count < LANES ? (1u << count) - 1 : ~0u;
  }

  // Returns whether every lane has finished or reached a barrier.
  bool run() {
    clock.start_warp(lanes_->number);
    do {
      do {
        FOR_EACH_LANE(lane, in_state(State::READY)) resume(lanes_[lane]);
      } while (exchange());
    } while (count_conflicts());

    if (in_state(State::FAULTED)) return false;
    Lanes stuck = waiting_for_lanes();
    if (stuck) explain(__builtin_ctz(stuck));
    return !stuck;
  }

 private:
  Lanes in_state(State state) const {
    Lanes found = 0;
    FOR_EACH_LANE(lane, all_) found |= Lanes(lanes_[lane].state == state) << lane;
    return found;
  }

  Lanes waiting_for_lanes() const {
    return in_state(State::AT_SHUFFLE) | in_state(State::AT_WARP_BARRIER);
  }

  // The lanes that `thread` names, and that do not wait where it does.
  Lanes absent(const Thread& thread) const {
    Lanes found = 0;
    FOR_EACH_LANE(lane, thread.mask & all_)
      found |= Lanes(!lanes_[lane].waits_with(thread) || lanes_[lane].mask != thread.mask) << lane;
    return found;
  }

  // Completes the shuffles, votes and warp barriers that it can. Returns whether there were any.
  bool exchange() {
    Lanes released = 0;
    FOR_EACH_LANE(lane, waiting_for_lanes()) {
      const Thread& thread = lanes_[lane];
      if (released >> lane & 1 || !(thread.mask >> lane & 1) || absent(thread)) continue;
      Lanes group = thread.mask & all_;
      if (thread.state == State::AT_WARP_BARRIER && group == all_) clock.pass_warp_barrier();
      release(group);
      released |= group;
    }
    return released;
  }

  void release(Lanes group) {
    Lanes votes = 0;
    FOR_EACH_LANE(lane, group) votes |= Lanes(lanes_[lane].offered != 0) << lane;
    FOR_EACH_LANE(lane, group) {
      Thread& thread = lanes_[lane];
      thread.received = group >> thread.source & 1 ? lanes_[thread.source].offered : ~Bits(0);
      thread.votes = votes;
      thread.state = State::READY;
    }
  }

  void explain(int lane) const {
    const Thread& thread = lanes_[lane];
    Lanes others = absent(thread);
    report_divergence(thread, others ? whereabouts(lanes_[__builtin_ctz(others)])
                                     : Phrase("is not one of them"));
  }

  // Replays what the lanes have recorded. Returns whether that lets a paused lane go on.
  bool count_conflicts() {
    Lanes paused = in_state(State::PAUSED);
    replay(paused, [this](Lanes group, int index) { count_access(group, index); });
    FOR_EACH_LANE(lane, paused)
      if (traces[lane].is_empty()) lanes_[lane].state = State::READY;
    return paused;
  }

  void count_access(Lanes group, int index) const {
    Step step = traces[__builtin_ctz(group)].steps()[index];
    Cost cost = access_cost(group, index, step.bytes());
    ++current.shared_accesses;
    if (cost.conflicts && bank_conflicts.count(step.site(), cost.conflicts))
      bank_conflicts.describe(step.site(), "%s: warp %d has a %d-way conflict on %d-byte accesses",
                              running_block().text, lanes_->number / LANES, cost.degree,
                              step.bytes());
  }

  Thread* lanes_;
  Lanes all_;
};

// Lets the threads past the barrier at which they all wait. Returns false if there is none.
bool pass_barrier() {
  Thread *end = threads + current.threads, *waiting = threads;
  while (waiting < end && waiting->state != State::AT_BARRIER) ++waiting;
  if (waiting == end) return false;
  Bits votes = 0;
  for (Thread* thread = threads; thread < end; ++thread) {
    if (!thread->waits_with(*waiting)) {
      report_divergence(*waiting, whereabouts(*thread));
      return false;
    }
    votes += thread->offered;
  }
  for (Thread* thread = threads; thread < end; ++thread)
    thread->received = votes, thread->state = State::READY;
  return true;
}

void run_thread() {
  current.call.invoke(current.call);
  stop(State::FINISHED);
}

void start_thread(int number) {
  constexpr size_t GUARD_BYTES = 1 << 16;
  Thread& thread = threads[number];
  if (!thread.stack) thread.stack = map(STACK_BYTES, GUARD_BYTES);
  thread.number = number;
  thread.trace = &traces[number % LANES];
  thread.index = index_in(indices.block_size, number);
  thread.state = State::READY;
  thread.site = thread.depth = 0;
  thread.returning_frame = nullptr;
  // Stacks that all began at one offset in their pages would fight over the CPU's cache.
  thread.fibre.prepare(thread.stack, STACK_BYTES - number % 64 * 320, run_thread);
}

void run_block() {
  clock.start_block();
  for (int number = 0; number < current.threads; ++number) start_thread(number);
  bool is_sound = true;
  do {
    clock.pass_barrier();
    for (int first = 0; first < current.threads; first += LANES) is_sound &= Warp(first).run();
  } while (is_sound && pass_barrier());
}

}  // namespace
}  // namespace cuda_sim
