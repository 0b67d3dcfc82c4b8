#pragma once

#include "pto/Dialect/Physical/Simt.h"

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/SimtMathOps.h.inc"

namespace pto {

/// A type as the intrinsics of `pto.convert` and the atomics spell it: "s32", "fp16", "bf16x2". Empty if they
/// have no such type.
std::string threadTypeName(mlir::Type type, bool isUnsigned = false);

} // namespace pto
