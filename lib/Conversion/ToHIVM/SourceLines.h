#pragma once

#include "mlir/IR/Location.h"
#include "llvm/IR/DIBuilder.h"

namespace pto {

/// Turns MLIR locations into a line table.
class SourceLines {
public:
  SourceLines(llvm::Module &module, mlir::Location location);

  void enter(llvm::Function &function, mlir::Location location);
  /// `location`, within the function last entered, with the calls that lead there.
  llvm::DILocation *at(mlir::Location location, llvm::DILocation *caller = nullptr);
  /// Passes on the buffers that the op at `location` names, if `instruction` may touch them.
  void markBuffers(llvm::Instruction &instruction, mlir::Location location);
  void finish() { builder.finalize(); }

private:
  llvm::DIFile *fileOf(mlir::FileLineColLoc location);

  llvm::DIBuilder builder;
  llvm::DISubprogram *subprogram = nullptr;
  llvm::DenseMap<mlir::Location, llvm::MDNode *> bufferLists;
};

} // namespace pto
