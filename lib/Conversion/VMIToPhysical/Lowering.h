// The walk that replaces each logical value with its physical registers.
#pragma once

#include "Assignment.h"
#include "Types.h"

#include "pto/Dialect/Physical/VectorBuilder.h"

namespace pto::vmi {

class Lowering {
public:
  Lowering(mlir::Operation *scope, const Assignment &assignment, ScopeFacts &facts,
           const LowerVMIOptions &options)
      : emit(scope), facts(facts), scope(scope), assignment(assignment), options(options) {
    emit.shareInvariantsOf(scope);
  }

  /// Cannot fail.
  void run();

  /// `value` in `layout`, shuffled or generated if need be.
  Registers get(mlir::Value value, Layout layout);
  /// The predicates of `mask`, with lanes of `width` inactive wherever they are padding or past the end.
  llvm::SmallVector<mlir::Value, 4> getExactMask(mlir::Value mask, Layout layout, Width width);
  void set(mlir::Value value, Registers registers);

  Registers shuffle(const Registers &source, Layout layout);

  VectorBuilder emit;
  ScopeFacts &facts;

private:
  void lowerRegion(mlir::Region &region);
  void lowerOp(mlir::Operation *op);
  void lowerControlFlow(mlir::Operation *op);
  /// The physical types that carry `value` through control flow.
  llvm::SmallVector<mlir::Type> carrierTypes(mlir::Value value);
  void poisonPadding(Registers &registers);
  void explainShuffle(mlir::Value value, const Registers &source, Layout wanted);

  mlir::Operation *scope;
  const Assignment &assignment;
  const LowerVMIOptions &options;
  /// The op being lowered.
  mlir::Operation *user = nullptr;
  /// Each value in the layouts made so far. The first is the one that it was produced in.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Registers, 1>> lowered;
  std::vector<mlir::Operation *> replacedOps;
  std::vector<mlir::Block *> blocksWithReplacedArguments;
};

} // namespace pto::vmi
