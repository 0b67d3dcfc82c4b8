#pragma once

#include "pto/Dialect/Physical/Simt.h"

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/SimtMathOps.h.inc"

namespace pto {

/// A type as the intrinsics of `pto.convert` and the atomics spell it: "s32", "fp16", "bf16x2". Empty if they
/// have no such type.
std::string threadTypeName(mlir::Type type, bool isUnsigned = false);

/// The operand and result types of the instruction that `op` needs: its own, or those of one lane or a pair.
std::pair<mlir::Type, mlir::Type> instructionTypesOf(ConvertOp op);

} // namespace pto
