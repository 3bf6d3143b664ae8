// What a warp's access to shared memory costs.
#pragma once

#include "trace.h"

namespace cuda_sim {
namespace {

constexpr int BANKS = 32, BANK_BYTES = 4;

// The most distinct words that these lanes ask of one bank. Wide accesses are aligned, so two of
// them share all of their banks or none, and their first words decide.
int phase_cost(Lanes lanes, int index) {
  uint32_t words[BANKS][LANES];
  uint8_t counts[BANKS] = {};
  int cost = 1;
  FOR_EACH_LANE(lane, lanes) {
    uint32_t word = traces[lane].steps()[index].address() / BANK_BYTES, bank = word % BANKS;
    int seen = 0;
    while (seen < counts[bank] && words[bank][seen] != word) ++seen;
    if (seen < counts[bank]) continue;
    words[bank][counts[bank]++] = word;
    if (counts[bank] > cost) cost = counts[bank];
  }
  return cost;
}

struct Cost {
  int conflicts = 0;  // The cycles beyond one for each phase.
  int degree = 1;     // The cost of the worst phase.
};

// The cost of the access that is step `index` of each of these lanes' traces.
Cost access_cost(Lanes lanes, int index, int bytes) {
  int width = bytes <= BANK_BYTES ? LANES : BANKS * BANK_BYTES / bytes;
  Cost cost;
  for (int first = 0; first < LANES; first += width) {
    int degree = phase_cost(lanes & (~0u >> (LANES - width) << first), index);
    cost.conflicts += degree - 1;
    if (degree > cost.degree) cost.degree = degree;
  }
  return cost;
}

}  // namespace
}  // namespace cuda_sim
