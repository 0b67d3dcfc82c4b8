// At level 3 a tile is only a name for bytes, and the same bytes hold one value after another. A web is one
// such value: some writes, and all the reads that they reach.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Analysis/Accesses.h"

namespace pto::plan {

struct Web {
  /// The operands of tile ops that name it, in the order of the text.
  llvm::SmallVector<mlir::OpOperand *> operands;
  /// All of their tiles.
  Interval bytes;
  /// A read may come before any write, as it does when a loop starts a sum only in its first trip.
  bool reachesEntry = false;
};

/// The webs in `memory`. Nothing if some access to it is not by a tile op, or is at an address with no known
/// bounds.
std::optional<std::vector<Web>> findWebs(mlir::func::FuncOp function, chip::Memory memory,
                                         AccessAnalysis &analysis);

} // namespace pto::plan
