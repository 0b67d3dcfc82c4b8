#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace pto {

/// The loop whose counter is `value`, or null. MLIR's own query also answers for a value that a loop carries.
inline mlir::scf::ForOp loopCountedBy(mlir::Value value) {
  mlir::scf::ForOp loop = mlir::scf::getForInductionVarOwner(value);
  return loop && value == loop.getInductionVar() ? loop : nullptr;
}

/// How often the body runs, if the bounds and the step are constants.
inline std::optional<uint64_t> tripCountOf(mlir::scf::ForOp loop) {
  std::optional<int64_t> lower = mlir::getConstantIntValue(loop.getLowerBound()),
                         upper = mlir::getConstantIntValue(loop.getUpperBound()),
                         step = mlir::getConstantIntValue(loop.getStep());
  if (!lower || !upper || !step || *step <= 0)
    return std::nullopt;
  return *upper <= *lower ? 0 : (static_cast<uint64_t>(*upper) - *lower - 1) / *step + 1;
}

} // namespace pto
