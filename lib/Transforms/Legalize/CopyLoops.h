// What the parts of pto-expand-copies share.
#pragma once

#include "pto/Dialect/Core/ScalarBuilder.h"

namespace pto {

struct CopyLoop {
  mlir::Value count, sourceStride, destinationStride;
};

/// Calls `emitCopy` with the advanced pointers inside a scalar loop for each of `loops`, innermost first.
void emitInScalarLoops(ScalarBuilder &builder, llvm::ArrayRef<CopyLoop> loops, mlir::Value source,
                       mlir::Value destination, llvm::function_ref<void(mlir::Value, mlir::Value)> emitCopy);

/// If `op` is one of the cube core's copies, leaves it or raw ops in the form that the hardware takes.
void expandCubeCopy(mlir::Operation *op);

} // namespace pto
