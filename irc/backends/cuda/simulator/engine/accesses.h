// Checking an access, just before a thread makes it.
#pragma once

#include "memory.h"
#include "thread.h"

namespace cuda_sim {
namespace {

constexpr const char* VERBS[KINDS] = {"reads", "writes", "atomically updates"};

Phrase deed(Kind kind, const void* address, size_t bytes) {
  if (running->is_on_stack(address)) return {"%s %zu bytes of local memory", VERBS[kind], bytes};
  return {"%s %zu bytes at %s", VERBS[kind], bytes, place(address).text};
}

// It does not return, but saying so would cost each hook its tail calls.
__attribute__((cold, noipa)) void refuse(Kind kind, const void* address, size_t bytes, Site site,
                                         const char* reason) {
  fault(out_of_bounds, site, {"%s%s", deed(kind, address, bytes).text, reason});
}

__attribute__((cold, noinline)) void report_race(Kind kind, const void* address, size_t bytes,
                                                 Site site, Rival rival) {
  if (!races.count(site)) return;
  Stamp stamp = rival.mark.stamp();
  Phrase other = named(threads[thread_of(stamp)]);
  if (clock.is_of_other_block(stamp)) {
    uint3 block = index_in(indices.grid_size, clock.block_of(stamp));
    other = Phrase("%s of %s", other.text, named("block", block).text);
  } else if (thread_of(stamp) == running->number) {
    other = Phrase("another thread of its warp");
  }
  races.describe(site, "%s: %s %s, which %s %s at @%u", running_block().text, named(*running).text,
                 deed(kind, address, bytes).text, other.text, VERBS[rival.kind], rival.mark.site());
}

// A site nearly always touches the buffer that it touched last.
Buffer* recent_buffers[1024];

template <Kind kind>
__attribute__((noinline)) void check_buffer(const void* address, size_t bytes, Site site) {
  Buffer*& recent = recent_buffers[site / 4 % 1024];
  if (!recent || !recent->holds(address, bytes)) recent = buffer_holding(address, bytes);
  if (!recent) return refuse(kind, address, bytes, site, "");
  Buffer& buffer = *recent;

  Mark now(clock.stamp(running->number), site);
  Rival rival = {now, kind};
  if (buffer.shadow.visit<kind>(buffer.offset_of(address), bytes, now, rival))
    report_race(kind, address, bytes, site, rival);

  if (buffer.space != Space::SHARED) return;
  if (buffer.last_block != clock.block()) {
    buffer.last_block = clock.block();
    memset(buffer.start, POISON, buffer.bytes);
  }
  record(site, uint32_t(uintptr_t(address)) << 8 | bytes);
}

// For an access that a GPU makes with one instruction, of 1, 2, 4, 8 or 16 bytes.
template <Kind kind>
__attribute__((always_inline)) inline void check(const void* address, size_t bytes, Site site) {
  if (!running) return;
  // g++ may clear or copy a local array in one access of 16 bytes, having aligned it only to 8.
  bool is_local = running->is_on_stack(address);
  size_t alignment = is_local && bytes == 16 ? 8 : bytes;
  if (uintptr_t(address) % alignment) return refuse(kind, address, bytes, site, ", misaligned");
  if (!is_local) check_buffer<kind>(address, bytes, site);
}

// For any other, which goes in pieces of at most `widest` bytes.
template <Kind kind>
void check_pieces(const void* address, size_t bytes, size_t widest, Site site) {
  if (!running || running->is_on_stack(address)) return;
  size_t piece = size_t(1) << __builtin_ctzl(uintptr_t(address) | bytes | widest);
  for (size_t done = 0; done < bytes; done += piece)
    check_buffer<kind>(static_cast<const char*>(address) + done, piece, site);
}

}  // namespace
}  // namespace cuda_sim
