#include "pto/Transforms/Normalize/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "pto/Dialect/Core/Instruction.h"
#include "llvm/ADT/StringExtras.h"

namespace pto {
#define GEN_PASS_DEF_CHECKSCALARS
#include "pto/Transforms/Normalize/Passes.h.inc"
} // namespace pto

using namespace mlir;
using namespace pto;

namespace {

/// Only a warning: the op may be on a path that never runs.
void warnOfUndefinedResult(Operation *op) {
  using namespace arith;
  if (isa<DivSIOp, DivUIOp, RemSIOp, RemUIOp, CeilDivSIOp, CeilDivUIOp, FloorDivSIOp>(op) &&
      matchPattern(op->getOperand(1), m_Zero()))
    emitWarning(op->getLoc(), "this divides by zero, so its result is undefined");
  if (APInt count; isa<ShLIOp, ShRSIOp, ShRUIOp>(op) &&
                   matchPattern(op->getOperand(1), m_ConstantInt(&count)) && count.uge(count.getBitWidth()))
    emitWarning(op->getLoc()) << "this shifts " << count.getBitWidth() << " bits by "
                              << toString(count, 10, true) << ", so its result is undefined";
}

LogicalResult checkScalarsOf(Operation *op) {
  // Later passes look through these casts.
  if (isa<UnrealizedConversionCastOp>(op) && (op->getNumOperands() != 1 || op->getNumResults() != 1))
    return op->emitOpError("can only change the sign of one integer");
  auto instruction = dyn_cast<Instruction>(op);
  if (!instruction)
    warnOfUndefinedResult(op);
  // Every cube op has limits on its constants.
  else if (op->hasTrait<ChecksConstants>() || instruction.getInfo().core == Core::Cube)
    return op->getName().verifyInvariants(op);
  return success();
}

struct CheckScalars : pto::impl::CheckScalarsBase<CheckScalars> {
  void runOnOperation() override {
    if (getOperation().walk([](Operation *op) { return WalkResult(checkScalarsOf(op)); }).wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
