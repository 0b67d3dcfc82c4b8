#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "pto/Toolchain/CannVersion.h"
#include "llvm/IR/Module.h"

namespace pto {

struct HIVMOptions {
  CannVersion cann;
  /// Attach each op's source line as `!dbg`, for the simulator's findings.
  bool lineInfo = false;
  /// Write a special register only where that changes it.
  bool optimize = false;
};

/// Translates one core's module of physical ops, after the whole pipeline. Null after an error.
std::unique_ptr<llvm::Module> translateToHIVM(mlir::ModuleOp module, llvm::LLVMContext &context,
                                              const HIVMOptions &options);

} // namespace pto
