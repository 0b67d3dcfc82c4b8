// How far the lanes of a register let an access reach.
#pragma once

#include "pto/Analysis/KnownLanes.h"

namespace pto {

/// The first bytes of a register.
struct Prefix {
  int64_t most = registerBytes;
  /// A bound that holds whenever there is any such byte.
  std::optional<Affine> ceiling;
};

/// The bytes that lie in active lanes of `mask`, when lanes have `laneBytes`.
Prefix activePrefixOf(KnownLanes &known, mlir::Value mask, unsigned laneBytes);

/// The bytes of `vector` that can change anything that the program stores.
Prefix usedPrefixOf(KnownLanes &known, mlir::Value vector);

/// A number that no lane of `value`, a vector or a scalar of integers, exceeds. Each lane is also at least
/// zero, whether or not it is signed, so no step on the way has wrapped.
std::optional<uint64_t> boundOfLanes(KnownLanes &known, mlir::Value value, unsigned laneBytes,
                                     unsigned depth = 0);

} // namespace pto
