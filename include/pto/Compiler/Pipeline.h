// The stages that lead from a source to target code. Pipeline.cpp lists them.
#pragma once

#include "pto/Compiler/Compiler.h"
#include "llvm/Support/LogicalResult.h"

namespace mlir {
class ModuleOp;
class OpPassManager;
class TimingScope;
} // namespace mlir

namespace pto {

/// Passes with one purpose. A stage relies on the guarantees of those before it, and keeps them true.
struct Stage {
  llvm::StringLiteral name;
  void (*addPasses)(mlir::OpPassManager &, const CompileOptions &);
  /// What holds after it.
  llvm::StringLiteral guarantee;
};

struct BackEnd {
  /// As in `--pto-backend`.
  llvm::StringLiteral name;
  llvm::ArrayRef<Stage> stages;
  /// Writes the target code for a module that has been through the stages.
  llvm::LogicalResult (*print)(mlir::ModuleOp, const CompileOptions &, CompileResult &, mlir::TimingScope &);

  void addPasses(mlir::OpPassManager &passes, const CompileOptions &options) const;
};

/// Ends in HIVM IR.
extern const BackEnd vptoBackEnd;
/// Ends in C++ that calls the vendor's tile library.
extern const BackEnd emitcBackEnd;

} // namespace pto
