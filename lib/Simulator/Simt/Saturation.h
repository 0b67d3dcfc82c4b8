#pragma once

#include "Intrinsics.h"

namespace pto::sim {

/// Whether CTRL makes an atomic sum in `type` give the largest finite value for infinity, and 0 for NaN.
inline bool atomicSaturates(const Call &call, Element type) {
  uint64_t control = call.registers().ctrl;
  return type == Element::F16 && bitField(control, Registers::globalSaturationBit, 1) &&
         !bitField(control, Registers::noSaturationBit, 1);
}

/// The same for a SIMT thread's arithmetic.
inline bool threadSaturates(const Call &call, Element type) {
  return call.thread.simt && atomicSaturates(call, type);
}

} // namespace pto::sim
