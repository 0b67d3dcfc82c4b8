// Lane functions that several families use.
#pragma once

#include "Vector/Lanes.h"

#include <algorithm>

namespace pto::sim {

/// NaN wins, and +0 is above -0.
template <typename V> PTO_INLINE V maximumOf(V a, V b) {
  if constexpr (std::is_floating_point_v<V>) {
    auto tie = std::bit_cast<V>(std::bit_cast<uint32_t>(a) & std::bit_cast<uint32_t>(b));
    return a == b ? tie : (a > b) | __builtin_isnan(a) ? a : b;
  }
  return a > b ? a : b;
}

template <typename V> PTO_INLINE V minimumOf(V a, V b) {
  if constexpr (std::is_floating_point_v<V>)
    return -maximumOf(-a, -b);
  return a < b ? a : b;
}

/// Within one unit in the last place. Unlike the C library's, it vectorises, and is the same on every host.
PTO_INLINE float exponential(float x) {
  constexpr float rounder = 0x1.8p23F, log2e = 1.44269504F, ln2High = 0.693359375F, ln2Low = -2.12194440e-4F;
  float clamped = std::min(std::max(x, -104.0F), 89.0F);
  float shifted = __builtin_fmaf(clamped, log2e, rounder), k = shifted - rounder;
  float r = __builtin_fmaf(k, -ln2Low, __builtin_fmaf(k, -ln2High, clamped));
  float series = 1.0F / 5040;
  for (float coefficient : {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    series = __builtin_fmaf(series, r, coefficient);
  // Two factors, because 2^k itself may be out of range.
  int32_t power = std::bit_cast<int32_t>(shifted) - std::bit_cast<int32_t>(rounder), half = power >> 1;
  return series * std::bit_cast<float>((half + 127) << 23) * std::bit_cast<float>((power - half + 127) << 23);
}

} // namespace pto::sim
