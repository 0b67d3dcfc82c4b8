#pragma once

#include "Intrinsics.h"

namespace pto::sim {

/// Whether a SIMT thread's arithmetic in `type` gives the largest finite value for infinity, and 0 for NaN.
inline bool threadSaturates(const Call &call, Element type) {
  uint64_t control = call.registers().ctrl;
  return type == Element::F16 && call.thread.simt && bitField(control, Registers::globalSaturationBit, 1) &&
         !bitField(control, Registers::noSaturationBit, 1);
}

} // namespace pto::sim
