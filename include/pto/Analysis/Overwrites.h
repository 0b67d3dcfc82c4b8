// Which tile ops end the life of what a tile held.
#pragma once

#include "mlir/IR/Operation.h"

namespace pto {

/// Whether `op` surely writes every element in the valid region of `tile`, one of its results. Many ops cover
/// their source's region instead, or what a view has room for, and leave the rest as it was.
bool fillsValidRegion(mlir::Operation *op, mlir::Value tile);

} // namespace pto
