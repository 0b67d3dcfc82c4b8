#pragma once

#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace pto {

/// Looks a few ops up from a value. A full data-flow analysis would cost more than the rest of a compile.
mlir::ConstantIntRanges rangeOf(mlir::Value value, unsigned depth = 0);

} // namespace pto
