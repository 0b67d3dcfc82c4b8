// A loop that runs `n` times could, for all that the compiler knows, run from one buffer into the next. A
// barrier in each trip would be a high price for that, so the kernel works out just before the scope whether
// it does.
#pragma once

#include "mlir/IR/IRMapping.h"
#include "pto/Analysis/Accesses.h"
#include "pto/Dialect/Core/ScalarBuilder.h"
#include "pto/Dialect/Core/StructureOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace pto::sync {

class RunTimeReach {
public:
  RunTimeReach(VecScopeOp scope, ScalarAnalysis &scalars) : scope(scope), scalars(scalars), builder(scope) {}

  /// Whether a test before the scope could show that the two never meet. If so, that becomes part of the
  /// test.
  bool assumeApart(const Access &a, const Access &b);

  /// Builds the test. Null if nothing was assumed.
  mlir::Value buildTest();

private:
  struct Bounds {
    mlir::Value least, greatest;
  };
  /// What is read, or what is written, through one pointer.
  using Side = std::pair<mlir::Value, unsigned>;
  /// The bytes `offsets` past `start`.
  struct Reach {
    Affine start;
    Interval offsets;
  };

  bool canBound(const Affine &form);
  bool isInvariant(mlir::Value value);
  mlir::Value hoist(mlir::Value value);
  Bounds boundsOf(const Affine &form);
  Bounds boundsOf(const Affine::Term &term);
  Bounds boundsOf(llvm::ArrayRef<Reach> reaches);

  VecScopeOp scope;
  ScalarAnalysis &scalars;
  ScalarBuilder builder;
  llvm::MapVector<Side, llvm::SmallVector<Reach, 1>> sides;
  llvm::SmallSetVector<std::pair<Side, Side>, 4> pairs;
  llvm::DenseMap<mlir::Value, bool> invariants, bounded;
  llvm::DenseMap<mlir::Value, Bounds> terms;
  mlir::IRMapping hoisted;
};

} // namespace pto::sync
