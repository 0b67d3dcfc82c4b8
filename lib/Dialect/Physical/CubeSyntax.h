// What the cube ops' parsers and verifiers share.
#pragma once

#include "pto/Dialect/Physical/CubeBase.h"

namespace pto {

using UnresolvedOperands = llvm::SmallVector<mlir::OpAsmParser::UnresolvedOperand, 16>;

/// A bare keyword, kept as a string for the verifier to check.
mlir::ParseResult parseWord(mlir::OpAsmParser &parser, mlir::StringAttr &word);
/// As above, into the attribute `name`.
mlir::ParseResult parseWord(mlir::OpAsmParser &parser, mlir::OperationState &state, llvm::StringRef name);

/// `attr-dict : types`, with a type for each of `operands`.
mlir::ParseResult parseTypesOf(mlir::OpAsmParser &parser, mlir::OperationState &state,
                               const UnresolvedOperands &operands);
/// The same, without the op's own attributes, which its clauses have shown.
void printTypesOf(mlir::OpAsmPrinter &printer, mlir::Operation *op);

/// Fails if `value` is a constant outside [least, most].
mlir::LogicalResult verifyRange(mlir::Operation *op, llvm::StringRef name, mlir::Value value, int64_t least,
                                int64_t most);
/// Fails if `value` is a constant that `factor` does not divide.
mlir::LogicalResult verifyMultiple(mlir::Operation *op, llvm::StringRef name, mlir::Value value,
                                   int64_t factor, llvm::StringRef reason);

} // namespace pto
