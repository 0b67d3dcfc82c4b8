#pragma once

#include "mlir/IR/Block.h"
#include "mlir/IR/Operation.h"

namespace pto {

/// Replaces `op` by the ops of `body`, one of its blocks, and its results by what the block yields.
inline void replaceWithBody(mlir::Operation *op, mlir::Block &body, mlir::ValueRange arguments = {}) {
  for (auto [argument, value] : llvm::zip(body.getArguments(), arguments))
    argument.replaceAllUsesWith(value);
  if (!body.empty() && body.back().hasTrait<mlir::OpTrait::IsTerminator>()) {
    op->replaceAllUsesWith(body.back().getOperands());
    body.back().erase();
  }
  op->getBlock()->getOperations().splice(op->getIterator(), body.getOperations());
  op->erase();
}

} // namespace pto
