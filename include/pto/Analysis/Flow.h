// How values travel through structured loops and branches.
#pragma once

#include "mlir/IR/Operation.h"

namespace pto {

/// Whether `value` is defined in one of `op`'s regions.
inline bool isDefinedIn(mlir::Value value, mlir::Operation *op) {
  return op->isAncestor(value.getParentBlock()->getParentOp());
}

/// Calls `visit` for each operand that `op` hands on to a block argument or a result.
void forEachFlow(mlir::Operation *op, llvm::function_ref<void(mlir::OpOperand &from, mlir::Value to)> visit);

/// The values that may be handed to `value`. Empty unless it is a join of control flow.
llvm::SmallVector<mlir::Value> flowsInto(mlir::Value value);

} // namespace pto
