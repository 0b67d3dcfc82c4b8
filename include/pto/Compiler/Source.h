#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "pto/Compiler/Screen.h"
#include "llvm/Support/SourceMgr.h"

namespace pto {

/// Parses and verifies the main buffer of `sources`. Null after an error.
mlir::OwningOpRef<mlir::ModuleOp> parseSource(llvm::SourceMgr &sources, mlir::MLIRContext &context);

/// For a caller that must hand `text` to MLIR's own parser: the first error, if that could crash on the text
/// or would misreport it.
std::optional<TextProblem> findParserHazard(llvm::StringRef text);

} // namespace pto
