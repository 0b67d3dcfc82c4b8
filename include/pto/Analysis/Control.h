// Some ops look pure, but their results depend on the CTRL register.
#pragma once

#include "mlir/IR/Operation.h"

namespace pto {

/// Whether CTRL decides if a float or a conversion saturates in `op`. It also says yes to a few ops that only
/// move f16 lanes.
bool maySaturate(mlir::Operation *op);

/// The same, for any bit of CTRL: one also makes integer sums saturate.
bool dependsOnControl(mlir::Operation *op);

/// Whether running `writer`, with all that is inside it, may change what `op` gives.
bool changesControlOf(mlir::Operation *writer, mlir::Operation *op);

} // namespace pto
