// Chooses a layout for every logical vector and mask in a vector scope.
#pragma once

#include "Rules.h"

#include "pto/Conversion/VMIToPhysical.h"

namespace pto::vmi {

struct Assignment {
  /// The layout that each value is produced in. Generated values have none.
  llvm::DenseMap<mlir::Value, Layout> layouts;
  /// The layout that control flow carries each of its operands in.
  llvm::DenseMap<mlir::OpOperand *, Layout> handedOn;
  /// For each op that has a `Rule`.
  llvm::DenseMap<mlir::Operation *, Option> options;
};

/// Fails only where an op of another dialect holds a logical vector and is not control flow.
std::optional<Assignment> assignLayouts(mlir::Operation *scope, ScopeFacts &facts,
                                        const LowerVMIOptions &options);

} // namespace pto::vmi
