// The clauses that several groups of SIMT ops have. Each printer writes its own leading space.
#pragma once

#include "pto/Dialect/Physical/Simt.h"

namespace pto {

/// `signed`, `unsigned` or nothing.
mlir::ParseResult parseSignedness(mlir::OpAsmParser &parser, mlir::StringAttr &word);
void printSignedness(mlir::OpAsmPrinter &printer, mlir::Operation *, mlir::StringAttr word);

/// Floats take no signedness, and a signless integer needs one if it `matters` to the result.
mlir::LogicalResult verifySignedness(mlir::Operation *op, mlir::Type type, bool matters);

} // namespace pto
