#pragma once

#include "pto/Dialect/Core/Instruction.h"

#define GET_OP_CLASSES
#include "pto/Dialect/Core/StructureOps.h.inc"

namespace pto {

/// On a pto.vecscope that the optimiser is done with. Compiling it again keeps its ops and their order.
constexpr llvm::StringLiteral optimizedAttrName = "pto.optimized";

/// Whether `op` itself is a vector instruction, or takes or gives a value of the vector unit.
bool usesVectorUnit(mlir::Operation *op);

} // namespace pto
