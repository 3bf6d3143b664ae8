// Conversions for floats of 16 bits: a sign, an exponent, and `fraction_bits`.
#pragma once

#include "../include/cuda_sim/engine.h"

namespace cuda_sim {

static int bias_of(int fraction_bits) { return (1 << (14 - fraction_bits)) - 1; }
static int infinity_of(int fraction_bits) { return 0x7fff >> fraction_bits << fraction_bits; }

// A long double holds any number that a kernel has, so there is only one rounding.
unsigned short narrow(long double value, int fraction_bits) {
  if (value != value) return 0x7fff;
  int sign = __builtin_signbit(value) ? 0x8000 : 0, bias = bias_of(fraction_bits);
  if (value == 0) return sign;
  int exponent = __builtin_ilogbl(value);
  if (exponent > bias) return sign | infinity_of(fraction_bits);
  if (exponent < 1 - bias) exponent = 1 - bias;
  int units = __builtin_lrintl(__builtin_scalbnl(__builtin_fabsl(value), fraction_bits - exponent));
  // The leading one, and any carry from rounding, add to the exponent.
  return sign | (((exponent + bias - 1) << fraction_bits) + units);
}

float widen(unsigned short bits, int fraction_bits) {
  unsigned magnitude = bits & 0x7fff, sign = unsigned(bits & 0x8000) << 16;
  unsigned moved = sign | magnitude << (23 - fraction_bits);
  if (int(magnitude) >= infinity_of(fraction_bits))
    return __builtin_bit_cast(float, moved | 0x7f800000);
  float rebias = __builtin_bit_cast(float, (2 * 127 - bias_of(fraction_bits)) << 23);
  return __builtin_bit_cast(float, moved) * rebias;
}

}  // namespace cuda_sim
