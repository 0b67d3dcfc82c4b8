// Lets neighbouring steps share a nest, so that values pass between them in registers.
#pragma once

#include "Nest.h"

namespace pto::tiles {

/// Builds nests for those of `steps` that can share one, and gives the others. The steps are all of those in
/// `function`, oriented and in program order. Their ops stay, for the caller to erase.
///
/// This runs once tiles have addresses and pipes have flags, and keeps to both.
llvm::SmallVector<const Step *> fuse(mlir::Operation *function, llvm::ArrayRef<Step> steps);

/// Joins scopes that follow one another, other than the `spared` ones. A barrier between two nests costs less
/// than the end of one scope and the start of the next, and pto-insert-barriers adds it only where it is
/// needed.
void joinScopes(mlir::Operation *function, const llvm::DenseSet<mlir::Operation *> &spared);

} // namespace pto::tiles
