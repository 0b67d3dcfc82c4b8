// What the cube core's ops share.
#pragma once

#include "pto/Dialect/Core/Instruction.h"

#include "pto/Dialect/Physical/CubeEnums.h.inc"

namespace pto {

/// A fractal has this many rows of one block each.
constexpr unsigned fractalRows = 16;
/// How far along k the two scales that a block holds for each row reach.
constexpr unsigned scaleBlockLength = 64;

/// The number that `value` is known to be. `value` may be null.
std::optional<int64_t> knownNumber(mlir::Value value);

inline mlir::Type pointeeOf(mlir::Value pointer) {
  return llvm::cast<PtrType>(pointer.getType()).getElementType();
}
inline bool isFp4Pair(mlir::Type type) { return llvm::isa<F4E1M2x2Type, F4E2M1x2Type>(type); }

} // namespace pto
