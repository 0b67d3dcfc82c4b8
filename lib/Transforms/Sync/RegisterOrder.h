// Registers order accesses too: a store waits for its operands, and so for each load that they were computed
// from.
#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace pto::sync {

class RegisterOrder {
public:
  using Loads = llvm::SmallSetVector<mlir::Operation *, 4>;

  /// The loads that `store` waits for. For a load in a loop that the store follows, that means in all trips.
  const Loads &loadsBefore(mlir::Operation *store);

private:
  /// Returns whether `value` also comes from `carried`.
  bool collect(mlir::ValueRange values, Loads &loads, mlir::Value carried);

  llvm::DenseMap<mlir::Operation *, std::unique_ptr<Loads>> found;
  uint64_t visited = 0;
};

/// Two stores of one register stay in order, and so do the pieces of one stream. With `loop`, they may be in
/// different trips of it.
bool storesInTurn(mlir::Operation *first, mlir::Operation *second, mlir::Operation *loop);

} // namespace pto::sync
