#pragma once

#include "pto/Dialect/Core/Instruction.h"

namespace pto {

/// A pair of element types that `pto.vcvt` takes, by their elementName.
struct VectorConversion {
  enum Flag : unsigned {
    Rounds = 1,
    Saturates = 2,
    /// The intrinsic takes its saturation argument before its rounding argument.
    SaturationFirst = 4,
    /// The hardware has no instruction for the pair, so it takes steps.
    Composed = 8,
  };

  llvm::StringLiteral from;
  llvm::StringLiteral to;
  /// The intrinsic's stem, such as "vcvtff".
  llvm::StringLiteral family;
  /// How many narrow lanes lie in a wide one: 1, 2 or 4.
  unsigned parts;
  unsigned flags;
};

/// Null if `pto.vcvt` does not convert between these element types.
const VectorConversion *findConversion(mlir::Type from, mlir::Type to);

} // namespace pto

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/ConversionOps.h.inc"
