// What the cube core's ops share.
#pragma once

#include "pto/Dialect/Instruction.h"

#include "pto/Dialect/CubeEnums.h.inc"

namespace pto {

/// A fractal has this many rows of one block each.
constexpr unsigned fractalRows = 16;

inline mlir::Type pointeeOf(mlir::Value pointer) {
  return llvm::cast<PtrType>(pointer.getType()).getElementType();
}
inline bool isFp4Pair(mlir::Type type) { return llvm::isa<F4E1M2x2Type, F4E2M1x2Type>(type); }

} // namespace pto
