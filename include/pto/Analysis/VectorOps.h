// Families of physical ops.
#pragma once

#include "pto/Dialect/Physical/ConversionOps.h"

namespace pto {

constexpr unsigned registerBytes = registerBits / 8;

/// The bytes in a lane of a vector or mask.
unsigned laneBytesOf(mlir::Value value);

/// Whether `op` only gives a register another type, and so is no instruction.
inline bool isRegisterCast(mlir::Operation *op) { return op->hasTrait<CastsRegister>(); }

/// The value under any casts of a register.
mlir::Value registerOf(mlir::Value value);

/// The register `value` as a `type`; any other value as it is.
mlir::Value castTo(mlir::OpBuilder &builder, mlir::Value value, mlir::Type type);

/// Whether `op` does what the trait MaskedLanewise says. For `vexpdif` and `vdup` that depends on the types.
bool isLanewise(mlir::Operation *op);

/// Whether `op` is an instruction of the vector unit.
bool isVectorInstruction(mlir::Operation *op);

inline mlir::OpOperand &maskOperandOf(mlir::Operation *op) { return op->getOpOperands().back(); }

/// The bits of a constant integer or float, under any change of signedness.
std::optional<llvm::APInt> constantBits(mlir::Value scalar);

} // namespace pto
