#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "pto/Dialect/Core/Attributes.h"
#include "pto/Target/Chip.h"

namespace pto {
constexpr unsigned registerBits = 8 * chip::vectorBytes;
using chip::blockBytes;
constexpr int64_t maxLogicalLength = 4096;
} // namespace pto

#define GET_TYPEDEF_CLASSES
#include "pto/Dialect/Core/Types.h.inc"

namespace pto {

/// The bits that `type` takes in memory or in a lane; 0 if it cannot be stored. A pair of fp4 takes 8.
unsigned elementBits(mlir::Type type);

/// fp8, hif8, e8m0 and the fp4 pairs: one-byte floats that only conversions compute with.
bool isByteFloat(mlir::Type type);

/// The element as intrinsics spell it: "s32", "u8", "bf16", "f8e4m3". Signless integers count as signed.
llvm::StringRef elementName(mlir::Type type);

/// Whether a value of `type` lives in the vector unit, and so cannot leave its scope.
inline bool isVectorUnitType(mlir::Type type) {
  return llvm::isa<VRegType, MaskType, AlignType, VMIVRegType, VMIMaskType>(type);
}

} // namespace pto
