// Measuring and copying loops.
#pragma once

#include "pto/Dialect/Core/Loops.h"

namespace pto::opt {

/// The most ops that we let a body grow to, unless the source asks for more.
constexpr uint64_t largestChosenBody = 512;

/// The ops of the body without its terminator; none if any has a region.
llvm::SmallVector<mlir::Operation *> straightBodyOf(mlir::scf::ForOp loop);

/// What one iteration takes, in ticks.
struct IterationCost {
  /// How long its last instruction waits for the others, and the longest chain from one iteration to the
  /// next.
  int chain = 0, recurrence = 0;
  /// How long the busiest resource is in use.
  int busiest = 0;
  /// The instructions that wait in the issue queue: all but the loads.
  int queued = 0;

  static IterationCost of(mlir::scf::ForOp loop, llvm::ArrayRef<mlir::Operation *> body);
};

void unrollFully(mlir::scf::ForOp loop, uint64_t trips);

/// Puts a loop that takes `factor` steps at a time before `loop`, which is left with the remainder. Changes
/// nothing if the step does not allow that, or if `accepts` refuses the new loop.
void unrollBy(mlir::scf::ForOp loop, uint64_t factor,
              llvm::function_ref<bool(mlir::scf::ForOp)> accepts = {});

} // namespace pto::opt
