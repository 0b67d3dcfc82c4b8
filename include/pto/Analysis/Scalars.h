// What can be told of an integer or an address before it is computed. Alignment.h gives its low bits.
#pragma once

#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "pto/Analysis/Interval.h"
#include "pto/Dialect/Core/Loops.h"
#include "pto/Dialect/Core/MemoryAccess.h"
#include "pto/Dialect/Core/ScalarBuilder.h"

namespace pto {

/// A constant plus multiples of values that are not themselves sums. For a pointer, it is in bytes.
///
/// Arithmetic of 32 bits or more is taken not to overflow, unless the overflows cancel: an address that ran
/// that far would have left its memory. So use this form for addresses and sizes, and `rangeOf` for the rest.
struct Affine {
  struct Term {
    /// The counter of a loop with a constant step stands for the number of the trip, from 0. A truth value
    /// stands for 0 or 1.
    mlir::Value value;
    int64_t factor;
    Interval range;
  };
  int64_t constant = 0;
  llvm::SmallVector<Term, 2> terms;
  /// Whether it was computed in 64 bits throughout.
  bool isWide = true;

  Affine &add(const Affine &other, int64_t factor = 1);
  int64_t factorOf(mlir::Value value) const;
  /// How far `other` is past this, if that is a constant.
  std::optional<int64_t> distanceTo(const Affine &other) const;
  Interval span() const;
};

/// The loop whose trips `value` numbers when it is a term, or null.
mlir::scf::ForOp loopOfTripTerm(mlir::Value value);

/// Builds the number of the current trip of `loop`, from 0.
mlir::Value tripNumberOf(mlir::scf::ForOp loop, ScalarBuilder &builder);

/// Answers are remembered, so the values that it has seen must outlive it.
class ScalarAnalysis {
public:
  /// Holds whatever overflows.
  mlir::ConstantIntRanges boundsOf(mlir::Value value);
  /// The signed range of the same.
  Interval rangeOf(mlir::Value value);
  Interval tripsOf(mlir::scf::ForOp loop);

  Affine affineOf(mlir::Value value);
  /// Nothing if it multiplies or divides run-time values.
  std::optional<Affine> affineOf(const Quantity &quantity);
  Interval spanOf(const Quantity &quantity);

  /// A form that `count` does not exceed whenever it is positive. It looks through clamps, so the tail
  /// `min(max(n - i, 0), 64)` gives `n - i`.
  Affine ceilingOf(Affine count);

  /// Knows that a counter stays below its bound, so that `n - i` is positive.
  bool isPositive(Affine form);

  /// If `value` goes round a short cycle as `loop` runs, as a buffer's number does, its value in each trip of
  /// the cycle. Otherwise empty.
  llvm::SmallVector<int64_t> cycleOf(mlir::Value value, mlir::scf::ForOp loop);

private:
  mlir::ConstantIntRanges inferBounds(mlir::Value value);
  std::optional<Affine> expand(mlir::Value value);
  std::optional<Affine> expand(mlir::Operation *op, mlir::Value result);
  std::optional<Affine> expandCarried(mlir::scf::ForOp loop, mlir::Value value);
  Interval spanOfTerm(mlir::Value value);
  Affine tripOf(mlir::scf::ForOp loop);

  unsigned depth = 0;
  llvm::DenseMap<mlir::Value, mlir::ConstantIntRanges> bounds;
  llvm::DenseMap<mlir::Value, Affine> forms;
};

} // namespace pto
