#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace pto {

/// PTOAS takes a memref wherever a pointer may stand. This makes each memref a pointer to its first element,
/// and the memref dialect's views and accesses pointer arithmetic. It comes before the verifier, which knows
/// only pointers.
mlir::LogicalResult replaceMemRefs(mlir::ModuleOp module);

} // namespace pto
