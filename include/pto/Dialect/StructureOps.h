#pragma once

#include "pto/Dialect/Instruction.h"

#define GET_OP_CLASSES
#include "pto/Dialect/StructureOps.h.inc"

namespace pto {

/// Whether `op` itself is a vector instruction, or takes or gives a value of the vector unit.
bool usesVectorUnit(mlir::Operation *op);

} // namespace pto
