#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace pto {

/// The loop whose counter is `value`, or null. MLIR's own query also answers for a value that a loop carries.
inline mlir::scf::ForOp loopCountedBy(mlir::Value value) {
  mlir::scf::ForOp loop = mlir::scf::getForInductionVarOwner(value);
  return loop && value == loop.getInductionVar() ? loop : nullptr;
}

} // namespace pto
