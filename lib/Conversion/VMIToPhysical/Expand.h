// Rewrites VMI ops that no rule lowers in terms of those that one does. It runs before layouts are chosen, so
// that the solver sees every step.
#pragma once

#include "Types.h"

#include "pto/Dialect/Physical/VectorBuilder.h"

namespace pto::vmi {

void expandOps(mlir::Operation *scope);
/// Rewrites a `load_mask` or `store_mask` that no instruction for predicates can do as one of bytes.
void expandMaskAccess(mlir::Operation *op, unsigned addressZeros);

/// `source` converted to `element`, in as many steps as that takes. None needs further expansion.
mlir::Value convertInSteps(VectorBuilder &builder, mlir::Value source, mlir::Type element,
                           bool saturates = false, std::optional<Rounding> rounding = std::nullopt);
/// Whether one instruction converts between these elements.
bool convertsDirectly(mlir::Type from, mlir::Type to, bool saturates);

} // namespace pto::vmi
