#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace pto {

/// Whether `op` may run where the program would have skipped it. MLIR 19 calls three divisions pure, though a
/// divisor of zero, or of -1 under the lowest number, makes the whole kernel undefined.
inline bool canSpeculate(mlir::Operation *op) {
  using namespace mlir;
  if (!isa<arith::RemUIOp, arith::RemSIOp, arith::FloorDivSIOp>(op))
    return isPure(op);
  APInt divisor;
  return matchPattern(op->getOperand(1), m_ConstantInt(&divisor)) && !divisor.isZero() &&
         !divisor.isAllOnes();
}

} // namespace pto
