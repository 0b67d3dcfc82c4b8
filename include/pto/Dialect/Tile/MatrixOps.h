#pragma once

#include "pto/Dialect/Tile/TileBase.h"

namespace pto {

/// Any op of the tmatmul and tgemv families. An operand that the op lacks is null.
struct Product {
  mlir::Value lhs, rhs, dst, accumulator, bias, lhsScale, rhsScale;
  bool isVector;
  Phase phase;

  /// No value for any other op.
  static std::optional<Product> of(mlir::Operation *op);
};

} // namespace pto

#define GET_OP_CLASSES
#include "pto/Dialect/Tile/MatrixOps.h.inc"
