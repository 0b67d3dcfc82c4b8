// What the CTRL register says about results that overflow.
#pragma once

#include "Vector/Lanes.h"

#include <algorithm>

namespace pto::sim {

/// Whether CTRL overrules the SAT or NOSAT of each conversion.
inline bool overrulesSaturation(const Call &call) {
  return bitField(call.registers().ctrl, Registers::globalSaturationBit, 1);
}

/// Whether f16 arithmetic and conversions to floats give the largest finite value for infinity, and 0 for
/// NaN.
inline bool saturatesFloats(const Call &call) {
  return overrulesSaturation(call) && !bitField(call.registers().ctrl, Registers::noSaturationBit, 1);
}

inline bool saturatesConversionsToIntegers(const Call &call) {
  constexpr unsigned wrapBit = 59;
  return overrulesSaturation(call) && !bitField(call.registers().ctrl, wrapBit, 1);
}

inline bool saturatesIntegerSums(const Call &call) {
  constexpr unsigned saturateBit = 53;
  return bitField(call.registers().ctrl, saturateBit, 1);
}

/// Whether NaN survives a saturating conversion to E4M3 or E5M2.
inline bool keepsNanInFp8(const Call &call) {
  constexpr unsigned keepBit = 50;
  return bitField(call.registers().ctrl, keepBit, 1);
}

/// The bits of an f16 or bf16, with the largest finite value for infinity and 0 for NaN.
template <typename T> PTO_INLINE uint16_t saturated(uint16_t bits) {
  constexpr uint16_t infinity = std::is_same_v<T, Half> ? 0x7C00 : 0x7F80;
  uint16_t magnitude = bits & 0x7FFF;
  return magnitude > infinity ? 0 : bits - (magnitude == infinity);
}

/// Saturates the f16 lanes of the call's result, if CTRL says so.
inline void saturateHalfResult(const Call &call) {
  if (!saturatesFloats(call))
    return;
  auto *lanes = call.out<uint16_t>();
  std::transform(lanes, lanes + laneCount<Half>, lanes, saturated<Half>);
}

} // namespace pto::sim
