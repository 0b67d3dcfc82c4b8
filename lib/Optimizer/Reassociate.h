#pragma once

#include "pto/Analysis/KnownLanes.h"

namespace pto::opt {

/// Whether a chain of ops like `op` gives the same bits however it is bracketed.
bool isAssociative(mlir::Operation *op, KnownLanes &known);

} // namespace pto::opt
