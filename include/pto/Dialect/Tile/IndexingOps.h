#pragma once

#include "pto/Dialect/Tile/Computation.h"

namespace pto {

/// A pattern picks element `phase` of each `period`.
struct PatternStep {
  int64_t period, phase;
};
PatternStep stepOf(ElementPattern pattern);

} // namespace pto

#define GET_OP_CLASSES
#include "pto/Dialect/Tile/IndexingOps.h.inc"
