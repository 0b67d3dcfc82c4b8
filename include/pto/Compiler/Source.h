#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir {
class AsmParserState;
} // namespace mlir

namespace pto {

/// Parses and verifies the main buffer of `sources`. Null after an error. With `keepsNames`, the location of
/// a value has the name that the text gives it.
mlir::OwningOpRef<mlir::ModuleOp> parseSource(llvm::SourceMgr &sources, mlir::MLIRContext &context,
                                              bool keepsNames);

/// Calls `parse`, which runs MLIR's parser on `sources` and fills `parsed`, in such a way that no text
/// crashes it.
mlir::LogicalResult guardParser(const llvm::SourceMgr &sources, mlir::MLIRContext &context,
                                mlir::AsmParserState &parsed,
                                llvm::function_ref<mlir::LogicalResult()> parse);

} // namespace pto
