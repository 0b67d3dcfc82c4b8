// Tile moves and matrix ops become copies, operand loads, `mad`s and fixpipe stores.
#pragma once

#include "mlir/Pass/Pass.h"

namespace pto {

/// Runs after planning and synchronisation. It leaves the moves between vec tiles to the vector lowering.
std::unique_ptr<mlir::Pass> createLowerTileMoves();

} // namespace pto
