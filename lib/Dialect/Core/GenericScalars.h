#pragma once

#include "mlir/IR/OpImplementation.h"

namespace pto {

/// Whether `name`, such as `pto.addi`, is one of PTOAS's names for scalar arithmetic.
bool isGenericScalarOp(llvm::StringRef name);

/// Reads such an op as the op of arith, or of ours, that has its meaning.
mlir::ParseResult parseGenericScalarOp(mlir::OpAsmParser &parser, mlir::OperationState &state);

/// Reads what follows `overflow` or `fastmath`. Code that ignores these promises is right too.
mlir::ParseResult parsePromises(mlir::OpAsmParser &parser);

} // namespace pto
