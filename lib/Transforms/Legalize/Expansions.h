// The longer sequences of pto-expand-missing-ops. Each returns the value that replaces the op's result.
#pragma once

#include "pto/Dialect/Physical/VectorBuilder.h"

namespace pto {

/// Exact, toward zero. The hardware's integer vdiv hangs the device.
mlir::Value expandIntegerDivision(VectorBuilder &builder, mlir::Value dividend, mlir::Value divisor,
                                  mlir::Value mask);

/// A conversion that is marked VectorConversion::Composed.
mlir::Value composeConversion(VectorBuilder &builder, VcvtOp op);

} // namespace pto
