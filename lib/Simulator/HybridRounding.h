#pragma once

#include "Intrinsics.h"

#include <cmath>

namespace pto::sim {

/// The operand that selects this rounding. Binder::rounding gives ties away for it, which applies afterwards.
constexpr uint64_t hybridMode = 6;

/// Rounds an f32 or f16 to a value of hif8. Near 1 it is left to round to nearest. Elsewhere the input's own
/// lowest bits serve as a random threshold, and it rounds up if the bits that it loses reach that.
inline double roundHybrid(double value, Element from) {
  constexpr int fractionBits = 23, lowestExponent = -22, halfShift = 13;
  int exponent = std::isnormal(value) ? std::ilogb(value) : 0;
  if (std::abs(exponent) < 4 || exponent > 15 || exponent < lowestExponent - 1)
    return value;
  // Half of the smallest value loses even its leading bit.
  int keptBits = exponent < lowestExponent ? -1 : exponent < -15 ? 0 : std::abs(exponent) < 8 ? 2 : 1;
  int lostBits = fractionBits - keptBits, comparedBits = from == Element::F32 ? 14 : 2;
  auto significand = static_cast<uint64_t>(std::ldexp(std::fabs(value), fractionBits - exponent));
  uint64_t threshold = from == Element::F32 ? bitField(significand, 0, comparedBits)
                                            : bitField(significand, halfShift, 1) << 1 | 1;
  uint64_t kept =
      (significand >> lostBits) + (bitField(significand, lostBits - comparedBits, comparedBits) >= threshold);
  return std::copysign(std::ldexp(static_cast<double>(kept), exponent - keptBits), value);
}

} // namespace pto::sim
