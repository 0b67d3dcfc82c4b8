// Writes what synchronisation has decided into the kernel.
#pragma once

#include "OverlapGuard.h"

namespace pto::sync {

/// Gives each hand-over its ids, and builds its ops.
mlir::LogicalResult emitHandovers(Kernel &kernel, OverlapGuard &guard);

/// Scalar accesses of GM go through a cache that copies pass by, so order alone does not make them agree.
/// This flushes the line round each scalar access of a tensor that a copy uses too.
void flushSharedLines(Kernel &kernel, bool coversPhysicalOps, OverlapGuard *guard);

} // namespace pto::sync
