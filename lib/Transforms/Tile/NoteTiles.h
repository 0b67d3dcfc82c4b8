#pragma once

#include "MemoryPlan.h"

namespace pto::plan {

/// Does as pto-note-tiles for tiles that have a place in `slots`, and adds to what that pass has recorded.
void notePlannedTiles(mlir::func::FuncOp function, llvm::ArrayRef<Slot> slots);

} // namespace pto::plan
