// The longer sequences of pto-expand-missing-ops. Each returns what replaces the op's results.
#pragma once

#include "pto/Dialect/Physical/VectorBuilder.h"

namespace pto {

/// A value for each result of an op.
using Replacement = llvm::SmallVector<mlir::Value, 3>;

/// Nothing, unless `op` is a reduction that the hardware lacks for its types.
std::optional<Replacement> expandReduction(VectorBuilder &builder, mlir::Operation *op);

/// Nothing, unless `op` is a load or store in a mode that the hardware lacks.
std::optional<Replacement> expandDistribution(VectorBuilder &builder, mlir::Operation *op);

/// Exact, toward zero. The hardware's integer vdiv hangs the device.
mlir::Value expandIntegerDivision(VectorBuilder &builder, mlir::Value dividend, mlir::Value divisor,
                                  mlir::Value mask);

/// A conversion for which `hasInstruction` is false.
mlir::Value composeConversion(VectorBuilder &builder, VcvtOp op);

} // namespace pto
