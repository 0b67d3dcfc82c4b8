#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pto {

/// Tells the scalars that only the running kernel knows from those that Bisheng might work out.
/// In doubt it says "might": that costs one scalar load, and the other mistake gives wrong indices.
class RunTimeValues {
public:
  explicit RunTimeValues(mlir::func::FuncOp function);

  /// Whether `value` can never become a constant. If that rests on a loop's counter, the loop is marked as
  /// not to be unrolled.
  bool keepUnknown(mlir::Value value);

private:
  /// A constant plus multiples of independent sources: arguments, block queries, loads and loop counters.
  struct Unknown {
    /// Null stands for every load, since two of them may read the same word.
    llvm::SmallVector<mlir::Value, 2> sources;
    /// The low bits that are the same whatever the sources hold: 6 for i * 64.
    unsigned fixedBits = 0;
    /// Whether it has so many values that one lower limit cannot leave just one.
    bool isWide = true;
  };

  std::optional<Unknown> describe(mlir::Value value, unsigned depth);
  std::optional<Unknown> describeArgument(mlir::BlockArgument argument, unsigned depth);
  std::optional<Unknown> describeResult(mlir::Operation *op, unsigned depth);
  std::optional<Unknown> describeArithmetic(mlir::Operation *op, unsigned depth);

  /// What conditions are computed from. Under `if (i > 0)`, a counter that runs to 2 is the constant 1.
  llvm::DenseSet<mlir::Value> tested;
  /// What the upper bounds of loops are computed from.
  llvm::DenseSet<mlir::Value> limiting;
  bool loadsAreUnknown = true;
  llvm::DenseMap<mlir::Value, std::optional<Unknown>> described;
};

} // namespace pto
