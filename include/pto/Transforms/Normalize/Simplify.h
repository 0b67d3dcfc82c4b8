#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pto {

/// What pto-simplify does to each function, for a pass that knows when there is something to clean up.
void simplify(mlir::func::FuncOp function);

} // namespace pto
