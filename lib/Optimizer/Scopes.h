// Finding the code that the optimiser works on.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "pto/Analysis/Flow.h"
#include "pto/Dialect/Core/StructureOps.h"

namespace pto::opt {

/// Visits each vector scope that is not yet optimised, and in which every op declares its effects. The others
/// stay as written: such an op may change what the ops around it compute.
void forEachScope(mlir::ModuleOp module, llvm::function_ref<void(VecScopeOp)> visit);

/// Like a pre-order walk, but `visit` may add ops before the one that it is given.
void forEachOp(VecScopeOp scope, llvm::function_ref<void(mlir::Operation *)> visit);

/// Ops that a pass has replaced. They are freed last, so that no new value takes the address of one that an
/// analysis remembers.
class Replacements {
public:
  ~Replacements();
  /// Casts each of `values` to the type of the result that it replaces.
  void replace(mlir::Operation *op, mlir::ValueRange values);

  static bool contains(mlir::Operation *op) { return op->getNumOperands() && !op->getOperand(0); }

private:
  llvm::SmallVector<mlir::Operation *> replaced;
};

} // namespace pto::opt
