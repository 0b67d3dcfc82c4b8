// Tile ops of the vector unit become loops over logical vectors.
#pragma once

#include "mlir/Pass/Pass.h"

namespace pto {

/// Runs once handles are resolved, and before planning and synchronisation.
std::unique_ptr<mlir::Pass> createExpandTableOps(bool addsBarriers = false);
/// Runs after planning and synchronisation.
std::unique_ptr<mlir::Pass> createLowerTileOps(bool fuses = true);

} // namespace pto
