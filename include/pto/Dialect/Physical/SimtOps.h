#pragma once

#include "mlir/IR/SymbolTable.h"
#include "pto/Dialect/Physical/Simt.h"

#define GET_OP_CLASSES
#include "pto/Dialect/Physical/SimtOps.h.inc"

namespace pto {

/// How many slots of `pto.keep` a value takes.
inline int64_t slotsOf(mlir::Type type) { return elementBits(type) > 32 ? 2 : 1; }

/// How much of UB `function` may use: less if it launches threads, which take their data cache from there.
uint64_t usableUBBytes(mlir::Operation *function);

/// The threads of a launch whose dimensions are all constants.
std::optional<int64_t> getThreadCount(mlir::ValueRange dimensions);

} // namespace pto
