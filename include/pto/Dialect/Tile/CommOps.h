#pragma once

#include "pto/Dialect/Tile/TileBase.h"

namespace pto {
template <typename Op> struct IsCommOp : mlir::OpTrait::TraitBase<Op, IsCommOp> {};
} // namespace pto

#define GET_OP_CLASSES
#include "pto/Dialect/Tile/CommOps.h.inc"
